import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbir_site.unstorable import problem_with
from tests.support.api import bearer

PAGE = "/accounts/tokens/"
PIECES = st.sampled_from(["a", "\\", "u0000", "ud83d", '"', "😀", "é", "\0", "\ud83d"])


@settings(derandomize=True, max_examples=300)
@given(st.lists(PIECES).map("".join))
def test_text_is_judged_alike_plain_and_inside_json(text):
    is_bad = "\0" in text or "\ud83d" in text
    assert bool(problem_with(f"Not JSON: {text}")) == is_bad
    assert bool(problem_with(json.dumps({"caption": [text]}))) == is_bad


@pytest.mark.parametrize(
    ("typed", "named", "saved"),
    [("a\0 b", "null character", "a b"), (r'["a \ud83d"]', "half of a character", '["a "]')],
)
def test_a_form_can_be_saved_without_the_character(browser, student, typed, named, saved):
    tab = browser(student)
    refusal = tab.send(tab.form(PAGE), name=typed)
    assert (refusal.status_code, named in refusal.text) == (400, True)
    tab.send(tab.form(refusal))
    assert student.api_tokens.get().name == saved


def test_scripts_and_addresses_get_the_reason(client, student):
    client.force_login(student)
    answers = [
        client.post(PAGE, {"name": "\0"}, headers={"HX-Request": "true"}),
        client.post(PAGE, headers={"HX-Prompt": "%00"}),
        client.get("/?where=%00"),
        client.get("/api/cases?where=%00", headers=bearer(student)),
    ]
    assert [each.status_code for each in answers] == [400, 400, 400, 422]
    assert all("null character" in each.text for each in answers)
