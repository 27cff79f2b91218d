import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse

from retrieval.models.tokens import ApiToken
from tests.support.archive import PASSWORD

PAGE, TYPED = "/accounts/tokens/", "words about a patient"


@pytest.fixture
def tab(browser, student):
    return browser(student)


@pytest.mark.parametrize("end", ["expired", "cookies cleared", "another user signed in"])
def test_a_form_is_kept_for_its_writer(tab, student, teacher, end):
    form = tab.form(PAGE)
    Session.objects.all().delete()
    if end == "cookies cleared":
        tab.cookies.clear()
    elif end != "expired":
        tab.sign_in(teacher)
    asked = tab.send(form, name=TYPED)
    assert "no-store" in asked["Cache-Control"]
    assert TYPED not in asked.text
    asked = tab.send(tab.form(asked), username="student", password="mistyped")
    offered = tab.send(tab.form(asked), username="student", password=PASSWORD)
    assert TYPED in offered.text
    assert not ApiToken.objects.exists()
    assert tab.send(tab.form(offered)).wsgi_request.path == PAGE
    assert student.api_tokens.get().name == TYPED


def test_whoever_else_signs_in_gets_nothing(tab, teacher):
    form = tab.form(PAGE)
    Session.objects.all().delete()
    asked = tab.send(form, name=TYPED)
    answer = tab.send(tab.form(asked), username="teacher", password=PASSWORD)
    assert answer["Location"] == "/"
    assert not ApiToken.objects.exists()


def test_a_form_outlives_signing_in_again_in_another_tab(tab, student):
    form = tab.form(PAGE)
    Session.objects.all().delete()
    tab.sign_in(student)
    tab.send(tab.form(tab.send(form, name=TYPED)))
    assert student.api_tokens.get().name == TYPED


def test_a_password_is_never_kept(tab):
    form = tab.form(reverse("password_change"))
    Session.objects.all().delete()
    answer = tab.send(form, old_password=PASSWORD)
    assert answer["Location"] == "/accounts/sign-in/?next=/accounts/password/"


def test_a_script_is_told_and_can_sign_in_without_leaving(tab):
    form = tab.form(PAGE)
    Session.objects.all().delete()
    answer = tab.send(form, {"HX-Request": "true"}, name=TYPED)
    assert answer["X-Session-Ended"]
    assert answer["HX-Redirect"] == f"/accounts/sign-in/?next={PAGE}"
    session = tab.send((reverse("session"), *form[1:]), username="student", password=PASSWORD)
    assert session.json()["user"] == form[1]["page_user"]


@pytest.mark.parametrize("referrer", ["https://elsewhere.example/", "http://testserver//x.example"])
def test_the_way_back_stays_on_the_site(client, db, referrer):
    answer = client.post(PAGE, headers={"Referer": referrer})
    assert answer["Location"] == "/accounts/sign-in/?next=/"
