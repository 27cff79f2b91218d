import json

import numpy as np
import pytest
from django.urls import reverse

from retrieval.archive import images as store
from retrieval.engine import imaging, regions
from retrieval.engine.errors import Refusal
from retrieval.intake import private, redaction
from retrieval.models import Case, Image, State, Vector
from tests.support.archive import index_all, make_case
from tests.support.dicom import series
from tests.support.uploading import upload, with_text

CORNER = [regions.box(0, 0, 0.5, 0.25)]
BRIGHT = np.random.default_rng(0).integers(100, 256, (64, 64), np.uint8)


def is_redacted(image):
    image.refresh_from_db()
    picture = store.picture_of(image)
    return not picture[: image.height // 4, : image.width // 2].any()


def test_pixels_thumbnail_and_vectors_are_replaced(
    curator, own_files, django_capture_on_commit_callbacks
):
    image = make_case(pixels=BRIGHT).images.get()
    index_all()
    old = image.content
    with django_capture_on_commit_callbacks(execute=True):
        redaction.redact({image: CORNER}, by=curator)
    index_all()
    assert is_redacted(image)
    assert np.array_equal(store.picture_of(image)[16:], BRIGHT[16:])
    (pixels,), (thumbnail,) = own_files.rglob("*.pixels"), own_files.rglob("*.jpg")
    assert image.file_id.hex == pixels.stem
    assert imaging.decode(thumbnail.read_bytes()).frames[0].pixels[:16, :32].max() < 5
    assert set(Vector.objects.values_list("content", flat=True)) == {image.content} != {old}
    assert image.case.revisions.first().action == "redacted"


def test_a_curator_reaches_every_copy_and_a_student_only_their_own(curator, student):
    first, second = (make_case(pixels=BRIGHT).images.get() for _ in range(2))
    own = store.add_private(imaging.Frame(BRIGHT), owner=student)
    assert redaction.redact({own: CORNER}, by=student) == (1, 2)
    assert [is_redacted(image) for image in (own, first, second)] == [True, False, False]
    query = store.add_private(imaging.Frame(BRIGHT), owner=student)
    redaction.redact({first: CORNER}, by=curator)
    assert all(map(is_redacted, (first, second, query)))


@pytest.mark.parametrize(("whole_stack", "expected"), [("on", [1, 1, 1]), ("", [0, 1, 0])])
def test_a_box_reaches_the_whole_stack_if_asked(staff, whole_stack, expected):
    upload(staff, *series(3))
    images = list(Image.objects.all())
    boxes = json.dumps({str(images[1].token): CORNER})
    url = reverse("upload:redact", args=[Case.objects.get().token])
    assert staff.post(url, {"boxes": boxes, "whole_stack": whole_stack}).status_code == 302
    assert list(map(is_redacted, images)) == expected


def test_kept_text_is_offered_and_the_owner_returns_where_they_were(client, student):
    picture, ink = with_text()
    image = private.receive(imaging.to_png(picture), owner=student, keep_text=True)
    client.force_login(student)
    url = reverse("upload:redact_image", args=[image.token], query={"next": "/back/"})
    offered = client.get(url).context["form"]["boxes"].value()
    assert client.post(url, {"boxes": offered}).url == "/back/"
    assert not store.picture_of(Image.objects.get())[ink].any()
    elsewhere = url.replace("%2Fback", "//example.invalid")
    assert client.get(elsewhere).context["back"].startswith("/?image=")


@pytest.mark.parametrize("boxes", ["", "[1]", "{", '{"other": []}', '{"TOKEN": [[1]]}'])
def test_bad_boxes_change_nothing(staff, teacher, boxes):
    image = make_case(pixels=BRIGHT, state=State.DRAFT, author=teacher).images.get()
    url = reverse("upload:redact", args=[image.case.token])
    page = staff.post(url, {"boxes": boxes.replace("TOKEN", str(image.token))})
    assert "notice error" in page.text
    assert not is_redacted(image)


def test_only_those_who_may_change_an_image_may_redact_it(client, teacher, student):
    published = make_case(pixels=BRIGHT, author=teacher).images.get()
    students = store.add_private(imaging.Frame(BRIGHT), owner=student)
    for user, image in [(student, published), (teacher, published), (teacher, students)]:
        client.force_login(user)
        assert client.get(reverse("upload:redact_image", args=[image.token])).status_code == 404
        assert client.get(reverse("upload:redact", args=[published.case.token])).status_code == 404
        with pytest.raises(Refusal):
            redaction.redact({image: CORNER}, by=user)
