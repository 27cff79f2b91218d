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


def test_a_term_that_came_with_a_case_is_as_hidden_as_the_case(client, student, teacher, withheld):
    make_case(diagnosis="Zorble draft", state="draft", author=teacher)
    withheld.append(make_case(diagnosis="Zorble set").pk)
    make_case(further=["Zorble open"])
    for text in ("zorble", "zorbel open"):
        assert suggested(client, student, text) == [("Zorble open", "")]
    assert len(suggested(client, teacher, "zorble")) == 3
