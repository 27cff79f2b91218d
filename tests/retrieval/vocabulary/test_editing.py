import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from retrieval.archive import cases
from retrieval.archive.vocabulary import term
from retrieval.curation import descriptions
from retrieval.engine.errors import Refusal
from retrieval.models import Diagnosis, ImageType
from retrieval.search import service
from retrieval.search.strainers import Strainers
from retrieval.vocabulary import editing as terms
from retrieval.vocabulary import spreadsheet
from tests.support.archive import make_case


@pytest.fixture(autouse=True)
def signed_in(client, curator):
    client.force_login(curator)


@pytest.fixture(autouse=True)
def no_built_in_diagnoses(db):
    Diagnosis.objects.all().delete()


def form_for(client, one):
    url = reverse("vocabulary:term", args=["diagnosis", one.pk])
    opened = {field.name: field.value() or "" for field in client.get(url).context["form"]}
    return lambda **changes: client.post(url, opened | {"action": "save"} | changes, follow=True)


def matching(words):
    return [hit.case for hit in service.browse(user=None, strainers=Strainers(where=words)).hits]


def undo(curator, vocabulary=Diagnosis):
    terms.undo(vocabulary, terms.latest_change(vocabulary).pk, by=curator)


def test_a_renamed_term_is_found_by_all_its_names(client):
    case = make_case(diagnosis="GBM")
    form_for(client, case.diagnosis)(
        name="glioblastoma", synonyms="grade 4\r\n\r\n", radlex="rid 1"
    )
    renamed = Diagnosis.objects.get()
    assert (renamed.synonyms, renamed.radlex) == (["grade 4", "GBM"], "RID1")
    assert matching("glioblastoma") == matching("gbm") == matching("grade 4") == [case]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "Glioma"}, "already means"),
        ({"synonyms": "GLIOMA"}, "already means"),
        ({"name": "?"}, "letter or digit"),
        ({"radlex": "4044"}, "RID followed by digits"),
        ({"action": "remove"}, "in use"),
    ],
)
def test_refusals(client, change, message):
    term(Diagnosis, "glioma")
    assert message in form_for(client, make_case().diagnosis)(**change).text
    assert [one.name for one in Diagnosis.objects.all()] == ["glioma", "meningioma"]


def test_parents_cannot_form_a_circle(client):
    parent, child = term(Diagnosis, "carcinoma"), term(Diagnosis, "ductal carcinoma")
    form_for(client, child)(parent=parent.name)
    assert "own parent" in form_for(client, parent)(parent=child.name).text


def test_two_curators_do_not_overwrite_each_other(client):
    glioma = term(Diagnosis, "glioma")
    first, second = form_for(client, glioma), form_for(client, glioma)
    first(synonyms="glial tumour")
    assert "Someone else has changed" in second(radlex="RID1").text
    assert Diagnosis.objects.get().synonyms == ["glial tumour"]


def test_a_merge_moves_cases_and_children_and_can_be_undone(client, curator):
    typo, right = make_case(diagnosis="menigioma"), make_case()
    child = Diagnosis.objects.create(name="atypical", parent=typo.diagnosis)
    form_for(client, typo.diagnosis)(action="merge", into="Meningioma")
    assert set(matching("meningioma")) == set(matching("menigioma")) == {typo, right}
    assert list(right.diagnosis.children.all()) == [child]

    undo(curator)
    assert (matching("menigioma"), matching("meningioma")) == ([typo], [right])
    assert list(typo.diagnosis.children.all()) == [child]


def test_a_parent_can_be_merged_into_its_child(curator):
    parent = term(Diagnosis, "carcinoma")
    terms.merge(parent, Diagnosis.objects.create(name="cancer", parent=parent), by=curator)
    assert Diagnosis.objects.get().parent is None
    undo(curator)
    assert Diagnosis.objects.named("cancer").parent.name == "carcinoma"


def test_a_version_from_before_a_merge_still_restores(curator):
    case = make_case(type="neuro", findings="First")
    terms.merge(case.type, ImageType.objects.named("cerebral"), by=curator)
    case.refresh_from_db()
    descriptions.save(case, {"findings": "Second"}, by=curator, version=2)
    descriptions.restore(case, 1, by=curator, version=3)
    assert (case.type.name, case.findings) == ("cerebral", "First")


def test_changes_are_undone_newest_first(curator):
    glioma = term(Diagnosis, "glioma")
    glioma.name = "astrocytoma"
    terms.save(glioma, by=curator)
    renaming = terms.latest_change(Diagnosis)
    terms.remove(glioma, by=curator)
    with pytest.raises(Refusal, match="newest first"):
        terms.undo(Diagnosis, renaming.pk, by=curator)
    undo(curator)
    undo(curator)
    assert list(Diagnosis.objects.values_list("name", "synonyms")) == [("glioma", [])]


def test_only_curators_keep_the_vocabulary(client, teacher):
    new = reverse("vocabulary:new_term", args=["type"])
    fields = {"name": "dental", "action": "save", "seen": client.get(new).context["form"].stored}
    assert "added “dental”" in client.post(new, fields, follow=True).text
    client.force_login(teacher)
    assert client.post(new, fields).status_code == 403


def test_a_merge_gives_each_case_a_revision_in_a_fixed_number_of_writes(curator):
    right, counts = term(Diagnosis, "glioma"), []
    for name, number in [("gloima", 1), ("glima", 4)]:
        moved = [make_case(diagnosis=name) for _ in range(number)]
        with CaptureQueriesContext(connection) as queries:
            terms.merge(moved[0].diagnosis, right, by=curator)
        counts.append(sum(not query["sql"].startswith("SELECT") for query in queries))
    assert counts[0] == counts[1]
    moved[0].refresh_from_db()
    latest = moved[0].revisions.first()
    assert (latest.number, latest.author, moved[0].diagnosis) == (2, curator, right)
    assert latest.snapshot == cases.snapshot(moved[0], moved[0].images.all())


def test_a_merge_past_the_limit_is_refused(curator, monkeypatch):
    monkeypatch.setattr(terms, "MOST_CASES_MERGED", 1)
    case, _ = make_case(), make_case()
    with pytest.raises(Refusal, match="at most 1 "):
        terms.merge(case.diagnosis, term(Diagnosis, "glioma"), by=curator)


def test_a_merge_is_undone_though_the_terms_parent_has_gone(curator):
    parent = term(Diagnosis, "brain lesion")
    child = Diagnosis.objects.create(name="menigioma", parent=parent)
    terms.merge(child, term(Diagnosis, "meningioma"), by=curator)
    Diagnosis.objects.all().delete()  # as removing the demo does
    undo(curator)
    assert list(Diagnosis.objects.values_list("name", "parent")) == [
        ("menigioma", None),
        ("meningioma", None),
    ]


def test_a_merge_reaches_further_diagnoses(curator):
    case = make_case(further=["atrofy"])
    terms.merge(case.further_diagnoses[0], term(Diagnosis, "atrophy"), by=curator)
    assert matching("atrophy") == [case]
    undo(curator)
    assert (matching("atrofy"), matching("atrophy")) == ([case], [])


def test_a_terms_other_wordings_follow_its_meaning(client):
    stroke = term(Diagnosis, "ischaemic stroke")
    american = term(Diagnosis, "Ischemic stroke")
    form_for(client, stroke)(nature="no tumour", must_not_miss="on")
    american.refresh_from_db()
    assert (american.same_as, american.nature, american.must_not_miss) == (
        stroke,
        "no tumour",
        True,
    )


def test_the_list_is_paged_and_searched_by_any_name(client):
    Diagnosis.objects.create(name="pulmonary embolism", aliases=["clot"])
    for number in range(60):
        term(Diagnosis, f"disease {number}")
    url = reverse("vocabulary:listing", args=["diagnosis"])
    assert len(client.get(url).context["terms"]) == 50
    assert [one.name for one, _ in client.get(url, {"q": "Clot"}).context["terms"]] == [
        "pulmonary embolism"
    ]


def test_a_terms_other_wordings_move_with_it_and_back(client, curator):
    stroke, infarct = term(Diagnosis, "stroke"), term(Diagnosis, "ischaemic stroke")
    american = term(Diagnosis, "Ischemic stroke")
    form_for(client, infarct)(parent="stroke")
    assert set(stroke.children.all()) == {infarct, american}
    undo(curator)
    assert not stroke.children.exists()


def test_a_term_takes_the_facts_of_the_one_that_it_is_the_same_as(client):
    parent = term(Diagnosis, "glioma")
    known = Diagnosis.objects.create(name="glioblastoma", nature="malignant tumour", parent=parent)
    own = term(Diagnosis, "grade 4 glioma")
    form_for(client, own)(same_as=term(Diagnosis, "glioblastomas").name)
    own.refresh_from_db()
    assert (own.same_as, own.nature, own.parent) == (known, "malignant tumour", parent)


def test_undoing_a_merge_gives_other_wordings_their_meaning_back(curator):
    grave = Diagnosis.objects.create(name="glioblastoma", nature="malignant tumour")
    plural = term(Diagnosis, "glioblastomas")
    terms.merge(grave, Diagnosis.objects.create(name="lipoma", nature="benign tumour"), by=curator)
    undo(curator)
    plural.refresh_from_db()
    assert (plural.same_as.name, plural.nature) == ("glioblastoma", "malignant tumour")


@pytest.mark.parametrize("link", ["parent", "same_as"])
def test_an_undo_after_a_spreadsheet_makes_no_circle(curator, link):
    above = term(Diagnosis, "above")
    below = Diagnosis.objects.create(name="below", **{link: above})
    setattr(below, link, None)
    terms.save(below, by=curator)
    spreadsheet.load(Diagnosis, f"name,{link}\nabove,below\n".encode(), by=curator)
    undo(curator)
    assert dict(Diagnosis.objects.values_list("name", link)) == {"above": below.pk, "below": None}


def test_a_term_is_not_the_same_as_itself_or_its_own_wording(client):
    own = term(Diagnosis, "glioma")
    for name in ("glioma", term(Diagnosis, "gliomas").name):
        form_for(client, own)(same_as=name)
        assert list(Diagnosis.objects.values_list("same_as", flat=True)) == [None, own.pk]
