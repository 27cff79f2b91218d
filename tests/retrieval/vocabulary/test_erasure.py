import pytest
from django.urls import reverse

from retrieval.archive import erasure
from retrieval.archive.vocabulary import recognise, term
from retrieval.archive.vocabulary.erasure import forget_unused
from retrieval.curation import descriptions
from retrieval.models import Diagnosis, Revision
from retrieval.models.curation import TermChange
from retrieval.vocabulary import editing
from teaching.models.attempts import ERASED
from tests.support.archive import make_case
from tests.support.study import ONLY_DIAGNOSIS, answer, question_for


@pytest.fixture
def erase(client, curator):
    client.force_login(curator)
    url = reverse("vocabulary:erase", args=["diagnosis"])
    return lambda name: client.post(url, {"name": name}, follow=True).text


def all_that_is_stored():
    stored = (Diagnosis, TermChange, Revision)
    return str([list(model.objects.values()) for model in stored]).lower()


def test_only_terms_that_came_with_a_case_and_have_none_left_are_forgotten(db):
    kept = make_case(diagnosis="Shared", differential=["Mentioned"])
    gone = make_case(diagnosis="Testerton disease", further=["Shared", "Mentioned", "gout"])
    ids = [gone.diagnosis_id, *(one.pk for one in gone.further_diagnoses)]
    erasure.erase([gone], by=None)
    forget_unused(ids)
    assert "testerton" not in all_that_is_stored()
    assert all(map(recognise, [kept.diagnosis.name, "Mentioned", "gout"]))


@pytest.mark.parametrize("first", ["nothing", "rename", "merge", "remove"])
def test_a_name_is_erased_wherever_it_has_got_to(erase, curator, first):
    named = term(Diagnosis, "Jo Testerton")
    if first == "rename":
        named.name = "odd lump"
        editing.save(named, by=curator)
        editing.save(named, by=curator)
    elif first == "merge":
        editing.merge(named, recognise("gout"), by=curator)
    elif first == "remove":
        editing.remove(named, by=curator)
    assert "The name is erased" in erase("jo testerton")
    assert "testerton" not in all_that_is_stored()
    assert editing.latest_change(Diagnosis) is None


@pytest.mark.parametrize("role", ["diagnosis", "further"])
@pytest.mark.parametrize(
    ("first", "restored"), [("rename", ["odd lump"]), ("merge", ["gout"]), ("edit", [])]
)
def test_an_earlier_version_does_not_bring_a_name_back(erase, curator, role, first, restored):
    def naming(name):
        return {role: [name] if role == "further" else name}

    case, named = make_case(**naming("Jo Testerton")), term(Diagnosis, "Jo Testerton")
    if first == "rename":
        named.name = "odd lump"
        editing.save(named, by=curator)
    elif first == "merge":
        editing.merge(named, recognise("gout"), by=curator)
    case.refresh_from_db()
    descriptions.save(case, naming("croup"), by=curator, version=case.version)
    assert "The name is erased" in erase("Jo Testerton")
    descriptions.restore(case, 1, by=curator, version=case.version)
    case.refresh_from_db()
    terms = case.further_diagnoses if role == "further" else filter(None, [case.diagnosis])
    assert [each.name for each in terms] == restored
    assert "testerton" not in all_that_is_stored()


def test_a_name_in_use_or_unknown_is_not_erased(erase):
    make_case(further=["Jo Testerton"])
    assert "Rename or merge it first" in erase("Jo Testerton")
    assert "Neither the vocabulary" in erase("Nobody")


def test_a_standing_terms_wording_stays_in_answers_when_its_case_goes(student):
    gone = make_case(diagnosis="GBM", further=["Glioblastoma (JT)"])
    asked = make_case(**ONLY_DIAGNOSIS, diagnosis="glioblastoma")
    for said in ("GBM", "Glioblastoma (JT)"):
        answer(question_for(asked), student, typed=said)
    erasure.erase([gone], by=None)
    assert not Diagnosis.objects.filter(key="gbm")
    assert [each.diagnosis for each in student.attempts.order_by("pk")] == ["GBM", ERASED]


def test_the_other_wordings_of_a_forgotten_term_still_mean_the_same(db):
    first, *others = (make_case(diagnosis=n) for n in ("Zorb cyst", "Zorb cysts", "Zorb's cyst"))
    erasure.erase([first], by=None)
    assert len({Diagnosis.objects.get(cases=case).concept for case in others}) == 1
