import pytest
from django.db import transaction

from retrieval.archive.vocabulary import entries, recognise, term
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Diagnosis, ImageType
from retrieval.vocabulary import editing
from tests.support.archive import make_case


def test_an_empty_site_takes_the_vocabulary_of_an_export(curator):
    with transaction.atomic():
        cerebral = ImageType.objects.named("cerebral")
        cerebral.name = "neuro"
        editing.save(cerebral, by=curator)
        editing.merge(*map(ImageType.objects.named, ["pelvis", "abdominal"]), by=curator)
        editing.remove(recognise("croup"), by=curator)
        gout = recognise("gout")
        gout.aliases, gout.parent, gout.must_not_miss = ["podagra"], None, True
        editing.save(gout, by=curator)
        make_case(diagnosis="GBM", further=["Meningioma"])
        listed = entries.exported(Case.objects.all())
        transaction.set_rollback(True)

    entries.adopt(listed)
    make_case(diagnosis="GBM")
    assert entries.exported(Case.objects.all()) == listed
    assert ImageType.objects.named("brain").name == "neuro"


def test_the_first_export_format_lists_no_meanings_and_takes_none_away(db):
    def entry(name, *synonyms):
        return {"name": name, "synonyms": list(synonyms), "radlex": ""}

    types = [entry("brain", "head", "cerebral")]
    entries.adopt({"types": types, "diagnoses": [entry("Glioma"), entry("DCIS", "in situ")]})
    assert ImageType.objects.named("cerebral").name == "brain"
    assert ImageType.objects.named("spine")
    assert (recognise("glioma").name, recognise("glioma").nature) == ("Glioma", "tumour")
    assert Diagnosis.objects.named("in situ").same_as.name == "ductal carcinoma in situ"


def test_a_term_that_cases_here_use_is_left_alone(db):
    case = make_case(diagnosis="meningioma")
    entries.adopt({"diagnoses": [{"name": "MENINGIOMA", "nature": "malignant tumour"}]})
    case.diagnosis.refresh_from_db()
    assert (case.diagnosis.name, case.diagnosis.nature) == ("meningioma", "benign tumour")


def test_an_export_holds_no_term_that_only_other_cases_brought(db):
    make_case(diagnosis="Zorble", state="draft")
    term(Diagnosis, "Leftover")
    names = {entry["name"] for entry in entries.exported(Case.objects.published())["diagnoses"]}
    assert "glioma" in names
    assert not names & {"Zorble", "Leftover"}


@pytest.mark.parametrize(
    "entry",
    [
        {},
        {"name": 3},
        {"name": "a\0"},
        {"name": "a", "synonyms": [1]},
        {"name": "a", "nature": "odd"},
    ],
)
def test_a_damaged_entry_is_refused(db, entry):
    with pytest.raises(Refusal, match="damaged"):
        entries.adopt({"diagnoses": [entry]})


def test_a_first_format_exports_own_headings_are_exported_again(db):
    entries.adopt({"diagnoses": [{"name": "Zorb", "parent": "Odd things"}, {"name": "Odd things"}]})
    make_case(diagnosis="Zorb")
    listed = entries.exported(Case.objects.all())["diagnoses"]
    assert [entry["parent"] for entry in listed if entry["name"] == "Zorb"] == ["Odd things"]


def test_a_term_that_many_were_merged_into_is_adopted(db):
    entries.adopt({"diagnoses": [{"name": "Zorb", "synonyms": [f"z{n}" for n in range(300)]}]})
    assert Diagnosis.objects.named("z299").name == "Zorb"


def test_synonyms_leave_a_type_that_only_the_demo_keeps(db):
    make_case(type="thoracic", synthetic=True)
    entries.adopt({"types": [{"name": "cardiac", "synonyms": ["thoracic", "chest"]}]})
    assert [one.name for one in ImageType.objects.answering_to("chest")] == ["cardiac"]
