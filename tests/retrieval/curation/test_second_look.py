import pytest
from django.urls import reverse

from retrieval.archive import cases
from retrieval.curation import second_look
from retrieval.index.columns import PATHOLOGIES
from retrieval.learning import fits, training
from tests.support.archive import index_all, make_case

PAGE = reverse("curation:second_look")
BENIGN, MALIGNANT = map(PATHOLOGIES.index, ["benign", "malignant"])


@pytest.fixture
def judged(tiny_model, monkeypatch):
    """Judge with given probabilities that cases are benign."""

    def judge(odds):
        given = {case.pk: {"pathology": {BENIGN: p, MALIGNANT: 1 - p}} for case, p in odds.items()}
        monkeypatch.setattr(fits, "held_out", lambda: given)
        index_all()
        return second_look.queue()

    return judge


def test_a_label_confirmed_in_release_0_1_0_still_stands(db, judged):
    odd, *_ = [make_case(pathology=each) for each in ("benign", "malignant", "malignant")]
    assert len(judged({odd: 0.1})) == 1
    odd.confirmed_labels.create(field="pathology", label=0)
    assert judged({odd: 0.1}) == []


def test_the_model_and_other_patients_of_the_type_must_contradict_a_label(db, judged):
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
