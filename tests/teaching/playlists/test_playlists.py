import pytest
from django.urls import reverse

from cbir_site.models import Role
from retrieval.archive.erasure import erase
from retrieval.demo.archive import demo_load, demo_remove
from retrieval.models import Case, State
from teaching.models.playlists import Playlist
from teaching.playlists import editing
from tests.support.archive import make_case, make_user
from tests.support.classes import in_hours, page_of
from tests.support.study import correct


@pytest.fixture
def three(db):
    return [make_case("head", lesion) for lesion in ("smooth", "normal", "spiculated")]


@pytest.fixture
def playlist(client, teacher, three):
    client.force_login(teacher)
    return editing.create("Heads", owner=teacher, cases=three)


def url(name, playlist):
    return reverse(f"playlists:{name}", args=[playlist.token])


def collect(client, case):
    return client.post(reverse("playlists:collect"), {"case": case.token})


def test_collecting_starts_a_playlist_and_lists_a_case_once(client, teacher, three):
    client.force_login(teacher)
    for case in (three[2], three[0], three[2]):
        collect(client, case)
    assert editing.cases_of(teacher.playlists.get(), teacher) == [three[2], three[0]]


def test_cases_go_to_the_playlist_last_chosen(client, teacher, playlist):
    first, second = make_case(), make_case()
    headers = {"HX-Request": "true", "HX-Prompt": "Second"}
    client.post(reverse("playlists:start_collecting"), headers=headers)
    collect(client, first)
    client.post(url("choose", playlist))
    collect(client, second)
    assert editing.cases_of(teacher.playlists.get(title="Second"), teacher) == [first]
    assert editing.cases_of(playlist, teacher)[3:] == [second]


def test_a_colleagues_draft_cannot_be_collected(client, playlist, curator):
    assert collect(client, make_case(state=State.DRAFT, author=curator)).status_code == 404


def test_a_full_playlist_says_so(client, playlist, monkeypatch):
    monkeypatch.setattr(editing, "MOST_CASES", 3)
    response = collect(client, make_case())
    assert (response.status_code, playlist.entries.count()) == (400, 3)


def test_moving_and_removing(client, teacher, playlist, three):
    client.post(url("move", playlist), {"case": three[0].token, "beside": three[1].token})
    client.post(url("remove", playlist), {"case": three[2].token})
    assert editing.cases_of(playlist, teacher) == [three[1], three[0]]


def test_a_slide_holds_no_answer_until_asked(client, playlist, three):
    correct(three[2], history="Known glioblastoma.")
    hidden = client.get(url("present", playlist), {"n": 3}).text.lower()
    for secret in ("glioblastoma", "malignant", three[2].findings.lower(), "points&quot;:[["):
        assert secret not in hidden
        assert secret in client.get(url("present", playlist), {"n": 3, "answer": ""}).text.lower()


def test_withdrawn_and_erased_cases_are_passed_over(client, teacher, playlist, three):
    correct(three[0], state=State.WITHDRAWN)
    erase([three[1]], by=None)
    assert client.get(url("present", playlist), {"n": "9"}).context["case"] == three[2]
    assert "1 case is left out" in page_of(client, teacher, playlist.get_absolute_url())


@pytest.mark.parametrize("name", ["choose", "rename", "copy", "delete", "move", "remove"])
def test_a_playlist_is_its_owners_alone(client, playlist, student, name):
    for user, status in [(student, 403), (make_user("colleague", Role.STAFF), 404)]:
        client.force_login(user)
        assert client.post(url(name, playlist)).status_code == status
        assert client.get(url("present", playlist)).status_code == status


def test_the_demo_brings_a_playlist_and_takes_it_away(client, teacher):
    demo_load(each=1, size=64)
    demo_load(each=2, size=64)
    demo = Playlist.objects.visible_to(teacher).get()
    assert (
        len({case.diagnosis for case in editing.cases_of(demo, teacher)})
        == demo.entries.count()
        == Case.objects.count() // 2
    )
    client.force_login(teacher)
    assert client.post(url("delete", demo)).status_code == 404
    client.post(url("copy", demo))
    assert teacher.playlists.get().entries.count() == demo.entries.count()
    make_case()  # a real case displaces the demo
    assert demo not in Playlist.objects.visible_to(teacher)
    demo_remove(by=None)
    assert not Playlist.objects.filter(owner=None).exists()


def test_the_search_page_names_a_playlist_only_while_it_is_collected(client, teacher, archive):
    def is_hidden():
        return 'id="collecting" class="menu" hidden' in page_of(client, teacher, "/?type=cerebral")

    assert is_hidden()
    client.post(reverse("playlists:collect"), {"case": archive[0].token})
    assert not is_hidden()
    teacher.playlists.update(touched_at=in_hours(-2))
    assert is_hidden()
