"""Answering questions and submitting images, as a student would."""

import json

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from retrieval.archive import cases, images, vocabulary
from retrieval.demo.phantoms import draw
from retrieval.engine.imaging import Frame
from retrieval.models import Diagnosis
from teaching.models.attempts import DONT_KNOW
from teaching.questions import answers, building
from teaching.questions.forms import AnswerForm

SQUARE = [[[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6]]]
ONLY_DIAGNOSIS = {"tumour": None, "pathology": "", "outlines": [], "findings": ""}
STROKE = ONLY_DIAGNOSIS | {"diagnosis": "ischaemic stroke", "further": ["cerebral atrophy"]}
COMMITMENT = {
    "lesion": "marked",
    "mark": json.dumps(SQUARE),
    "type": "cerebral",
    "tumour": "yes",
    "pathology": "benign",
    "diagnosis": "meningioma",
    "confidence": "75",
    "reasoning": "Smooth and round.",
}


def question_for(case):
    question = building.build(case)
    question.save()
    return question


def answer_data(question, *, at=None, image=None, **fields):
    """Say "don't know" to all but the fields given. `at` is where to click."""
    data = dict.fromkeys(["lesion", "nature", "diagnosis"], DONT_KNOW) | {"confidence": "75"}
    if at:
        token = str((image or question.case.images.first()).token)
        data |= {"lesion": "marked", "click": json.dumps({"x": at[0], "y": at[1], "image": token})}
    return data | fields


def answer(question, student, **fields):
    form = AnswerForm(question, answer_data(question, **fields), student=student)
    assert form.is_valid(), form.errors
    return answers.record(form, student=student, is_practice=True)[0]


def correct(case, **fields):
    with cases.editing(case, by=None):
        for name, value in fields.items():
            setattr(case, name, vocabulary.term(Diagnosis, value) if name == "diagnosis" else value)


def make_family(parent, *children):
    family = vocabulary.term(Diagnosis, parent)
    Diagnosis.objects.filter(pk=family.pk, source="case").update(source="curator")
    for name in children:
        child = vocabulary.term(Diagnosis, name)
        child.parent = family
        child.save()


def upload(owner, region="head", lesion="smooth", seed=500):
    return images.add_private(Frame(draw(region, lesion, seed, 96).pixels), owner=owner)


def address(name, image):
    return reverse(f"submissions:{name}", args=[image.token])


def submit(client, student, image=None, **changes):
    """Sign in and commit to an answer. Returns the image."""
    image = image or upload(student)
    client.force_login(student)
    assert client.post(address("commit", image), COMMITMENT | changes).status_code == 302
    return image


def count_queries(client, path):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code in (200, 302)
    return len(queries)
