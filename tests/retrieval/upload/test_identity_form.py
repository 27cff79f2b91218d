import pytest
from django import forms
from django.http import QueryDict
from django.template.loader import render_to_string

from retrieval.archive import identity
from retrieval.engine.imaging.identity import identity_words
from retrieval.intake.forms import IdentityCheckedForm
from retrieval.models.uploads import Origin
from tests.support.archive import make_case

RAY_BAKER = identity_words(["Baker^Ray"], ["AB-0012345"])


@pytest.fixture
def case(db):
    case = make_case()
    identity.remember(case, RAY_BAKER)
    return case


def filled(case, query):
    class Notes(IdentityCheckedForm):
        history = forms.CharField()

        def clean(self):
            self.check_identity(case, {"history": self.cleaned_data.get("history")})

    return Notes(QueryDict(query))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A Baker's cyst on X-ray", ["Baker", "ray"]),
        ("Straße: RAY  BÄKER, ab 0012345", ["RAY BÄKER", "ab 0012345"]),
        ("A bakery", []),
    ],
)
def test_the_words_are_quoted_as_typed(case, text, words):
    assert identity.repeated_words(case, text) == words


def test_a_confirmed_word_is_not_asked_about_again(case):
    form = filled(case, "history=Baker's cyst on X-ray&not_identity=Baker")
    assert "“ray” may be" in form.errors["history"][0]
    assert 'value="ray"' in render_to_string("intake/not_identity.html", {"form": form})
    assert filled(case, "history=Baker's cyst on X-ray&not_identity=ray").is_valid()

    identity.remember(case, RAY_BAKER)  # as a follow-up study does
    assert filled(case, "history=X-ray: a ruptured Baker cyst").is_valid()
    assert "baker" not in str(Origin.objects.values()).lower()


def test_the_name_is_still_caught_after_a_title_or_in_full(case):
    identity.clear(case, ["Baker", "ray"])
    assert identity.repeated_words(case, "Mr Baker. Ray Baker") == ["Mr Baker. Ray Baker"]


def test_only_words_of_the_text_can_be_confirmed(case):
    assert filled(case, "history=Knee pain&not_identity=Baker").is_valid()
    assert identity.repeated_words(case, "Baker") == ["Baker"]
