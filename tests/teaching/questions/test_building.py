import numpy as np
import pytest

from retrieval.archive import cases, images
from retrieval.demo.phantoms import draw
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import Frame
from retrieval.models import Case, Series
from teaching.questions import building
from tests.support.archive import index_all, make_case
from tests.support.study import (
    ONLY_DIAGNOSIS,
    SQUARE,
    STROKE,
    answer,
    correct,
    make_family,
    question_for,
)

pytestmark = pytest.mark.django_db
UNLABELLED = {"diagnosis": None, "tumour": None, "pathology": "", "outlines": []}


def test_wrong_options_are_the_diagnoses_of_the_nearest_cases():
    picture = draw("head", "smooth", 1, 96).pixels
    noise = np.random.default_rng(0)
    case = make_case(pixels=picture, diagnosis="truth")
    for name in ("alpha", "yankee", "zulu"):
        twin = (picture + noise.integers(0, 2, picture.shape) * (picture < 255)).astype(np.uint8)
        make_case(pixels=twin, diagnosis=name)
    for name in ("bravo", "charlie", "delta"):
        make_case(pixels=noise.integers(0, 255, (96, 96), np.uint8), diagnosis=name)
    index_all()

    question = building.build(case)

    assert question.options == ["alpha", "truth", "yankee", "zulu"]
    mimics = Case.objects.filter(images__in=question.mimics)
    assert {mimic.title for mimic in mimics} == {"alpha", "yankee", "zulu"}


def test_options_are_filled_with_siblings_but_never_with_a_kind_of_the_truth():
    make_family("growth", "blue growth", "red growth")
    make_family("red growth", "dark growth")
    options = building.build(make_case(diagnosis="red growth")).options
    assert options == ["blue growth", "normal", "red growth"]


def test_no_wrong_option_could_be_true_as_well():
    def abdominal(diagnosis, **more):
        return make_case(**ONLY_DIAGNOSIS, type="abdominal", diagnosis=diagnosis, **more)

    for name in ("Acute appendicitis", "Early appendicitis", "appendicitis", "ascites"):
        abdominal(name)
    for name in ("perforated appendicitis", "Sonography of a gangrenous appendicitis"):
        abdominal(name)
    abdominal("cholecystitis")
    make_case(diagnosis="meningioma")
    case = abdominal("Ruptured appendicitis", further=["ascites"], differential=["diverticulitis"])
    index_all()
    for _ in range(5):
        options = set(building.build(case).options)
        assert {"Ruptured appendicitis", "diverticulitis", "cholecystitis"} < options
        assert options & {"gallstones", "choledocholithiasis", "diverticulosis"}


def test_a_kind_of_the_truth_is_neither_a_mimic_nor_an_option():
    for name in (
        "lacunar infarct",
        "Cerebral infarct (left)",
        "Pontine infarct",
        "cerebral atrophy",
    ):
        make_case(**ONLY_DIAGNOSIS, diagnosis=name)
    other = make_case(**ONLY_DIAGNOSIS, diagnosis="moyamoya disease")
    case = make_case(**STROKE)
    index_all()
    question = building.build(case)
    assert question.mimics == [other.images.get().pk]
    assert question.options == ["ischaemic stroke", "moyamoya disease", "normal"]


def test_radiographs_are_asked_fracture_or_normal_and_where(student):
    bones = {"type": "musculoskeletal", "tumour": False, "pathology": ""}
    broken = make_case(**bones, diagnosis="fracture")
    whole = make_case(lesion="normal", **bones, diagnosis="normal")
    for case in (broken, whole):
        for user in (student, None):
            question = building.build(case, user=user)
            assert question.parts == ["lesion", "diagnosis"]
            assert question.options == ["fracture", "normal"]


def test_an_ankle_is_not_offered_the_fractures_of_the_skull():
    case = make_case(**ONLY_DIAGNOSIS, type="musculoskeletal", diagnosis="ankle fracture")
    assert building.build(case).options == ["ankle fracture", "normal"]


@pytest.mark.parametrize("tumour", [None, False])
def test_a_stroke_among_tumours_is_never_asked_its_nature(student, tumour):
    make_case(diagnosis=None)
    stroke = make_case(**STROKE | {"tumour": tumour})
    assert building.build(stroke, user=student).parts == ["diagnosis"]


@pytest.mark.parametrize(
    "labels", [{"diagnosis": None}, {"diagnosis": "normal pressure hydrocephalus"}]
)
def test_nothing_is_guessed_to_be_normal(labels):
    make_case()
    question = building.build(make_case(**ONLY_DIAGNOSIS | {"tumour": False} | labels))
    assert "lesion" not in question.parts
    assert question.outcomes.get("normal") != "right"


@pytest.mark.parametrize(
    ("labels", "parts"),
    [
        ({}, ["lesion", "diagnosis"]),
        ({"pathology": ""}, ["lesion", "diagnosis"]),
        ({"diagnosis": None, "outlines": []}, ["pathology"]),
        ({"diagnosis": None, "pathology": ""}, ["lesion", "tumour"]),
        (UNLABELLED | {"diagnosis": "pneumonia", "tumour": False}, ["diagnosis"]),
        (UNLABELLED | {"tumour": False, "findings": "Consolidation."}, ["tumour"]),
    ],
)
def test_only_what_is_recorded_is_asked(labels, parts):
    assert building.build(make_case(**labels)).parts == parts


def test_a_case_with_only_a_type_is_not_asked():
    with pytest.raises(Refusal, match="only its type"):
        building.build(make_case(**UNLABELLED))


def test_a_normal_case_is_asked_what_a_tumour_is(archive, student):
    question = question_for(make_case("head", "normal"))
    assert question.parts == building.build(archive[2]).parts
    assert sum(name.startswith("normal") for name in question.options) == 1

    given = {"lesion": "none", "diagnosis": question.diagnosis}
    assert answer(question, student, **given).score == 1


def test_the_parts_asked_in_practice_do_not_tell_benign_from_malignant(student):
    benign = [make_case(), make_case(diagnosis=None)]
    malignant = [make_case("head", "spiculated")]

    def shapes(among):
        return {tuple(building.build(case, user=student).parts) for case in among * 30}

    assert len(shapes(benign)) == 2
    assert shapes(malignant) == shapes(benign)
    assert all("diagnosis" in building.build(malignant[0]).parts for _ in range(10))


def test_a_normal_case_offers_no_diagnoses_where_tumours_have_none():
    make_case(diagnosis=None)
    question = building.build(make_case("head", "normal"))
    assert (question.parts, question.options) == (["lesion", "pathology"], [])


def test_no_option_comes_from_another_part_of_the_body():
    make_family("carcinoma", "bronchial carcinoma", "ductal carcinoma", "carcinoid")
    make_case("head", diagnosis="ductal carcinoma")
    make_case("head", diagnosis="meningioma")
    question = building.build(make_case("chest", diagnosis="bronchial carcinoma"))
    assert question.options == ["bronchial carcinoma", "carcinoid", "normal"]


def test_a_lone_normal_case_still_has_a_choice():
    assert len(building.build(make_case("head", "normal")).options) == 2


def test_a_correction_does_not_uncover_the_answer_that_is_marked():
    case = make_case(diagnosis="meningioma", history="Known meningioma.", age=61, sex="F")
    question = question_for(case)
    correct(case, diagnosis="glioma", age=None)
    question.refresh_from_db()
    assert (question.history, question.patient) == ("Known […].", "female")


@pytest.mark.parametrize(
    ("diagnosis", "history", "shown"),
    [
        ("meningioma", "Known Meningiomas; headache.", "Known […]; headache."),
        ("ischaemic stroke", "An ischemic\nstroke, a cerebral infarct.", "An […], a […]."),
        ("ischaemic stroke", "Ischaemic **stroke**", "[…] **[…]**"),
        ("ischaemic stroke", "Old _cerebral atrophy_.", "Old _[…]_."),
        ("multiple sclerosis", "Ms Doe has MS.", "Ms Doe has […]."),
        ("Ruptured appendicitis", "Query appendicitis.", "Query […]."),
        ("Crohn disease", "Crohn’s disease, for years.", "[…], for years."),
        ("normal", "Normal blood tests.", "Normal blood tests."),
    ],
)
def test_a_history_that_names_an_answer_is_blanked(diagnosis, history, shown):
    case = make_case(**STROKE | {"diagnosis": diagnosis, "history": history})
    assert building.build(case).history == shown


def test_an_outline_stands_for_the_slices_next_to_it(student):
    pixels = draw("head", "smooth", 1, 96).pixels
    stack = [images.stage(Frame(pixels), outlines=SQUARE * (n == 0)) for n in range(4)]
    series = Series()
    for number, image in enumerate(stack):
        image.series, image.frame = series, number
    case = cases.create(Case(tumour=True, state="published"), stack, by=None)
    found = [
        answer(question_for(case), student, at=(0.5, 0.5), image=image).lesion_found
        for image in case.images.all()
    ]
    assert found == [True, True, True, False]


def test_mimics_are_found_while_a_new_model_is_still_indexing(archive, tiny_model):
    assert len(building.build(archive[2]).mimics) == 2
