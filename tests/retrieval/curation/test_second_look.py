import numpy as np
import pytest
from django.urls import reverse

from retrieval import index
from retrieval.archive import cases
from retrieval.curation import second_look
from retrieval.index.matrices import Vectors
from retrieval.learning import training
from tests.support.archive import index_all, make_case

PAGE = reverse("curation:second_look")
BENIGN, MALIGNANT = 0, 1


def judged(odds_of_benign):
    """Judge with given probabilities, among cases that all look the same."""
    catalogue = index.current()
    count = len(catalogue.images.id)
    vectors = Vectors(np.zeros((count, 384), np.int8), np.ones(count, bool))
    held_out = {
        case.pk: {"pathology": {BENIGN: p, MALIGNANT: 1 - p}} for case, p in odds_of_benign.items()
    }
    return second_look.judge(catalogue, vectors, held_out)


@pytest.mark.django_db
def test_the_model_and_other_patients_of_the_type_must_contradict_a_label():
    odd, same_patient = (make_case(pathology="benign", patient="one") for _ in range(2))
    usual, *_ = [make_case(pathology="malignant") for _ in range(3)]
    make_case("chest", pathology="benign")
    first, second = judged({odd: 0.3, same_patient: 0.1})
    assert (first.case_id, second.case_id) == (same_patient.pk, odd.pk)
    assert (first.rival_name, first.agreeing, first.neighbours) == ("malignant", 0, 3)
    assert judged({odd: 0.6}) == []

    with cases.editing(same_patient, by=None):
        same_patient.pathology = "malignant"
    assert judged({usual: 0.6}) == []  # three of its four neighbours outweigh the model


def test_a_wrong_label_heads_the_queue_until_a_curator_stands_by_it(tiny_model, client, curator):
    for region in ["head", "breast"] * 12:
        make_case(region, "normal")
    wrong = make_case("head", "normal", type="mammogram", diagnosis=None)
    index_all()
    training.refit()
    client.force_login(curator)
    case, doubt = client.get(PAGE).context["doubts"][0]
    assert (case, doubt.label_name, doubt.rival_name) == (wrong, "mammogram", "cerebral")

    fields = {"field": doubt.field, "label": doubt.label}
    page = client.post(reverse("curation:confirm", args=[case.token]), fields, follow=True)
    assert wrong not in [case for case, _ in page.context["doubts"]]


def test_without_a_model_the_page_says_so_and_still_shows_gaps(client, curator):
    make_case(outlines=[])
    client.force_login(curator)
    page = client.get(PAGE).text
    assert "has not been fitted" in page
    assert "Tumour not outlined" in page
