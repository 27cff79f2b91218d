"""Seeing what was masked, and putting a box back."""

import io

import numpy as np
import pytest
from django.urls import reverse

from retrieval.archive import images as store
from retrieval.engine import imaging, regions
from retrieval.intake import private, redaction
from retrieval.models import Case, Image
from tests.support.collections import picture, stored_files
from tests.support.dicom import dicom, zipped
from tests.support.uploading import upload, with_text

TOP, TOP_INK = with_text()
BOTTOM, BOTTOM_INK = with_text("ST ELSEWHERE 2024-02-29", at=(8, 298))
BOTH = np.where(BOTTOM_INK, BOTTOM, TOP)
FILE = imaging.to_png(BOTH)


def boxes(client, image):
    """The values of the tick boxes on an image, from the top down."""
    page = client.get(reverse("upload:image_masks", args=[image.token]))
    found = page.context["groups"][0]["tiles"][0]["boxes"]
    return [box["value"] for box in sorted(found, key=lambda box: float(box["place"][1][:-1]))]


def put_back(client, image, chosen, data=FILE, **form):
    form |= {"box": chosen, "file": io.BytesIO(data)}
    return client.post(reverse("upload:put_back", args=[image.token]), form)


def shown(image):
    image.refresh_from_db()
    return [bool(store.picture_of(image)[ink].any()) for ink in (TOP_INK, BOTTOM_INK)]


@pytest.mark.parametrize("data", [FILE, zipped({"a": picture(), "b": b"?", "c": FILE})])
def test_one_box_comes_back_and_the_other_stays(staff, data):
    batch = upload(staff, FILE)
    image = Image.objects.get()
    assert "Blacked out in 1 image" in staff.get(reverse("upload:batch_masks", args=[batch])).text
    bottom = boxes(staff, image)[-1]
    assert put_back(staff, image, bottom, data).json() == {"restored": 1}
    assert shown(image) == [False, True]
    assert put_back(staff, image, bottom, data).json() == {"restored": 0}
    put_back(staff, image, boxes(staff, image), data)
    image.refresh_from_db()
    assert np.array_equal(store.picture_of(image), BOTH)


def test_another_file_or_a_bad_box_changes_nothing(staff):
    upload(staff, FILE)
    image = Image.objects.get()
    assert "not the file" in put_back(staff, image, boxes(staff, image), imaging.to_png(TOP)).text
    for bad in ([], ["x"], [f"{image.token} [[1]]"]):
        assert put_back(staff, image, bad).status_code == 400
    assert (shown(image), Case.objects.get().version) == ([False, False], 1)


@pytest.mark.parametrize(("form", "count"), [({}, 1), ({"whole_series": "on"}, 3)])
def test_a_box_comes_back_in_a_whole_clip_if_asked(staff, form, count):
    clip = dicom(np.stack([BOTH - np.uint8(n) * (BOTH > 9) for n in range(3)]))
    upload(staff, clip)
    first = Image.objects.first()
    put_back(staff, first, boxes(staff, first)[-1], clip, **form)
    assert list(map(shown, Image.objects.all())) == [[False, n < count] for n in range(3)]


def test_a_redaction_stays_under_a_box_that_comes_back_until_it_is_chosen_too(staff, teacher):
    upload(staff, FILE)
    image = Image.objects.get()
    text = boxes(staff, image)
    redaction.redact({image: [regions.box(0, 0, 1, 0.1)]}, by=teacher)
    put_back(staff, image, text)
    assert shown(image) == [False, True]
    put_back(staff, image, boxes(staff, image))
    assert shown(image) == [True, True]


def test_a_student_looks_underneath_without_storing_and_then_puts_back(client, student, own_files):
    image = private.receive(FILE, owner=student)
    client.force_login(student)
    before = stored_files(own_files)
    seen = client.post(reverse("upload:original", args=[image.token]), {"file": io.BytesIO(FILE)})
    assert imaging.decode_key(seen.content)[0].pixels[TOP_INK].max() > 200
    assert "no-store" in seen["Cache-Control"] and stored_files(own_files) == before
    put_back(client, image, boxes(client, image)[0])
    assert shown(image) == [True, False]
