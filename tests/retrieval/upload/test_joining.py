"""Files that come later, twice, or for a case that exists."""

import io
import json
from uuid import uuid4

import numpy as np
import pytest
from django.urls import reverse

from cbir_site.models import Role
from retrieval.archive import cases
from retrieval.archive import images as store
from retrieval.engine.imaging import to_png
from retrieval.intake import assembly
from retrieval.intake.receiving import Batch
from retrieval.models import Case, Image, State
from retrieval.models.uploads import Receipt
from tests.support.archive import make_case, make_user
from tests.support.collections import picture, run_import, write
from tests.support.dicom import RAMP, dicom, series, zipped
from tests.support.uploading import send, upload, with_text


def layout(case):
    """Each series as the numbers of its slices, with the key image in brackets."""
    return [
        [
            [number] if image.is_key else number
            for image in each.images.all()
            for number in [int(store.frame_of(image).pixels[0, 0] - RAMP[0, 0])]
        ]
        for each in case.series.all()
    ]


def test_the_rest_of_a_study_joins_the_draft_in_order_and_without_repeats(staff):
    first = series(2, first=10, SeriesInstanceUID="1.1", SeriesNumber=1)
    second = series(5, SeriesNumber=2)
    upload(staff, second[4], second[1])
    batch = upload(staff, *second[:4], *first)
    assert layout(Case.objects.get()) == [[[10], 11], [0, 1, [2], 3, 4]]
    assert (Image.objects.count(), Receipt.objects.count()) == (7, 0)
    assert "your earlier case" in staff.get(reverse("upload:drafts", args=[batch])).text


def test_what_the_author_did_meanwhile_stays(staff):
    files = series(5)
    upload(staff, *files[:2])
    with cases.editing(Case.objects.get(), by=None) as case:
        case.images.filter(is_key=True).update(caption="Here")
        case.series.update(name="Plain")
    upload(staff, *files)
    assert (layout(case), case.series.get().name) == ([[[0], 1, 2, 3, 4]], "Plain")


def test_a_second_volume_that_comes_later_gets_a_series_of_its_own(staff):
    for first, b in [(0, 0.0), (10, 1000.0)]:
        facts = {"Modality": "MR", "DiffusionBValue": b, "FrameOfReferenceUID": "1.9"}
        upload(staff, *series(3, first=first, **facts))
    case = Case.objects.get()
    assert layout(case) == [[0, [1], 2], [10, [11], 12]]
    assert [each.name for each in case.series.all()] == ["MR axial b=0", "MR axial b=1000"]
    (frame,) = {each.frame_of_reference for each in case.series.all()}
    assert len(frame) == 32 and case.images.first().placement["origin"] == [0, 0, -4]


@pytest.mark.parametrize("state", [State.IN_REVIEW, State.PUBLISHED, State.WITHDRAWN, "another's"])
def test_no_other_case_is_joined(staff, state):
    low, high = series(2)
    upload(staff, low)
    if state in State.values:
        Case.objects.update(state=state)
    else:
        Case.objects.update(author=make_user("colleague", Role.STAFF))
    upload(staff, high)
    assert [layout(case) for case in Case.objects.order_by("pk")] == [[[[0]]], [[[1]]]]


@pytest.mark.parametrize("head_start", [1, 3, 6])
@pytest.mark.parametrize("overlap", [2, 6])
def test_one_zip_sent_twice_at_once_gives_both_senders_the_whole_study(
    teacher, head_start, overlap
):
    data = zipped({str(number): file for number, file in enumerate(series(6))})
    first, second = Batch(teacher, uuid4()), Batch(teacher, uuid4())
    arriving = {batch: batch.receive(io.BytesIO(data)) for batch in (first, second)}
    for batch, count in [(first, head_start), (second, overlap)]:
        for _ in range(count):
            next(arriving[batch])
    for batch in (first, second):
        list(arriving[batch])
        list(assembly.finish(teacher, batch.id))
        assert layout(assembly.cases_of(batch.id).get()) == [[0, 1, [2], 3, 4, 5]]
    assert (Case.objects.count(), Image.objects.count(), Receipt.objects.count()) == (1, 6, 0)


def test_discarding_one_batch_spares_the_files_that_it_shares(staff, teacher):
    batches = uuid4(), uuid4()
    for batch in batches:
        send(staff, batch, picture())
    assembly.discard(assembly.receipts(teacher, batches[0]))
    list(assembly.finish(teacher, batches[1]))
    assert store.picture_of(Case.objects.get().images.get()).any()


def test_a_study_sent_again_with_its_text_kept_gets_the_text_back(staff):
    pixels, ink = with_text()
    file = dicom(pixels, StudyInstanceUID="1.2")
    upload(staff, file)
    assert not store.picture_of(Image.objects.get())[ink].any()
    upload(staff, file, keep_text="on")
    assert store.picture_of(Image.objects.get())[ink].any()


def test_an_import_completes_a_draft_but_asks_before_it_adds_to_a_published_case(db, tmp_path):
    files = series(5)
    for name, part, publish in [("a", [0, 4], False), ("b", [0, 1, 2], True), ("c", [3], True)]:
        folder = write(tmp_path / name, {f"{n}.dcm": files[n] for n in part})
        report = run_import(folder, publish=publish)
    assert (report.unconfirmed, layout(Case.objects.published().get())) == (1, [[0, [1], 2, 4]])
    run_import(folder, apply_changes=True)
    assert layout(Case.objects.get()) == [[0, 1, [2], 3, 4]]


def test_a_follow_up_study_is_added_to_a_case_under_its_label(staff, teacher):
    case = make_case(state=State.DRAFT, author=teacher)
    for _ in range(2):
        upload(staff, *series(3), picture(), case=case.token, label="A year later")
    assert Case.objects.count() == 1
    sizes = [(each.study, each.images.count()) for each in case.series.all()]
    assert sizes == [("", 1), ("A year later", 3), ("A year later", 1)]


def test_adding_to_a_case_checks_the_right_the_label_and_the_patient(staff):
    upload(staff, *series(1, PatientID="P1", PatientName="Quimby"))
    case = Case.objects.get()
    send(staff, batch := uuid4(), dicom(PatientID="P2", StudyInstanceUID="1.7"))
    url = reverse("upload:finish", args=[batch])
    assert "“Quimby” may be" in staff.post(url, {"case": case.token, "label": "Quimby"}).text
    assert "no longer" in staff.post(url, {"case": make_case().token}).text
    assert case.images.count() == 1
    assert (
        "another patient" in json.loads(staff.post(url, {"case": case.token}).getvalue())["warning"]
    )


def test_a_mask_is_left_out_beside_other_images_and_taken_alone(staff, teacher):
    mask = np.zeros((64, 64), np.uint8)
    mask[20:40, 20:40] = 255
    batch = uuid4()
    (outcome,), _ = (send(staff, batch, data) for data in (to_png(mask), picture()))
    left_out = [step.left_out for step in assembly.finish(teacher, batch) if step.left_out]
    assert "is a mask" in left_out[0][outcome["receipt"]]
    assert Image.objects.count() == 1
    upload(staff, to_png(mask))
    assert Case.objects.count() == 2
