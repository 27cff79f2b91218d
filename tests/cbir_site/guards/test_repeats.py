from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.urls import reverse

from cbir_site.models import LastAnswer
from retrieval.models import Case
from teaching.models.playlists import Playlist
from tests.support.archive import PASSWORD, make_case


def playlist_form(tab):
    return tab.form(reverse("playlists:home"), f"[action='{reverse('playlists:create')}']")


def titles():
    return list(Playlist.objects.order_by("pk").values_list("title", flat=True))


def test_a_repeat_gets_the_first_answer(browser, teacher):
    tab = browser(teacher)
    form = playlist_form(tab)
    first, second = tab.send(form, title="Stroke"), tab.send(form, title="Stroke")
    assert titles() == ["Stroke"]
    assert (second.status_code, second["Location"]) == (302, first["Location"])


@pytest.mark.django_db(transaction=True)
def test_requests_that_race_are_done_once(browser, teacher):
    tab = browser(teacher)
    form = playlist_form(tab)

    def send(twin):
        try:
            return twin.send(form, title="Stroke")["Location"]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(send, [tab.twin() for _ in range(4)]))) == 1
    assert titles() == ["Stroke"]


def test_a_form_can_be_sent_again_on_purpose(browser, teacher):
    tab = browser(teacher)
    form = playlist_form(tab)
    for title in "ABA":
        tab.send(form, title=title)
    tab.send(form, {"Idempotency-Key": "next"}, title="A")
    tab.send(playlist_form(tab), title="A")
    assert titles() == list("ABAAA")


@pytest.mark.parametrize("has_new_cookies", [False, True])
def test_a_repeat_of_what_signs_in_is_signed_in_too(browser, student, has_new_cookies):
    tab = browser()
    form, again = tab.form(reverse("login")), tab if has_new_cookies else tab.twin()
    for each in (tab, again):
        assert each.send(form, username="student", password=PASSWORD).status_code == 302
    assert again.cookies["sessionid"].value == tab.cookies["sessionid"].value
    assert again.cookies["sessionid"]["httponly"]
    assert again.get(reverse("tokens:home")).status_code == 200


def test_a_repeat_of_an_erasure_is_not_a_missing_page(browser, curator):
    tab = browser(curator)
    form = tab.form(reverse("curation:erase", args=[make_case().token]))
    assert [tab.send(form, part="all", understood="on").status_code for _ in range(2)] == [302, 302]
    assert not Case.objects.exists()


def test_an_answer_is_unreadable_where_it_waits_and_goes_to_nobody_else(browser, student, teacher):
    tab = browser(student)
    form = tab.form(reverse("tokens:home"))
    secret = tab.send(form, name="notebook").context["secret"]
    assert secret in tab.send(form, name="notebook").text
    assert secret not in str(list(LastAnswer.objects.values()))
    for other in (browser(), browser(teacher)):
        assert secret not in other.send(form, name="notebook").text


def test_signing_out_ends_what_a_repeat_could_get(browser, student):
    tab = browser()
    form = tab.form(reverse("login"))
    tab.send(form, username="student", password=PASSWORD)
    tab.send(tab.form(reverse("tokens:home"), ".account form"))
    tab.send(form, username="student", password=PASSWORD)
    assert tab.get(reverse("tokens:home")).status_code == 302


def test_every_wrong_password_counts(browser, student):
    tab = browser()
    form = tab.form(reverse("login"))
    tries = [tab.send(form, username="student", password="wrong").status_code for _ in range(5)]
    assert tries == [200] * 4 + [429]
