"""Redacted and erased pixels stay away, by every way in, until someone asks for them."""

import io
import json
import os
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
from django.urls import reverse

from retrieval.archive import cases, erasure, removals
from retrieval.archive import images as store
from retrieval.engine import imaging, regions
from retrieval.engine.errors import Refusal
from retrieval.intake import private, redaction, unmasking
from retrieval.models import Case, Diagnosis, Image, State
from retrieval.models.uploads import Provenance, RedactionRequest, Removal
from tests.retrieval.engine.imaging.test_nifti import nifti
from tests.retrieval.upload.test_planted_name import dump
from tests.retrieval.upload.test_redaction import BRIGHT, CORNER, is_redacted
from tests.support.archive import make_case
from tests.support.collections import collection, run_command, run_import, write
from tests.support.dicom import dicom, series
from tests.support.uploading import send, upload, with_text

FILE = imaging.to_png(BRIGHT)


@pytest.fixture
def export(tmp_path):
    def made():
        assert run_command("export_cases", tmp_path / "out.zip")[1] is None
        return tmp_path / "out.zip"

    return made


@pytest.mark.parametrize("pixels", [BRIGHT, with_text()[0] | 1], ids=["plain", "masked"])
def test_an_earlier_export_does_not_undo_redactions(staff, teacher, export, pixels):
    upload(staff, imaging.to_png(pixels))
    earlier = export()
    image = Image.objects.get()
    content = image.content
    for boxes in (CORNER, [regions.box(0.4, 0.4, 0.2, 0.2)]):
        redaction.redact({Image.objects.get(): boxes}, by=teacher)
    report = run_import(earlier, publish=True, apply_changes=True)
    assert (report.unchanged, report.problems, report.erased) == (1, [], 0)
    assert is_redacted(Image.objects.get())
    assert content not in dump()


def test_a_redacted_file_is_redacted_again_whichever_way_it_comes(
    staff, teacher, student, tmp_path
):
    upload(staff, FILE)
    redaction.redact({Image.objects.get(): CORNER}, by=teacher)
    upload(staff, FILE, keep_text="on")
    private.receive(FILE, owner=student)
    run_import(collection(tmp_path, "file,case\na.png,x", **{"a.png": FILE}), restore_erased=True)
    assert Image.objects.count() == 3  # the import knew it
    assert all(map(is_redacted, Image.objects.all()))


def test_a_students_own_boxes_bind_nobody_else(staff, student):
    redaction.redact({private.receive(FILE, owner=student): CORNER}, by=student)
    upload(staff, FILE)
    assert not is_redacted(Case.objects.get().images.get())


def test_a_case_that_was_redacted_with_no_fingerprint_takes_nothing_from_an_export(
    staff, teacher, export
):
    upload(staff, *series(2))
    earlier = export()
    redaction.redact({Image.objects.first(): CORNER}, by=teacher)
    Removal.objects.all().delete()
    Provenance.objects.all().delete()
    assert run_import(earlier, apply_changes=True).erased == 1
    assert Image.objects.count() == 2


def test_a_removed_image_stays_out_of_its_case(staff, export, tmp_path):
    files = series(3)
    upload(staff, *files)
    earlier = export()
    with cases.editing(Case.objects.get(), by=None) as case:
        erasure.remove_images(case.images.filter(frame=0))
    upload(staff, *files)
    assert run_import(earlier, apply_changes=True).erased == Image.objects.count() - 1 == 1
    upload(staff, files[0], restore_erased="on")
    assert case.images.count() == 3 and not Removal.objects.exists()


def test_an_erased_case_and_its_term_return_only_when_asked_for(db, tmp_path, export):
    folder = collection(tmp_path / "in", "file,case,diagnosis\na.png,one,Quimby lump\nb.png,two,")
    run_import(folder)
    earlier = export()
    erasure.erase(Case.objects.all(), by=None)
    assert "quimby" not in dump().lower()
    for source in (folder, earlier):
        said, error = run_command("import_cases", source, "--background")
        assert error is None and "--restore-erased" in said and not Case.objects.exists()

    run_import(collection(tmp_path / "b", "file,case\nb.png,two"), restore_erased=True)
    Case.objects.all().delete()  # so that the export has a case to add, and brings its vocabulary
    assert run_import(earlier).added == 1 and "quimby" not in dump().lower()
    run_command("import_cases", earlier, "--background", "--restore-erased")
    assert Case.objects.get(reference="one").diagnosis == Diagnosis.objects.named("Quimby lump")


def test_an_erased_picture_is_refused_by_the_page_and_as_a_draft(staff, student):
    upload(staff, FILE)
    erasure.erase(Case.objects.all(), by=None)
    (outcome,) = send(staff, uuid4(), FILE)
    assert (outcome["state"], outcome["erased"]) == ("skipped", True)
    with pytest.raises(Refusal, match="erased"):
        removals.refuse_erased(private.receive(FILE, owner=student))


def test_erasing_a_blank_slice_takes_nobody_elses(staff):
    blank = np.zeros_like(BRIGHT)
    upload(staff, dicom(np.stack([BRIGHT, blank])))
    erasure.erase(Case.objects.all(), by=None)
    upload(staff, dicom(np.stack([BRIGHT[::-1], blank, blank])))
    assert Image.objects.count() == 3


def test_a_copy_that_staff_may_not_change_goes_to_a_curator(client, teacher, curator):
    published = make_case(pixels=BRIGHT)
    own = make_case(pixels=BRIGHT, state=State.DRAFT, author=teacher)
    client.force_login(teacher)
    drawn = {"boxes": json.dumps({str(own.images.get().token): CORNER})}
    client.post(reverse("upload:redact", args=[own.token]), drawn)
    assert "sent to the curators" in client.get(reverse("upload:home")).text
    assert not is_redacted(published.images.get())

    client.force_login(curator)
    url = reverse("upload:redact", args=[published.token])
    assert url in client.get(reverse("upload:redaction_requests")).text
    client.post(url, {"boxes": client.get(url).context["form"]["boxes"].value()})
    assert is_redacted(published.images.get()) and not RedactionRequest.objects.exists()


def test_a_copy_is_found_although_only_one_of_the_two_was_masked(staff, teacher, curator):
    pixels, _ = with_text()
    published = make_case(pixels=pixels)
    upload(staff, imaging.to_png(pixels))
    own = Case.objects.get(state=State.DRAFT).images.get()
    assert redaction.redact({own: CORNER}, by=teacher) == (1, 1)
    staff.force_login(curator)
    staff.post(reverse("upload:dismiss_redaction", args=[published.token]))
    assert not RedactionRequest.objects.exists()


@pytest.mark.parametrize("way", ["upload", "import", "query", "redaction"])
def test_files_and_their_folders_are_flushed_before_their_row_is_written(
    staff, teacher, own_files, tmp_path, monkeypatch, way
):
    earlier = way == "redaction" and private.receive(FILE, owner=teacher)
    flushed = {}

    def fsync(descriptor):
        flushed[os.fstat(descriptor).st_ino] = set(Image.objects.values_list("file_id", flat=True))

    monkeypatch.setattr(store.os, "fsync", fsync)
    {
        "upload": lambda: upload(staff, FILE),
        "import": lambda: run_import(write(tmp_path / "in", {"a.png": FILE})),
        "query": lambda: private.receive(FILE, owner=teacher),
        "redaction": lambda: redaction.redact({earlier: CORNER}, by=teacher),
    }[way]()
    image = Image.objects.get()
    for path in (image.pixels_path, image.thumbnail_path, *Path(image.pixels_path).parents):
        assert image.file_id not in flushed[(own_files / path).stat().st_ino]


@pytest.mark.parametrize("way", ["put back", "sent again"])
def test_an_export_from_before_a_box_came_back_is_still_known(staff, teacher, export, way):
    file = dicom(with_text()[0], StudyInstanceUID="1.2.3")
    upload(staff, file, *series(1))
    earlier = export()
    if way == "put back":
        image = Image.objects.exclude(provenance__masked=[]).get()
        unmasking.put_back({image: image.provenance.masked}, [io.BytesIO(file)], by=teacher)
    else:
        upload(staff, file, keep_text="on")
    assert Case.objects.get().version == 2
    assert (run_import(earlier, apply_changes=True).unchanged, Image.objects.count()) == (1, 2)
    erasure.erase(Case.objects.all(), by=None)
    assert (run_import(earlier).erased, Image.objects.count()) == (2, 0)


def test_redacting_a_stack_leaves_other_cases_blank_slices_alone(staff, teacher):
    blank = np.zeros_like(BRIGHT)
    upload(staff, dicom(np.stack([BRIGHT[::-1], blank])))
    Case.objects.update(state=State.PUBLISHED)
    upload(staff, dicom(np.stack([BRIGHT, blank])))
    own = Case.objects.get(state=State.DRAFT).images.first()
    assert redaction.redact({own: CORNER}, by=teacher, whole_stack=True) == (1, 0)


def test_a_volume_that_is_brought_back_does_not_double_the_others_of_its_file(staff):
    file = nifti(np.random.default_rng(0).integers(0, 999, (32, 32, 3, 2), np.int16))
    upload(staff, file)
    with cases.editing(Case.objects.get(), by=None) as case:
        erasure.remove_images(case.series.last().images.all())
    upload(staff, file, restore_erased="on", case=case.token)
    assert [each.images.count() for each in case.series.all()] == [3, 3]


def test_an_erased_volume_leaves_no_draft_of_its_blank_slices(staff):
    file = dicom(np.stack([BRIGHT, np.zeros_like(BRIGHT)]))
    upload(staff, file)
    erasure.erase(Case.objects.all(), by=None)
    upload(staff, file)
    assert not Image.objects.exists()
