import pytest
from django.urls import reverse

from cbir_site.models import Role
from retrieval.archive import cases
from retrieval.archive.identity import remember
from retrieval.engine.imaging.identity import identity_words
from retrieval.engine.regions import box
from retrieval.models import Diagnosis, State
from tests.support.archive import make_case, make_user
from tests.support.curation import edit_url, fields_of, open_editor, send
from tests.support.viewing import make_stack


@pytest.fixture
def draft(client, teacher):
    client.force_login(teacher)
    return make_case(state=State.DRAFT, author=teacher)


def test_one_save_describes_the_case_and_its_images(client, teacher):
    case = make_stack(state=State.DRAFT, author=teacher)
    first = str(case.images.first().token)
    client.force_login(teacher)
    lesion = [box(0.25, 0.25, 0.5, 0.5)]
    marks = {"keys": [first], "outlines": {first: lesion}, "captions": {first: "Axial"}}
    send(client, case, type="cerebral", pathology="benign", diagnosis="Lipoma", age=95, **marks)
    assert (case.type.name, case.tumour, case.title, case.age) == ("cerebral", True, "Lipoma", 90)
    key = case.images.get(is_key=True)
    assert (str(key.token), key.outlines, key.caption) == (first, lesion, "Axial")
    assert case.revisions.first().author == teacher


@pytest.mark.parametrize(("sent", "stored"), [("", None), ("False", False), ("True", True)])
def test_unknown_is_a_third_value(client, draft, sent, stored):
    send(client, draft, tumour=sent, pathology="")
    assert draft.tumour is stored
    send(client, draft, history="Reopened and saved")
    assert draft.tumour is stored


def test_saving_an_untouched_form_adds_no_version(client, teacher):
    case = make_case(state=State.DRAFT, author=teacher, findings="Two\nlines")
    client.force_login(teacher)
    send(client, case, findings="Two\r\nlines")
    assert case.version == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"keys": []}, "at least one key image"),
        ({"tumour": "False", "pathology": "benign"}, "implies a tumour"),
        ({"outlines": {"any": [[[0, 0]]]}}, "corners"),
        ({"outlines": [1]}, "could not be read"),
        ({"keys": "[" * 5000}, "could not be read"),
        ({"age": "old"}, "whole number"),
        ({"version": 99}, "no such version"),
        ({"move": "publish", "checked": "on"}, "Only a curator"),
    ],
)
def test_a_refusal_stores_nothing_and_keeps_the_typing(client, draft, change, message):
    page = send(client, draft, findings="Typed with care", diagnosis="brand new", **change).text
    assert message in page
    assert "Typed with care" in page
    assert draft.version == 1
    assert not Diagnosis.objects.named("brand new")


@pytest.mark.parametrize("field", ["reference", "history", "discussion", "diagnosis", "captions"])
def test_the_patients_name_is_caught(client, draft, field):
    remember(draft, identity_words(["Quillfeather^Zed"], []))
    text = "seen in quillfeather"
    value = {str(draft.images.get().token): text} if field == "captions" else text
    assert "name or number" in send(client, draft, **{field: value}).text
    assert draft.version == 1


def test_a_rival_edit_is_shown_and_combined_never_overwritten(client, draft, curator):
    opened = open_editor(client, draft)
    with cases.editing(draft, by=curator):
        draft.history, draft.findings = "Their history", "Their findings"
    conflict = send(client, draft, opened, findings="My findings", credit="My credit")
    assert "<ins>Their findings</ins>" in conflict.text
    assert (draft.findings, draft.credit) == ("Their findings", "")

    send(client, draft, fields_of(conflict))
    assert [draft.history, draft.findings, draft.credit] == [
        "Their history", "My findings", "My credit",
    ]  # fmt: skip


def test_a_redaction_or_a_double_click_is_no_conflict(client, draft, teacher):
    opened = open_editor(client, draft)
    with cases.editing(draft, by=teacher, action="redacted"):
        pass
    for _ in range(2):
        assert send(client, draft, opened, findings="Once").status_code == 302
    assert (draft.findings, draft.version) == ("Once", 3)


def test_an_earlier_version_is_restored_as_a_new_one(client, draft):
    outlines = draft.images.get().outlines
    send(client, draft, diagnosis="glioma", outlines={}, move="submit")
    assert "<del>meningioma</del> <ins>glioma</ins>" in client.get(edit_url(draft)).text
    restore = reverse("curation:restore", args=[draft.token])
    stale = client.post(restore, {"number": 1, "version": 2}, follow=True)
    assert "Nothing was restored" in stale.text
    client.post(restore, {"number": 1, "version": 3})
    draft.refresh_from_db()
    assert (draft.title, draft.state, draft.version) == ("meningioma", State.IN_REVIEW, 4)
    assert draft.images.get().outlines == outlines


def test_comments_are_kept_as_text_and_checked_for_identity(client, draft):
    remember(draft, identity_words([], ["7731942"]))
    url = reverse("curation:comment", args=[draft.token])
    assert "&lt;b&gt;Proven?" in client.post(url, {"text": "<b>Proven?"}).text
    assert "name or number" in client.post(url, {"text": "See 7731942"}).text
    assert draft.comments.count() == 1


def test_similar_cases_and_duplicates_stand_beside_it(client, archive, teacher):
    twin = make_case("head", "smooth", seed=0, state=State.DRAFT, author=teacher)
    client.force_login(teacher)
    response = client.get(reverse("curation:similar", args=[twin.token]))
    assert response.context["hits"][0].case == archive[2]
    assert "The same image" in response.text


def test_only_its_author_and_curators_reach_a_draft(client, draft, student):
    opened = open_editor(client, draft)
    for user, status in [(make_user("colleague", Role.STAFF), 404), (student, 403)]:
        client.force_login(user)
        assert send(client, draft, opened, findings="Mine").status_code == status
        for name in ["edit", "similar", "erase"]:
            assert client.get(reverse(f"curation:{name}", args=[draft.token])).status_code == status


def test_an_author_cannot_change_a_published_case(client, draft, curator):
    with cases.editing(draft, by=curator):
        draft.state = State.PUBLISHED
    assert client.get(edit_url(draft)).url == draft.get_absolute_url()
    client.force_login(curator)
    opened = open_editor(client, draft)
    client.force_login(draft.author)
    assert "Only a curator" in send(client, draft, opened, findings="Late").text
    assert draft.findings != "Late"
