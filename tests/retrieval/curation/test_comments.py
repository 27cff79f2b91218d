import pytest
from django.urls import reverse

from retrieval.archive.identity import remember
from retrieval.engine.imaging.identity import identity_words
from retrieval.models import AuditEntry, State
from tests.support.archive import make_case
from tests.support.curation import edit_url, send


@pytest.fixture
def case(client, teacher, curator):
    client.force_login(curator)
    return make_case(state=State.IN_REVIEW, author=teacher)


def test_comments_are_kept_as_text_and_checked_for_identity(client, case):
    remember(case, identity_words(["Ray^Zed"], ["7731942"]))
    url = reverse("curation:comment", args=[case.token])
    assert "&lt;b&gt;Proven?" in client.post(url, {"comment": "<b>Proven?"}).text
    assert "“7731942” may be" in client.post(url, {"comment": "See 7731942"}).text
    assert 'value="ray"' in client.post(url, {"comment": "Add the X-ray"}).text
    client.post(url, {"comment": "Add the X-ray", "not_identity": "ray"})
    assert [each.text for each in case.comments.all()] == ["<b>Proven?", "Add the X-ray"]


@pytest.mark.parametrize(
    "button",
    [{}, {"move": "return"}, {"move": "publish"}, {"action": "restore:1"}, {"then": "/curate/"}],
)
def test_every_button_saves_a_typed_comment(client, case, button):
    send(client, case, comment="Is it proven?", checked="on", **button)
    assert case.comments.get().text == "Is it proven?"


def test_an_author_reads_why_a_case_came_back_until_it_moves_on(client, case, teacher):
    assert "Tell the author why" in send(client, case, move="return").text
    assert case.state == State.IN_REVIEW
    send(client, case, move="return", comment="Mark the lesion")
    client.force_login(teacher)
    assert "Why it was sent back" in client.get(edit_url(case)).text
    send(client, case, move="submit")
    send(client, case, move="return")
    assert (case.state, case.reason) == (State.DRAFT, None)


def test_an_author_reads_why_a_case_was_withdrawn(client, case, teacher):
    send(client, case, move="publish", checked="on")
    send(client, case, move="withdraw", comment="Histology disagreed")
    client.force_login(teacher)
    for url in [reverse("curation:home"), case.get_absolute_url()]:
        assert "Histology disagreed" in client.get(url).text, url


def test_a_comment_is_deleted_by_its_writer_or_a_curator(client, case, teacher, curator):
    theirs, own = (case.comments.create(author=who, text="Hm") for who in (curator, teacher))
    url = reverse("curation:delete_comment", args=[case.token])
    client.force_login(teacher)
    for comment in (theirs, own):
        client.post(url, {"id": comment.pk})
    assert list(case.comments.all()) == [theirs]
    client.force_login(curator)
    client.post(url, {"id": theirs.pk})
    assert not case.comments.exists()
    assert AuditEntry.objects.filter(action="deleted a comment").count() == 2
