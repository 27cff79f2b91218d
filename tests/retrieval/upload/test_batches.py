import errno
from datetime import timedelta
from uuid import uuid4

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone
from pydicom import uid

from cbir_site.models import Role
from retrieval.archive import images as store
from retrieval.archive import patients
from retrieval.engine.imaging import to_png
from retrieval.intake import assembly, jobs
from retrieval.learning.inference import Recognition
from retrieval.models import Case, Image, ImageType, State
from retrieval.models.uploads import Receipt
from retrieval.search import service
from tests.support.archive import make_case, make_user
from tests.support.dicom import RAMP, dicom, series, zipped
from tests.support.uploading import finish, send, upload, with_text

PICTURES = [to_png(np.full((9, 9), shade, np.uint8)) for shade in (1, 2)]


def slices(case):
    return [int(store.frame_of(image).pixels[0, 0] - RAMP[0, 0]) for image in case.images.all()]


def test_a_study_becomes_one_prefilled_draft_in_order(staff, teacher):
    facts = {"BodyPartExamined": "HEAD", "PatientAge": "093Y", "PatientSex": "F", "PatientID": "P1"}
    low, middle, high = series(3, **facts)
    other = series(1, first=9, SeriesInstanceUID="1.5", SeriesNumber=2, **facts)
    upload(staff, high, zipped({"a": low, "b": other[0]}), middle)
    case = Case.objects.get()
    assert (case.state, case.author, case.patient) == (
        State.DRAFT,
        teacher,
        patients.pseudonym("P1"),
    )
    assert (case.type.name, case.modality, case.age_label, case.sex) == (
        "cerebral",
        "CT",
        "90+",
        "F",
    )
    assert slices(case) == [0, 1, 2, 9]
    places = case.images.values_list("series__position", "frame", "is_key")
    assert list(places) == [(0, 0, False), (0, 1, True), (0, 2, False), (1, 0, True)]
    assert not Receipt.objects.exists()
    assert not Image.objects.filter(case=None).exists()


def test_a_picture_is_prefilled_from_what_it_looks_like(staff, monkeypatch):
    make_case("breast")
    reading = Recognition(type=ImageType.objects.named("mammogram"))
    monkeypatch.setattr(service, "read", lambda probe, user: reading)
    upload(staff, PICTURES[0])
    case = Case.objects.get(state=State.DRAFT)
    assert (case.type.name, case.modality) == ("mammogram", "MG")


@pytest.mark.parametrize(("options", "sizes"), [({}, [1, 1, 2]), ({"join_pictures": "on"}, [2, 2])])
def test_pictures_are_a_case_each_unless_joined(staff, options, sizes):
    upload(staff, *PICTURES, *series(2), **options)
    assert sorted(case.images.count() for case in Case.objects.all()) == sizes


def test_each_entry_of_a_zip_gets_its_own_outcome(staff):
    good, cut = series(2)
    outcomes = send(staff, uuid4(), zipped({"a.txt": b"notes", "b": cut[:-9], "c.Doe": good}))
    assert [(o["entry"], o["state"]) for o in outcomes] == [
        ("entry 1 (.txt)", "skipped"),
        ("entry 2", "failed"),
        ("entry 3", "accepted"),
    ]
    assert "not an image" in outcomes[0]["reason"]
    assert "truncated" in outcomes[1]["reason"]


def test_a_file_that_fails_half_way_leaves_nothing(staff, own_files):
    data = dicom(np.stack([RAMP, -RAMP]), syntax=uid.JPEG2000Lossless)
    second = data.rindex(b"\xff\x4f\xff\x51")
    (outcome,) = send(
        staff, uuid4(), data[:second] + bytes(40) + data[second + 40 :], keep_text="on"
    )
    assert outcome["state"] == "failed"
    assert not Image.objects.exists()
    assert not [path for path in own_files.rglob("*") if path.is_file()]


def test_a_slice_that_came_twice_counts_once(staff):
    low, high = series(2)
    upload(staff, low, low, b"x" + low[1:], high)
    assert slices(Case.objects.get()) == [0, 1]
    assert (Image.objects.count(), Receipt.objects.count()) == (2, 0)


def test_a_stopped_upload_resumes_without_storing_anything_again(staff):
    files = series(3)
    send(staff, uuid4(), files[2])
    first = Image.objects.get()
    assert "after 1 file." in staff.get(reverse("upload:home")).text
    upload(staff, *files)
    assert slices(Case.objects.get()) == [0, 1, 2]
    assert Case.objects.get().images.last().file_id == first.file_id


@pytest.mark.parametrize(("form", "kept"), [({}, 1), ({"discard": ""}, 0)])
def test_a_stopped_upload_is_kept_or_discarded(staff, form, kept):
    send(staff, batch := uuid4(), PICTURES[0])
    assert staff.post(reverse("upload:settle", args=[batch]), form, follow=True).status_code == 200
    assert (Case.objects.count(), Image.objects.count(), Receipt.objects.count()) == (kept, kept, 0)


def test_the_sweep_finishes_only_abandoned_uploads(staff):
    send(staff, uuid4(), PICTURES[0])
    Receipt.objects.update(at=timezone.now() - jobs.ABANDONED_AFTER - timedelta(minutes=1))
    send(staff, uuid4(), PICTURES[1])
    jobs.finish_abandoned_uploads()
    assert (Case.objects.count(), Receipt.objects.count()) == (1, 1)


def test_finishing_twice_at_once_makes_each_case_once(staff, teacher):
    batch = uuid4()
    for picture in PICTURES:
        send(staff, batch, picture)
    slower = assembly.finish(teacher, batch)
    next(slower)
    finish(staff, batch)
    list(slower)
    assert [case.images.count() for case in Case.objects.all()] == [1, 1]


@pytest.mark.parametrize("keep", [False, True])
def test_text_is_masked_in_every_frame_unless_kept(staff, keep):
    image, ink = with_text()
    faint = np.where(ink, image // 16, image)  # too faint to be found by itself
    batch = upload(
        staff, dicom(np.stack([image, faint, image])), **({"keep_text": 1} if keep else {})
    )
    assert [store.picture_of(i)[ink].any() for i in Image.objects.all()] == [keep] * 3
    assert ("text masked" in staff.get(reverse("upload:drafts", args=[batch])).text) != keep


def test_a_batch_is_its_uploaders_alone(staff, teacher, student):
    send(staff, batch := uuid4(), PICTURES[0])
    staff.force_login(make_user("colleague", Role.STAFF))
    finish(staff, batch)
    staff.post(reverse("upload:settle", args=[batch]), {"discard": ""})
    assert (Case.objects.count(), Receipt.objects.count()) == (0, 1)
    list(assembly.finish(teacher, batch))
    assert "Nothing here" in staff.get(reverse("upload:drafts", args=[batch])).text
    staff.force_login(student)
    assert staff.get(reverse("upload:home")).status_code == 403
    assert staff.post(reverse("upload:add_file", args=[batch])).status_code == 403


def test_a_full_disk_is_named_and_leaves_the_file_unfinished(staff, monkeypatch):
    def full(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(store, "write", full)
    (outcome,) = send(staff, uuid4(), PICTURES[0])
    assert "disk is full" in outcome["reason"]
    assert outcome["done"] == 0
