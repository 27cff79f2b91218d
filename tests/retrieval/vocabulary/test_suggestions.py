import pytest
from django.urls import reverse

from tests.support.archive import make_case


def suggested(client, user, text):
    client.force_login(user)
    found = client.post(reverse("vocabulary:suggestions"), {"text": text}).json()
    return [(each["name"], each["matched"]) for each in found]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("pneumoth", ("pneumothorax", "")),
        ("pe", ("pulmonary embolism", "PE")),
        ("dcis", ("ductal carcinoma in situ", "DCIS")),
        ("subd haem", ("subdural haematoma", "")),
        ("pneumothroax", ("pneumothorax", "")),
        ("large left tension pneumothorax", ("tension pneumothorax", "")),
    ],
)
def test_the_likeliest_term_comes_first(client, student, text, first):
    assert suggested(client, student, text)[0] == first


@pytest.mark.parametrize("text", ["", "  ", "%_|", "zzzzqqqq"])
def test_nothing_is_offered_for_nothing(client, student, text):
    assert suggested(client, student, text) == []


def test_a_drafts_term_is_hidden_but_a_withheld_cases_is_not(client, student, teacher, withheld):
    make_case(diagnosis="Zorble draft", state="draft", author=teacher)
    withheld.append(make_case(further=["Zorble set"]).pk)
    for text in ("zorble", "zorbel set"):
        assert suggested(client, student, text) == [("Zorble set", "")]
    assert len(suggested(client, teacher, "zorble")) == 2
