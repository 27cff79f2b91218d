import pytest

from retrieval.engine import imaging
from retrieval.models import Case, Image
from tests.retrieval.transfer.test_views import send
from tests.support.collections import picture, run_command, run_import, write
from tests.support.uploading import with_text

pytestmark = pytest.mark.django_db

PICTURES = {f"{n}.png": imaging.to_png(with_text(seed=n)[0]) for n in range(3)}
SHEET = "file,Fall,Befund\n0.png,A,glioma\n1.png,A,glioma\nwrong.png,B,cyst\n"
MENDED = SHEET.replace("wrong", "2").replace("Befund", "Befund,Notiz")


def by_page(client, sheet, **mapping):
    fields = {f"column:{heading}": column for heading, column in mapping.items()}
    return send(client, PICTURES | {"cases.csv": sheet.encode()}, confirmed="on", **fields)


@pytest.mark.parametrize("second", ["page", "command"])
@pytest.mark.parametrize("first", ["page", "command"])
def test_a_mended_sheet_is_read_as_it_was_mapped(client, curator, tmp_path, first, second):
    client.force_login(curator)

    def bring(way, sheet, **mapping):
        if way == "page":
            return by_page(client, sheet, **mapping)
        options = [f"--column={heading}={column}" for heading, column in mapping.items()]
        write(tmp_path, PICTURES | {"cases.csv": sheet})
        return run_command("import_cases", tmp_path, "--background", *options)

    bring(first, SHEET, Fall="case", Befund="diagnosis")
    bring(second, MENDED)
    held = [(case.reference, case.title, case.images.count()) for case in Case.objects.all()]
    assert sorted(held) == [("A", "glioma", 2), ("B", "cyst", 1)]


@pytest.mark.parametrize("columns", [["case", ""], ["", "case"]])
def test_known_pixels_are_not_added_again_under_another_mapping(client, curator, columns):
    client.force_login(curator)
    for column in columns:
        by_page(client, MENDED, Fall=column)
    assert Image.objects.count() == 3


def test_another_table_is_not_read_by_that_mapping(client, curator):
    client.force_login(curator)
    by_page(client, SHEET, Befund="diagnosis")
    by_page(client, "file,Befund,Alter,Arzt\n2.png,unremarkable,,\n")
    assert Case.objects.latest("pk").diagnosis is None


def test_two_named_cases_may_share_a_picture(db, tmp_path):
    for name in "ab":
        run_import(write(tmp_path, {"a.png": picture(), "cases.csv": f"file,case\na.png,{name}"}))
    assert Case.objects.count() == 2
