"""Spreadsheets as numbered rows of text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from cbir_site.spreadsheets import unguard
from retrieval.engine.errors import Refusal
from retrieval.transfer.reading.text import as_text

MAX_BYTES = 200 * 1024**2
MAX_ROWS = 500_000
MAX_COLUMNS = 200
#: The header is among this many of the first rows that are filled.
TOP_ROWS = 30
FAILED_FORMULA = "holds a formula with no value: work it out in a spreadsheet, and save the file"
#: What a workbook's cell reads as, if it has a formula that no spreadsheet has worked out.
_NO_VALUE = "#NO VALUE!"
_FAILED_FORMULAS = {_NO_VALUE, "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#SPILL!"}
_SEPARATORS = ",;\t|"

csv.field_size_limit(2**24)  # the default is too small for a detailed outline


@dataclass(frozen=True, slots=True)
class Record:
    """A row that is not empty: its cells, or else why they could not be told apart."""

    line: int
    cells: list[str]
    error: str = ""

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def read_table(data: bytes) -> list[Record]:
    """Return a workbook's first filled sheet, or a CSV file split at the separator that fits."""
    tables = [(top, rest) for rest in readings(data) if (top := list(islice(rest, TOP_ROWS)))]
    if tables and not _is_workbook(data):
        tables.sort(key=lambda table: _fit(table[0]), reverse=True)
    return [
        Record(record.line, [], f"A cell {FAILED_FORMULA}.")
        if any(map(is_failed_formula, record.cells))
        else record
        for record in chain.from_iterable(tables[0] if tables else ())
    ]


def readings(data: bytes) -> list[Iterator[Record]]:
    """Return each table that a file may hold: one for each sheet, or for each separator."""
    check_size(len(data))
    if _is_workbook(data):
        return _sheets(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refusal("This workbook is in the old .xls format or locked. Save it as plain .xlsx.")
    text = as_text(data)
    return [_separated(text, separator) for separator in _SEPARATORS]


def is_failed_formula(cell: str) -> bool:
    return cell in _FAILED_FORMULAS


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"The table is larger than the limit of {MAX_BYTES >> 20} MB. Split it.")


def _check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise Refusal(f"The table has more than the limit of {MAX_ROWS:,} rows. Split it.")


def _is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def _fit(top: list[Record]) -> tuple[bool, float, int]:
    """The right separator splits the first row, or else most rows alike, or else none."""
    widths = [len(record.cells) for record in top]
    alike = max(widths.count(width) * (width > 1) for width in widths) / len(widths)
    return widths[0] > 1 and alike > 0.5, alike * (widths[0] > 1 or alike > 0.5), -max(widths)


def _cleaned(cell: str) -> str:
    return unguard(cell.replace("\0", "").strip()).strip()


def _separated(text: str, separator: str) -> Iterator[Record]:
    # Unlike a StringIO, this makes no copy of the text for each separator that is tried.
    lines = (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    count = 0
    while True:
        line = reader.line_num + 1
        try:
            cells = [_cleaned(cell) for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            lost = f" The text up to line {reader.line_num} was left out." * (
                reader.line_num > line
            )
            yield Record(line, [], f"A quotation mark is misplaced or not closed.{lost}")
        else:
            if any(cells):
                count += 1
                _check_rows(count)
                yield Record(line, cells)


def _sheets(data: bytes) -> list[Iterator[Record]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as parts, warnings.catch_warnings(action="ignore"):
            check_size(sum(part.file_size for part in parts.infolist()))
            # The streaming reader is far lighter, but knows nothing of merged cells.
            merged = _mentions(parts, rb"mergeCell ")
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=not merged, data_only=True)
            formulas = _formulas(data) if _mentions(parts, rb"<(\w+:)?f[ >]") else {}
            return [
                iter(list(_sheet_rows(sheet, merged, formulas.get(sheet.title, set()))))
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            ]
    except Refusal:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise Refusal("The workbook is damaged, or is not an .xlsx file. Save it again.") from error


def _mentions(parts: zipfile.ZipFile, markup: bytes) -> bool:
    return any(re.search(markup, parts.read(name)) for name in parts.namelist())


def _formulas(data: bytes) -> dict[str, set[tuple[int, int]]]:
    """Return each sheet's cells with formulas. openpyxl gives those or the values, never both."""
    import openpyxl

    places = {}
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True).worksheets:
        sheet.reset_dimensions()
        cells = chain.from_iterable(sheet.iter_rows())
        places[sheet.title] = {(cell.row, cell.column) for cell in cells if cell.data_type == "f"}
    return places


def _sheet_rows(sheet: Any, merged: bool, formulas: set[tuple[int, int]]) -> Iterator[Record]:
    if merged:
        _check_rows(sheet.max_row)
        _fill_merged_cells(sheet)
        rows = sheet.iter_rows(max_col=min(sheet.max_column, MAX_COLUMNS))
    else:
        sheet.reset_dimensions()  # some programs record them wrongly
        rows = sheet.iter_rows()
    count = 0
    for line, row in enumerate(rows, 1):
        numbered = enumerate(row[:MAX_COLUMNS], 1)
        if any(cells := [_shown(cell, (line, column) in formulas) for column, cell in numbered]):
            count += 1
            _check_rows(count)
            yield Record(line, cells)


def _fill_merged_cells(sheet: Any) -> None:
    """Give every row of a merged block its value, as a reader of the sheet would."""
    for block in list(sheet.merged_cells.ranges):
        value = sheet.cell(block.min_row, block.min_col).value
        sheet.unmerge_cells(block.coord)
        for row in range(block.min_row + 1, block.max_row + 1):
            sheet.cell(row, block.min_col, value)


def _shown(cell: Any, has_formula: bool) -> str:
    value = cell.value
    if value is None:
        # A formula that came to "" is marked as text.
        return _NO_VALUE if has_formula and cell.data_type == "n" else ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # a reference such as 007
    # Workbooks escape only control characters. Other matches are text, as in scan_x0512_a.png.
    return _cleaned(re.sub("_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), str(value)))
