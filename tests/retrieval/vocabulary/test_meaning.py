from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.archive import erasure
from retrieval.archive.vocabulary import Relation, built_in, recognise, relation, term
from retrieval.models import Diagnosis, ImageType, Labels
from retrieval.models.names import fold, loosen
from tests.support.archive import make_case


@pytest.mark.parametrize(
    ("wording", "name"),
    [
        ("DCIS", "ductal carcinoma in situ"),
        ("Ductal carcinoma in-situ (DCIS)", "ductal carcinoma in situ"),
        ("Ischemic Stroke", "ischaemic stroke"),
        ("subdural hematomas", "subdural haematoma"),
        ("liver abscesses", "liver abscess"),
        ("inguinal hernias", "inguinal hernia"),
        ("renal artery stenoses", "renal artery stenosis"),
        ("horseshoe kidneys", "horseshoe kidney"),
        ("Fracture of the neck of femur", "femoral neck fracture"),
        ("GCT", None),
        ("NSCLC", "non-small cell lung cancer"),
        ("Colles'", "Colles fracture"),
        ("Crohn's Disease", "Crohn disease"),
        ("Adenocarcinoma of the Lung", "lung adenocarcinoma"),
        ("necrotizing fasciitis", "necrotising fasciitis"),
        ("herniated disk", "disc herniation"),
        ("Pleural_Thickening", "pleural thickening"),
        ("No Finding", "normal"),
        ("Mitral stenosis (MS)", None),
        ("no pneumothorax", None),
        ("Fracture (healed)", None),
        ("PAE", None),
        ("?", None),
    ],
)
def test_what_a_wording_stands_for(db, wording, name):
    assert getattr(recognise(wording), "name", None) == name


def test_an_abbreviation_of_two_diseases_stands_for_neither(db):
    term(Diagnosis, "Mitral stenosis (MS)")
    assert recognise("MS") is None


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("DCIS", "Ductal carcinoma in situ (DCIS)", Relation.SAME),
        ("GBM", "brain tumour", Relation.NARROWER),
        ("fracture", "Colles' fracture", Relation.BROADER),
        ("SAH", "subdural hematoma", Relation.SIBLING),
        ("diverticulitis", "diverticulosis", Relation.SIBLING),
        ("pituitary microadenoma", "pituitary macroadenoma", Relation.SIBLING),
        ("appendicitis", "pneumothorax", Relation.UNRELATED),
        ("normal pressure hydrocephalus", "normal", Relation.UNRELATED),
    ],
)
def test_relations(db, one, other, expected):
    assert relation(term(Diagnosis, one), term(Diagnosis, other)) == expected


def test_the_built_in_vocabulary_never_renames_a_case(db):
    names = ["Renal Cell Carcinoma", "RCC", "Phyllodes tumor", "Ischemic stroke", "GBM"]
    made = [make_case(diagnosis=name, type="MSK") for name in names]
    assert [(case.diagnosis.name, case.type.name) for case in made] == [(n, "MSK") for n in names]
    assert made[0].diagnosis.concept == made[1].diagnosis.concept
    assert term(Diagnosis, "renal cell carcinoma").name == "Renal Cell Carcinoma"
    assert term(ImageType, "Brain").name == term(ImageType, "Cerebral").name == "cerebral"


def test_a_site_that_had_terms_keeps_their_names_and_gains_their_meanings(db):
    Diagnosis.objects.all().delete()
    own = [Diagnosis.objects.create(name=name) for name in ("Normal", "GBM", "Rare thing")]
    built_in.install()
    normal, gbm, rare = (Diagnosis.objects.get(pk=one.pk) for one in own)
    assert (normal.name, normal.is_normal) == ("Normal", True)
    assert (gbm.name, gbm.same_as.name, gbm.parent.name) == ("GBM", "glioblastoma", "glioma")
    assert (rare.nature, rare.same_as) == ("", None)


def test_a_standard_term_that_a_site_had_outlasts_its_cases(db):
    Diagnosis.objects.all().delete()
    case = make_case(diagnosis="Meningioma")
    built_in.install()
    erasure.erase([case], by=None)
    assert (recognise("meningioma").name, recognise("meningioma").nature) == (
        "Meningioma",
        "benign tumour",
    )


def test_no_built_in_wording_has_two_meanings(db):
    meanings = defaultdict(set)
    for one in Diagnosis.objects.all():
        assert not one.radlex
        for wording in one.wordings.strip("|").split("|"):
            meanings[wording].add(one.name)
    assert Diagnosis.objects.count() == len(built_in.diagnoses()) > 400
    assert {wording: names for wording, names in meanings.items() if len(names) > 1} == {}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="latin-1", exclude_characters="µßÿ"), max_size=30))
def test_letter_case_and_spaces_never_matter(name):
    for form in (fold, loosen):
        assert form(f"  {name.upper()} ") == form(name)
        assert "|" not in form(name)


@pytest.mark.parametrize(
    ("tumour", "pathology", "diagnosis", "nature", "is_normal", "must_not_miss", "concerns_tumour"),
    [
        (None, "", None, "", False, False, False),
        (False, "", None, "no tumour", False, False, True),
        (False, "", "normal", "no tumour", True, False, False),
        (None, "", "normal pressure hydrocephalus", "no tumour", False, False, False),
        (False, "", "ischaemic stroke", "no tumour", False, True, False),
        (None, "", "glioblastoma", "malignant tumour", False, True, True),
        (True, "", "meningioma", "benign tumour", False, False, True),
        (True, "malignant", "meningioma", "malignant tumour", False, True, True),
        (True, "benign", "mastitis", "benign tumour", False, False, True),
        (True, "", "normal", "tumour", False, False, True),
    ],
)
def test_the_record_wins_over_the_term(
    db, tumour, pathology, diagnosis, nature, is_normal, must_not_miss, concerns_tumour
):
    labels = Labels(tumour, pathology, diagnosis and recognise(diagnosis))
    assert (labels.nature, labels.is_normal) == (nature, is_normal)
    assert (labels.must_not_miss, labels.concerns_tumour) == (must_not_miss, concerns_tumour)
