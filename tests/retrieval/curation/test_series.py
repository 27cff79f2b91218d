import numpy as np
import pytest
from django.urls import reverse

from retrieval.archive import cases, images
from retrieval.archive.identity import remember, repeated_words
from retrieval.engine.imaging import Frame
from retrieval.engine.imaging.identity import identity_words
from retrieval.models import Case, Finding, Series, State
from tests.support.archive import make_case
from tests.support.curation import send


@pytest.fixture
def draft(client, teacher):
    """Series "abcd" and "ef", whose images are captioned so. The key images are b and e."""
    client.force_login(teacher)
    staged = []
    for letters in ("abcd", "ef"):
        series = Series(name=letters)
        for frame, letter in enumerate(letters):
            pixels = Frame(np.full((8, 8), ord(letter), np.uint8))
            staged.append(images.stage(pixels, caption=letter, is_key=letter in "be"))
            staged[-1].series, staged[-1].frame = series, frame
    return cases.create(Case(), staged, by=teacher)


def layout(case):
    stacks = [list(series.images.all()) for series in case.series.all()]
    assert all(image.frame == at for stack in stacks for at, image in enumerate(stack))
    return " ".join("".join(image.caption for image in stack) for stack in stacks)


def press(client, case, action, on="a", **typed):
    keys = dict(case.series.values_list("name", "pk"))
    image = case.images.get(caption=on).token
    return client.get(send(client, case, action=action.format(**keys), image=image, **typed).url)


@pytest.mark.parametrize(
    ("action", "on", "expected"),
    [
        ("shift:later", "a", "bacd ef"),
        ("shift:earlier", "d", "abdc ef"),
        ("shift:earlier", "e", "abcd ef"),
        ("reverse:{abcd}", "a", "dcba ef"),
        ("transfer:{ef}", "b", "acd efb"),
        ("transfer:new", "b", "acd b ef"),
        ("remove:image", "c", "abd ef"),
        ("remove:before", "b", "bcd ef"),
        ("remove:after", "b", "ab ef"),
        ("remove:{abcd}", "a", "ef"),
        ("remove:99999999999999999999999", "a", "abcd ef"),
    ],
)
def test_images_are_arranged_and_the_typed_text_survives(client, draft, action, on, expected):
    press(client, draft, action, on, history="Half written")
    assert (layout(draft), draft.history) == (expected, "Half written")


def test_series_are_named_and_ordered_with_the_rest(client, draft):
    first, second = draft.series.all()
    rows = [{"key": second.pk, "name": "DWI", "study": "Day 2"}, {"key": first.pk, "name": "CT"}]
    send(client, draft, series=rows)
    assert list(draft.series.values_list("name", "study")) == [("DWI", "Day 2"), ("CT", "")]
    assert layout(draft) == "ef abcd"
    send(client, draft, action="restore:1")
    assert layout(draft) == "abcd ef"


def test_a_removed_series_leaves_no_trace_and_the_last_key_image_stays(client, draft):
    doomed = [str(image.token) for image in draft.series.last().images.all()]
    press(client, draft, "remove:{ef}")
    history = str([revision.snapshot for revision in draft.revisions.all()])
    assert "abcd" in history and not any(trace in history for trace in ["'ef'", *doomed])
    assert "only key images" in press(client, draft, "remove:image", "b").text
    assert "needs an image" in press(client, draft, "remove:{abcd}").text
    assert layout(draft) == "abcd"


def test_staff_cannot_remove_what_students_have_seen(client, draft, curator):
    for state in (State.PUBLISHED, State.DRAFT):
        with cases.editing(draft, by=curator):
            draft.state = state
    assert "Only a curator" in press(client, draft, "remove:image").text
    assert layout(draft) == "abcd ef"


def join(client, case, other, **fields):
    url = reverse("curation:join", args=[case.token])
    response = client.post(url, {"other": other.token} | fields, follow=True)
    case.refresh_from_db()
    return response


def test_two_drafts_become_one_and_lose_nothing(client, teacher):
    shared = {"state": State.DRAFT, "author": teacher, "patient": "77", "credit": "Atlas"}
    case = make_case(
        history="First",
        tumour=None,
        pathology="",
        listed_findings=[Finding(key="a", text="One")],
        **shared,
    )
    other = make_case(
        history="Second, [see](#finding-a)",
        diagnosis="zebroma",
        age=61,
        tags=["exam"],
        listed_findings=[Finding(key="a", text="Two")],
        **shared,
    )
    other.images.update(annotations=[{"kind": "label", "points": [[0, 0]], "finding": "a"}])
    other.comments.create(author=teacher, text="Proven")
    remember(other, identity_words(["Quillfeather^Zed"], []))
    client.force_login(teacher)
    join(client, case, other, study="Day 2")

    assert list(Case.objects.all()) == [case]
    one, two = case.listed_findings.all()
    assert (one.key, two.text) == ("a", "Two")
    assert case.history == f"First\n\nSecond, [see](#finding-{two.key})"
    assert case.images.last().annotations[0]["finding"] == two.key != "a"
    assert (case.credit, case.age, case.tags) == ("Atlas", 61, ["exam"])
    assert (case.tumour, case.pathology) == (None, "")
    assert [case.title, *map(str, case.further_diagnoses)] == ["meningioma", "zebroma"]
    assert list(case.series.values_list("position", "study")) == [(0, ""), (1, "Day 2")]
    assert case.comments.get().text == "Proven"
    assert repeated_words(case, "Quillfeather")
    assert all(images.picture_of(image).any() for image in case.images.all())


@pytest.mark.parametrize(
    ("known", "doubt"), [({"patient": "78"}, "different patients"), ({}, "Nothing in their files")]
)
def test_joining_asks_unless_the_patient_is_known_to_be_the_same(client, teacher, known, doubt):
    case = make_case(state=State.DRAFT, author=teacher, patient="77")
    other = make_case(state=State.DRAFT, author=teacher, **known)
    client.force_login(teacher)
    assert doubt in join(client, case, other).text
    assert Case.objects.count() == 2
    join(client, case, other, same_patient="on")
    assert (Case.objects.count(), case.images.count()) == (1, 2)


def test_only_ones_own_drafts_are_joined(client, draft, teacher):
    for other in [draft, make_case(state=State.DRAFT), make_case(state="review", author=teacher)]:
        join(client, draft, other, same_patient="on")
    assert (Case.objects.count(), layout(draft)) == (3, "abcd ef")
