"""Several labels in a cell, and the columns whose headings are only likely."""

import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbir_site.spreadsheets import write_csv
from retrieval.engine.imaging import Placement
from retrieval.transfer.reading import cells, description
from retrieval.transfer.reading.columns import COLUMNS, EXPORTED, column_for
from retrieval.transfer.reading.survey import Reading, survey
from tests.retrieval.transfer.reading.support import (
    contents,
    folder_of,
    listed,
    surveyed,
    understood,
)
from tests.support.collections import csv_text

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Effusion|Mass", {"diagnosis": "Effusion", "further_diagnoses": ("Mass",)}),
        (" a | b |A|| c", {"diagnosis": "a", "further_diagnoses": ("b", "c")}),
        ("Stroke; atrophy, mild/old", {"diagnosis": "Stroke; atrophy, mild/old"}),
        (r"T1\|T2 mismatch", {"diagnosis": "T1|T2 mismatch"}),
        ("No Finding", {"diagnosis": "normal", "tumour": False}),
        ("normal", {"diagnosis": "normal"}),
        ("benign", {"diagnosis": "benign"}),
    ],
)
def test_a_diagnosis_cell(cell, expected):
    assert understood(csv_text([["file", "diagnosis"], ["a", cell]]))[0][0] == expected


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["Effusion|Mass", "No Finding", r"a\|b"])
def test_an_exports_diagnosis_is_one_name(version, name):
    entry = {"name": name, "synonyms": [], "anything": True}
    about = {"format": description.FORMAT, "version": version, "types": [], "diagnoses": [entry]}
    table = csv_text([["file", "diagnosis"], ["a", name]])
    listing = surveyed({description.NAME: json.dumps(about), "cases.csv": table})
    assert contents(listing)[0][0] == {"diagnosis": name}
    assert listing.vocabulary == {"types": [], "diagnoses": [entry]}


def test_the_columns_of_a_full_case():
    arrow = {"kind": "arrow", "points": [[0, 0], [1, 1]]}
    placement = Placement("left", "CC", ("A", "R"), scales=((0, 0, 1, 1, 0.2, 0.2),)).to_json()
    row = {
        "file": "a",
        "Diagnosis": "stroke|atrophy",
        "Further diagnoses": "atrophy|cyst",
        "Findings present": "dense artery, left",
        "findings_absent": "haemorrhage | midline shift",
        "Differential": "encephalitis",
        "Tags": "on call|exam",
        "Difficulty": "Hard",
        "Series name": "DWI",
        "Study label": "Day 3",
        "annotations": json.dumps([arrow]),
        "placement": json.dumps(placement),
    }
    of_case = {
        "diagnosis": "stroke",
        "further_diagnoses": ("atrophy", "cyst"),
        "findings_present": ("dense artery, left",),
        "findings_absent": ("haemorrhage", "midline shift"),
        "differential": ("encephalitis",),
        "tags": ("on call", "exam"),
        "difficulty": "hard",
    }
    of_image = {"series_name": "DWI", "study_label": "Day 3", "annotations": [arrow]}
    assert understood(csv_text([row, row.values()])) == [
        (of_case, [{"file": "a", "placement": placement, **of_image}])
    ]


@pytest.mark.parametrize(
    ("headings", "first", "second"),
    [
        ("difficulty", "7", "tricky"),
        ("annotations,placement", "arrow on the left,{}", '"[1]","{""side"": 3}"'),
        ("differential", "x" * 300, "?!"),
        ("Patient Age,Patient Sex,view", "30,F,", "31,O,sagittal"),
        ("label,Finding Labels,Effusion", "benign,Mass,1", "normal,Mass,0"),
        ("series,study,id,image_id", "1.2.3,ACC1,1,b.png", "1.2.4,ACC1,2,a.png"),
        ("width,height,x", "512,512,3", "512,512,3"),
    ],
)
def test_other_headings_neither_fail_a_manifest_nor_change_its_columns(headings, first, second):
    header, a, b = "file,case,diagnosis,age,sex", "a.png,one,glioma,40,M", "b.png,one,,,"
    assert understood(f"{header},{headings}\n{a},{first}\n{b},{second}") == understood(
        f"{header}\n{a}\n{b}"
    )


def test_what_is_passed_over_is_said_once():
    listing = listed("file,case,difficulty\na,1,7\nb,2,9\nc,3,easy\nd,3,hard")
    assert [values.get("difficulty") for values, _ in contents(listing)] == [None, None, "easy"]
    assert [str(note) for note in listing.skipped] == [
        "cases.csv, line 2: “difficulty” must be easy, moderate, hard or blank. "
        "It was not read, here and on 1 more line.",
        "cases.csv, line 5: “difficulty” differs from an earlier row of its case. It was not read.",
    ]


def test_a_vague_heading_gives_only_known_diagnoses_unasked():
    assert understood("file,class\na,glioma")[0][0] == {"diagnosis": "glioma"}
    table = "file,class\na,glioma\nb,Ganapathy"
    assert [values for values, _ in understood(table)] == [{}, {}]
    assert understood(table, {"class": "label"})[1][0] == {"diagnosis": "Ganapathy"}


def test_a_recalled_mapping_finds_the_header_and_yields_to_a_new_one():
    recalled = {("Bild", "Befund", "Alter"): {"Bild": "file", "Befund": "history", "Alter": "age"}}
    reading = Reading({"befund": "findings"}, recall=lambda texts: recalled.get(tuple(texts), {}))
    folder = folder_of({"cases.csv": "Liste;der;Fälle;2024\nBild;Befund;Alter\na.png;klein;7"})
    (collection,) = survey("files", folder, reading)
    assert contents(collection.listing) == [({"findings": "klein", "age": 7}, [{"file": "a.png"}])]


def test_every_column_can_be_asked_for_and_an_exports_are_read_unasked():
    assert [column_for(name) for name in COLUMNS] == list(COLUMNS)
    assert [heading.column for heading in listed(",".join(EXPORTED)).headings] == EXPORTED


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.text("ab|\\ =,'", min_size=1).map(cells.name), min_size=1, unique=True))
def test_any_names_survive_an_export(names):
    names = tuple(name for name in names if name and {"a", "b"} & set(name))
    file = io.StringIO()
    write_csv(file, [["file", "tags"], ["a", cells.joined(names)]])
    assert understood(file.getvalue())[0][0].get("tags", ()) == names
