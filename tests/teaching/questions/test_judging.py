import random

import pytest

from retrieval.archive.vocabulary import built_in
from teaching.questions import history, own_words, wording
from teaching.questions.judging import Judge
from tests.support.archive import make_case
from tests.support.study import ONLY_DIAGNOSIS, STROKE, question_for

pytestmark = pytest.mark.django_db


def outcomes(answers, **labels):
    judge = Judge.of(question_for(make_case(**ONLY_DIAGNOSIS | labels)))
    return {answer: judge.outcome(answer) for answer in answers}


def test_answers_to_a_stroke():
    expected = {
        "Ischemic Stroke": "right",
        "cerebral infarction": "right",
        "acute left MCA infarct": "right",
        "ischaemic stroke; cerebral atrophy": "right",
        "ischaemic stroke without haemorrhage": "right",
        "oedema without ischaemic stroke": "wrong",
        "CVA": "near",
        "cerebral atrophy": "further",
        "normal": "critical",
        "multiple sclerosis": "critical",
        "subdural hematoma": "wrong",
        "glioblastoma": "wrong",
        "not an ischaemic stroke": "wrong",
        "brain abscess or ischaemic stroke": "wrong",
        "a puzzle": "wrong",
        "": "wrong",
    }
    assert outcomes(expected, **STROKE) == expected


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        ("Ductal carcinoma in situ (DCIS)", {"DCIS": "right", "breast cancer": "near"}),
        ("glioma", {"GBM": "right", "brain tumor": "near", "meningioma": "wrong"}),
        ("glioblastoma", {"oligodendroglioma": "near", "meningioma": "dangerous"}),
        ("glioblastoma", {"malignant meningioma": "wrong", "NAD": "dangerous"}),
        ("fracture", {"broken bone": "right", "fracture of the fibula": "right"}),
        ("fracture", {"no fracture": "wrong", "normal": "wrong"}),
        ("scaphoid fracture", {"fracture": "near", "Colles fracture": "critical"}),
        ("Early appendicitis", {"appendicitis": "right", "normal": "critical"}),
        ("Gangrenous appendicitis", {"appendicitis": "near", "gangrenous appendicitis": "right"}),
        ("Left pneumothorax", {"pneumothorax": "right", "right pneumothorax": "near"}),
        ("normal brain", {"normal": "right", "normal pressure hydrocephalus": "wrong"}),
        ("Left pneumothorax", {"Rt pneumothorax": "near", "L pneumothorax": "right"}),
        ("Effusion", {"pleural effusion": "right", "pneumonia or effusion": "wrong"}),
        ("Effusion", {"no pleural effusion": "wrong"}),
        ("brain metastasis", {"metastases": "near", "liver metastasis": "wrong"}),
        ("Hodgkin lymphoma", {"non-Hodgkin lymphoma": "near"}),
        ("invasive ductal carcinoma", {"invasive lobular carcinoma": "near"}),
        ("invasive ductal carcinoma", {"left invasive carcinoma of no special type": "right"}),
        ("Type A aortic dissection", {"type B aortic dissection": "near"}),
        ("Small cell carcinoma", {"renal cell carcinoma": "wrong"}),
        ("pneumonia", {"usual interstitial pneumonia": "wrong"}),
        ("Pneumonia mimicking lung cancer", {"pneumonia": "right", "lung cancer": "wrong"}),
        ("meningioma", {"malignant meningioma": "near", "benign meningioma": "right"}),
        ("glioblastoma", {"a benign tumour": "dangerous", "not benign": "wrong"}),
        ("glioblastoma", {"glioblastoma and a benign cyst": "right"}),
        ("Fracture of the tibia", {"fractured left tibia": "right", "skull fracture": "near"}),
        ("distal radius fracture", {"fracture of the left distal radius": "right"}),
        ("Blue-rubber naevus", {"blue rubber nevus": "right", "normal": "wrong"}),
    ],
)
def test_answers_to_other_truths(truth, expected):
    assert outcomes(expected, diagnosis=truth) == expected


def test_a_denial_reaches_only_what_it_denies():
    affirming = [
        "pneumothorax, no tension",
        "pneumothorax with no effusion",
        "non-tension pneumothorax",
        "No rib fracture. Pneumothorax.",
        "no rib fracture, left pneumothorax",
        "pneumonia excluded, pneumothorax",
        "pneumothorax with pneumonia ruled out",
        "not pneumonia but pneumothorax",
    ]
    denying = [
        "pneumothorax ruled out",
        "pneumothorax not seen",
        "pneumothorax unlikely",
        "negative for pneumothorax",
        "nil pneumothorax",
        "it isn’t a pneumothorax",
        "no effusion, pneumothorax or fracture",
        "bulla rather than pneumothorax",
    ]
    expected = dict.fromkeys(affirming, "right") | dict.fromkeys(denying, "wrong")
    assert outcomes(expected, diagnosis="pneumothorax") == expected


def test_ways_of_saying_normal():
    normal = ["normal wrist", "looks normal", "no fracture", "nothing abnormal", "normal, no mass"]
    others = ["not normal", "abnormal", "no clue", "normal lungs with a rib fracture"]
    expected = dict.fromkeys(normal, "right") | dict.fromkeys(others, "wrong")
    assert outcomes(expected, diagnosis="normal") == expected


def test_the_terms_offered_for_unknown_words(student):
    assert own_words.nearest("no fracture", student) == ["normal"]
    assert own_words.nearest("+", student) == []


def test_a_further_diagnosis_can_be_the_one_that_must_not_be_missed():
    expected = {"rib fracture": "right", "pneumothorax": "further", "normal": "critical"}
    assert outcomes(expected, diagnosis="rib fracture", further=["pneumothorax"]) == expected


def test_what_the_case_records_wins_over_its_term():
    labels = {"diagnosis": "meningioma", "tumour": True, "pathology": "malignant"}
    expected = {"meningioma": "right", "pituitary adenoma": "dangerous"}
    assert outcomes(expected, **labels) == expected


@pytest.mark.parametrize(
    ("typed", "is_known"),
    [
        ("probable large left pleural effusion", True),
        ("massive pe", True),
        ("stroke (ischaemic)", True),
        ("appendicitis, not perforated", True),
        ("pneumonia and pleural effusion", False),
        ("no fracture", False),
        ("normal variant", False),
        ("left", False),
        ("?!", False),
    ],
)
def test_which_words_are_known(typed, is_known):
    assert wording.interpret(typed).is_known == is_known


def test_any_name_of_a_diagnosis_is_right_and_is_blanked():
    for entry in random.Random(0).sample(built_in.diagnoses(), 40):
        names = [entry["name"], *filter(None, entry["aliases"])]
        judge = Judge(entry["name"], [], entry["nature"], entry["must_not_miss"])
        for name in names:
            assert judge.outcome(name.upper()) == "right" or not wording.interpret(name).is_known
            assert not any(map(str.isalnum, history.blanked(name, names))), name
