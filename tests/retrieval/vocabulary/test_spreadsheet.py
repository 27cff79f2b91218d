import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from retrieval.archive.vocabulary import entries, recognise
from retrieval.models import Case, Diagnosis
from tests.support.archive import make_case


@pytest.fixture
def load(client, curator):
    client.force_login(curator)

    def send(data, kind="diagnosis"):
        sheet = SimpleUploadedFile("terms.csv", data.encode() if isinstance(data, str) else data)
        url = reverse("vocabulary:load", args=[kind])
        return client.post(url, {"sheet": sheet}, follow=True).text

    return send


def test_a_sheet_as_people_save_it(load):
    case = make_case(diagnosis="Meningioma")
    sheet = (
        "Our terms;;;;\r\n;;;;\r\nNAME;Abbreviations;Parent;Nature;Must-not-miss\r\n"
        "Sjögren lung;SjL|dry lung;Odd lung;No tumor;YES\r\n;;;;\r\n"
        "MENINGIOMA;MGM;;malignant;\r\n"
    )
    assert "Terms read: 2. New: 2." in load(sheet.encode("cp1252"))
    added = recognise("sjl")
    assert (added.name, added.parent.name) == ("Sjögren lung", "Odd lung")
    assert (added.nature, added.must_not_miss) == ("no tumour", True)
    case = Case.objects.get()
    assert (case.diagnosis.name, case.diagnosis.nature) == ("Meningioma", "malignant tumour")
    assert (case.pathology, case.diagnosis.parent.name) == ("benign", "brain tumour")


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("name,nature\nGood,\nBad,nasty\n", "Line 3, “nature”: It must be benign"),
        ("name,radlex\nGood,\nBad,12\n", "RID followed by digits"),
        ("name,parent\nGood,\n,orphan\n", "Line 3: The term has no name"),
        ("word,parent\nGood,\n", "a column headed “name”"),
        ("name,term\nGood,Good\n", "“name” and “term”"),
    ],
)
def test_a_faulty_sheet_loads_nothing(load, sheet, message):
    assert message in load(sheet)
    assert recognise("Good") is None


def test_parents_in_a_circle_are_cut(load):
    load("name,parent\nAaa,Bbb\nBbb,Aaa\nCcc,Ccc\n")
    assert [recognise(name).parent for name in ("Bbb", "Ccc")] == [None, None]


@pytest.mark.parametrize("kind", ["diagnosis", "type"])
def test_a_download_loads_back_without_a_change(client, load, kind):
    make_case(diagnosis="=GBM", type="-dental")
    before = entries.exported(Case.objects.all())
    assert "New: 0" in load(client.get(reverse("vocabulary:download", args=[kind])).content, kind)
    assert entries.exported(Case.objects.all()) == before


def test_many_terms_take_few_queries(load):
    with CaptureQueriesContext(connection) as queries:
        load("name,parent\n" + "".join(f"term {n},term {n // 10}\n" for n in range(1_000)))
    assert Diagnosis.objects.get(name="term 999").parent.name == "term 99"
    assert len(queries) < 80


def test_a_term_that_is_the_same_as_a_wording_is_the_same_as_its_concept(load):
    make_case(diagnosis="GBM")
    load("name,same as\nAaa,Bbb\nBbb,GBM\n")
    added, concept = recognise("Aaa"), recognise("glioblastoma")
    assert (added.same_as, added.nature, added.parent) == (concept, concept.nature, concept.parent)


def test_other_wordings_follow_the_facts_that_a_sheet_changes(load):
    make_case(diagnosis="GBM")
    load("name,parent,nature,must not miss\nglioblastoma,astrocytoma,tumour,yes\n")
    gbm = recognise("GBM")
    assert (gbm.parent.name, gbm.nature, gbm.must_not_miss) == ("astrocytoma", "tumour", True)
