"""Tables and their folders, held in memory."""

import io
from functools import partial

import numpy as np
import openpyxl

from retrieval.engine import imaging
from retrieval.engine.imaging.zips import Source
from retrieval.transfer.reading.folders import PackedFolder
from retrieval.transfer.reading.survey import Reading, survey


def folder_of(files):
    """`files` maps names to text or bytes."""
    data = {name: each.encode() if isinstance(each, str) else each for name, each in files.items()}
    return PackedFolder(Source(name, partial(io.BytesIO, each)) for name, each in data.items())


def surveyed(files, mapping=None, folder_names="auto"):
    (collection,) = survey("files", folder_of(files), Reading(mapping or {}, folder_names))
    return collection.listing


def listed(data, mapping=None):
    return surveyed({"cases.csv": data}, mapping)


def contents(listing):
    assert listing.problems == []
    return [(case.values, [row.values for row in case.rows.values()]) for case in listing.cases]


def understood(data, mapping=None):
    return contents(listed(data, mapping))


def workbook(*sheets, edit=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    edit(sheet)
    book.save(file)
    return file.getvalue()


def disc_pixels(x=32, y=32):
    rows, columns = np.mgrid[:64, :64]
    return np.where(np.hypot(columns - x, rows - y) <= 8.4, 255, 0).astype(np.uint8)


def disc():
    return imaging.to_png(disc_pixels())
