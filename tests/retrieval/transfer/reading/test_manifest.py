import io
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbir_site.spreadsheets import write_csv
from retrieval.engine.errors import Refusal
from retrieval.transfer.reading import cells, tables
from retrieval.transfer.reading.columns import COLUMNS
from retrieval.transfer.reading.manifest import UnclearColumns
from tests.retrieval.transfer.reading.support import listed, understood, workbook
from tests.support.collections import csv_text

quick = settings(max_examples=60, deadline=None, derandomize=True)
CLEAN = [
    ["file", "case", "tumour", "pathology", "age", "history", "outline"],
    ["a.png", "one", "yes", "malignant", "57", "Ménière's; fell, twice", "1 2;30 2;30 40"],
    ["b.png", "two", "no", "", "", "", ""],
]


def problems(text):
    return [(each.line, each.cause) for each in listed(text).problems]


def test_a_clean_manifest():
    labels = {"tumour": True, "pathology": "malignant", "age": 57}
    assert understood(csv_text(CLEAN)) == [
        (
            {"case": "one", "history": "Ménière's; fell, twice", **labels},
            [{"file": "a.png", "outline": [[[1, 2], [30, 2], [30, 40]]]}],
        ),
        ({"case": "two", "tumour": False}, [{"file": "b.png"}]),
    ]


@quick
@given(
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    above=st.lists(st.sampled_from([[], ["Teaching file, 2024"], ["", ""]]), max_size=3),
    order=st.permutations(range(7)),
    heading=st.sampled_from([str.upper, str.title, " {} ".format]),
)
def test_how_it_was_saved_makes_no_difference(separator, ending, encoding, above, order, heading):
    header, *rows = ([row[column] for column in order] for row in CLEAN)
    table = [*above, [*map(heading, header)], rows[0], [], rows[1], [""] * 7]
    saved = csv_text(table, delimiter=separator, lineterminator=ending).encode(encoding)
    assert understood(saved) == understood(csv_text(CLEAN))


def test_as_people_type_it():
    typed = "File Name;Case ID;Tumor (Y/N);Pathology;Age\n.\\x\\a.png;A;TRUE;Malignant ;94 years\n"
    assert understood(typed) == [
        ({"case": "A", "tumour": True, "pathology": "malignant", "age": 90}, [{"file": "x/a.png"}])
    ]


def test_a_workbook_gives_the_same_as_its_csv():
    typed = [["My cases"], [], CLEAN[0], [*CLEAN[1][:2], True, "Malignant", 57.0, *CLEAN[1][5:]]]
    assert understood(workbook([["Notes"]], [*typed, CLEAN[2]])) == understood(csv_text(CLEAN))


def test_merged_cells_and_leading_zeros_are_read_as_they_show():
    def edit(sheet):
        sheet["B2"].number_format = "000"
        sheet.merge_cells("C2:C3")

    rows = [["file", "patient", "case"], ["a.png", 7, "one"], ["b.png"]]
    assert understood(workbook(rows, edit=edit)) == [
        ({"case": "one", "patient": "007"}, [{"file": "a.png"}, {"file": "b.png"}])
    ]


def test_unknown_is_neither_yes_nor_no():
    assert understood("file,tumour,pathology,diagnosis\na,N/A,-,unknown\n")[0][0] == {}


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("tumour", "maybe", "must be yes, no or blank"),
        ("age", "1961-04-12", "number of years"),
        ("age", "1961", "number of years"),
        ("outline", "1 2;3 4", "three or more corners"),
        ("mask", "../x.png", "inside the manifest's folder"),
        ("mask", "C:\\x.png", "inside the manifest's folder"),
        ("spacing", "0", "millimetres"),
        ("display", "[1]", "as the export wrote it"),
        ("history", "one,two", "more cells than the header"),
        ("history", '"a"b', "quotation mark"),
    ],
)
def test_a_bad_row_is_named_by_line_and_the_others_are_kept(column, cell, cause):
    listing = listed(f"Title\nfile,{column}\n\na,{cell}\nb,\n")
    (problem,) = listing.problems
    assert problem.line == 4 and cause in problem.cause
    assert [list(case.rows) for case in listing.cases] == [["b"]]


def test_rows_of_one_case_must_agree():
    found = problems("file,case,tumour,pathology\na,x,no,\nb,x,yes,\nc,x,,benign\na,x,no,\n")
    assert [line for line, _ in found] == [3, 4]


def test_an_unclosed_quotation_says_how_much_it_swallowed():
    ((line, cause),) = problems('file,history\na,"fell\nb,\nc,\n')
    assert line == 2 and "up to line 4" in cause


def test_unfamiliar_headings_can_be_mapped():
    text = "Bild;Befund\na.png;klein\n"
    with pytest.raises(UnclearColumns) as unclear:
        understood(text)
    assert [heading.text for heading in unclear.value.headings] == ["Bild", "Befund"]
    mapped = understood(text, {"bild": "file", "Befund": "findings"})
    assert mapped == [({"findings": "klein"}, [{"file": "a.png"}])]


def test_two_columns_with_one_meaning_are_not_guessed_between():
    with pytest.raises(UnclearColumns, match="Both"):
        understood("file,Diagnosis,diagnosis\na,x,y\n")
    assert understood("image,file\n7,a.png\n") == [({}, [{"file": "a.png"}])]


def test_limits(monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 40)
    with pytest.raises(Refusal, match="limit of 40 rows"):
        understood("file\n" + "a\n" * 50)
    monkeypatch.setattr(tables, "MAX_BYTES", 10_000)
    with pytest.raises(Refusal, match="larger than the limit"):
        understood(workbook([["file"], ["a" * 30_000]]))


@quick
@given(
    st.text(
        st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from("='\n\",;@"), min_size=1
    )
)
def test_any_text_survives_an_export(text):
    file = io.StringIO()
    write_csv(file, [["file", "history"], ["a", text]])
    assert understood(file.getvalue())[0][0].get("history", "") == cells.prose(text)


@quick
@given(st.sampled_from([b"", b"file,age\n", b"PK\x03\x04", b"\xff\xfe"]), st.binary(max_size=60))
def test_any_bytes_give_a_listing_or_a_refusal(start, rest):
    with suppress(Refusal):
        listing = listed(start + rest)
        assert all(case.rows for case in listing.cases)


@pytest.mark.parametrize("column", COLUMNS)
@settings(quick, max_examples=25)
@given(text=st.text('0123456789 ;|,.-+e{}[]"ay/\\', min_size=1) | st.text(min_size=1))
def test_a_cell_is_read_or_refused_without_being_quoted(column, text):
    try:
        COLUMNS[column].read(text)
    except Refusal as refusal:
        assert str(refusal).startswith("must")
