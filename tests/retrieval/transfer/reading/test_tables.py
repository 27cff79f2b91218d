import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.engine.errors import Refusal
from retrieval.transfer.reading import cells
from retrieval.transfer.reading.tables import read_table
from retrieval.transfer.reading.text import as_text
from tests.retrieval.transfer.reading.support import listed, surveyed, understood, workbook


def table_with(text, rows=0):
    return "file;history\n" + "a.png;Cough and fever\n" * rows + f"b.png;{text}\n"


@pytest.mark.parametrize("rows", [0, 20_000])
@pytest.mark.parametrize(
    "text",
    [
        "Ménière's disease",
        "It’s the “worst” headache – sudden…",
        "12 cm³, 5 µm ± 2, 38\xa0°C",
        "3 × 4 cm",
        "Céphalées, œdème péri-lésionnel",
        "Größe unverändert",
        "Dor de cabeça, lesão",
        "Søren på sykehus",
    ],
)
def test_western_windows_text_is_read_unasked(text, rows):
    assert as_text(table_with(text, rows).encode("cp1252")) == table_with(text, rows)


@pytest.mark.parametrize("rows", [0, 20_000])
@pytest.mark.parametrize(
    ("text", "encoding", "name"),
    [
        ("Złamanie kości, obrzęk", "cp1250", "Windows-1250"),
        ("Bolest hlavy, křeče", "cp1250", "Windows-1250"),
        ("Baş ağrısı", "cp1254", "Windows-1254"),
        ("Головная боль", "cp1251", "Windows-1251"),
        ("頭痛とめまい", "cp932", "cp932"),
        ("Céphalées à répétition", "mac-roman", "mac-roman"),
    ],
)
def test_another_code_page_is_named(text, encoding, name, rows):
    with pytest.raises(Refusal, match=f"encoding seems to be {name}"):
        as_text(table_with(text, rows).encode(encoding))


def test_two_encodings_in_one_file_are_not_read():
    with pytest.raises(Refusal, match="UTF-8"):
        as_text(table_with("Ménière").encode() + "c.png;Sjögren".encode("cp1252"))


def test_a_table_in_doubt_is_not_passed_over():
    with pytest.raises(Refusal, match=r"labels\.csv: The text's encoding"):
        surveyed({"b.png": b"", "labels.csv": table_with("Головная боль").encode("cp1251")})


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.text(st.characters(exclude_categories=["Cs", "Cc"])),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_unicode_is_always_read(text, encoding):
    assert as_text(table_with(text).encode(encoding)) == table_with(text)


def test_a_workbooks_escapes():
    rows = [["file", "history"], ["scan_x0512_a.png", "Cough._x000D_\nFever."]]
    assert understood(workbook(rows)) == [
        ({"history": "Cough.\nFever."}, [{"file": "scan_x0512_a.png"}])
    ]


def recalculated(data, results):
    """Give formulas their values, as a spreadsheet does on saving."""
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(saved, "w") as new:
        for name in old.namelist():
            part = old.read(name).decode().replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
            for formula, value in results.items():
                bare = f"><f>{formula}</f><v>"
                part = part.replace(bare, f' t="str"{bare}{value}')
            new.writestr(name, part)
    return saved.getvalue()


@pytest.mark.parametrize("merged", [False, True])
def test_only_a_formula_without_a_value_is_reported(merged):
    rows = [["file", "diagnosis", "own notes"], ["a", "=A()", "=D()"], ["b", "=B()"], ["c", "=C()"]]
    book = workbook(
        [*rows, ["d", "#REF!"]], edit=lambda sheet: merged and sheet.merge_cells("C3:C4")
    )
    listing = listed(recalculated(book, {"A()": "glioma", "B()": ""}))
    assert [case.values for case in listing.cases] == [{"diagnosis": "glioma"}, {}]
    assert [(each.line, "formula" in each.cause) for each in listing.problems] == [
        (4, True),
        (5, True),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("0,5", (0.5, 0.5)), ("0,5 1,25", (0.5, 1.25)), ("0.5,0.7", (0.5, 0.7)), ("1.5", (1.5, 1.5))],
)
def test_a_decimal_comma(text, expected):
    assert cells.spacing(text) == expected


@pytest.mark.parametrize(("read", "text"), [(cells.spacing, "1,5"), (cells.number, "1,024")])
def test_a_comma_with_two_meanings_is_named(read, text):
    with pytest.raises(Refusal, match="comma"):
        read(text)


@pytest.mark.parametrize(
    "data",
    [
        b"name,synonyms\nglioma,a|b|c\ncyst,d|e|f\n",
        b"name;synonyms\r\nglioma;a|b|c\r\n\r\ncyst;d|e|f",
        workbook([], [["name", "synonyms"], ["glioma", "a|b|c"], ["cyst", "d|e|f"]]),
    ],
    ids=["commas", "semicolons", "workbook"],
)
def test_any_table_as_rows_of_text(data):
    rows = [record.cells for record in read_table(data)]
    assert rows == [["name", "synonyms"], ["glioma", "a|b|c"], ["cyst", "d|e|f"]]


def test_a_table_of_one_column_is_not_split():
    rows = read_table(b"name\nfracture, open\ncyst; simple\na|b")
    assert [record.cells for record in rows] == [
        ["name"],
        ["fracture, open"],
        ["cyst; simple"],
        ["a|b"],
    ]
