import numpy as np
import pytest

from retrieval.archive import cases, images, vocabulary
from retrieval.demo.phantoms import draw
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import Frame
from retrieval.models import Case, Diagnosis, Series
from teaching.questions import building
from tests.support.archive import index_all, make_case
from tests.support.study import SQUARE, answer, correct, make_family, question_for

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


def test_options_are_filled_from_the_vocabulary_but_never_with_a_kind_of_the_truth():
    make_family("carcinoma", "ductal carcinoma")
    for name in ("cyst", "abscess"):
        vocabulary.term(Diagnosis, name)
    options = building.build(make_case(diagnosis="carcinoma")).options
    assert options == ["abscess", "carcinoma", "cyst", "normal"]


@pytest.mark.parametrize(
    ("labels", "parts"),
    [
        ({}, ["lesion", "pathology", "diagnosis"]),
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


@pytest.mark.parametrize("labels", [{}, {"diagnosis": None, "findings": ""}])
def test_a_normal_case_is_asked_what_a_tumour_is(archive, student, labels):
    question = question_for(make_case("head", "normal", **labels))
    assert question.parts == building.build(archive[2]).parts
    assert sum(name.startswith("normal") for name in question.options) == 1

    given = {"lesion": "none", "nature": "no tumour", "diagnosis": question.diagnosis}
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


def test_a_history_that_names_the_answer_is_blanked():
    case = make_case(diagnosis="meningioma", history="Known Meningiomas; headache.")
    assert building.build(case).history == "Known […]; headache."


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
