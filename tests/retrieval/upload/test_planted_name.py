"""Plant an identity in every place that a file has for one, then look for it everywhere."""

import io
import logging
import tempfile
import zipfile
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse
from PIL import Image as Picture
from PIL.PngImagePlugin import PngInfo

from retrieval.archive import images as store
from retrieval.curation import descriptions
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Image
from tests.support.archive import index_all
from tests.support.dicom import dataset, dicom, item, saved, zipped
from tests.support.uploading import finish, upload, with_text

NAME, NUMBER, ACCESSION, BORN, UID = "Quimby", "PX4471902", "AC8812377", "19310417", "1.2.840.99887"
SECRETS = [NAME, "Zelda", NUMBER, ACCESSION, BORN, UID, "20240229"]
PIXELS, INK = with_text()


def planted_dicom():
    texts = ["StudyDescription", "SeriesDescription", "ImageComments", "InstitutionName"]
    made = dataset(
        PIXELS.astype(np.uint16) * 9,
        PatientName=f"{NAME}^Zelda",
        PatientID=NUMBER,
        AccessionNumber=ACCESSION,
        PatientBirthDate=BORN,
        StudyDate="20240229",
        StudyInstanceUID=f"{UID}.1",
        SeriesInstanceUID=f"{UID}.2",
        SOPInstanceUID=f"{UID}.3",
        RequestAttributesSequence=[item(RequestedProcedureDescription=NAME)],
        **dict.fromkeys([*texts, "BodyPartExamined", "Modality", "VOILUTFunction"], NAME.upper()),
    )
    made.private_block(0x0029, NAME, create=True).add_new(1, "LO", NAME)
    made.add_new(0x60003000, "OW", NAME.encode() * 2)  # an overlay
    made.preamble = NAME.encode().ljust(128)
    return saved(made)


def planted_picture(format):
    exif, notes, file = Picture.Exif(), PngInfo(), io.BytesIO()
    exif[0x010E] = NAME
    notes.add_text("Author", NAME)
    Picture.fromarray(PIXELS).save(file, format, exif=exif, pnginfo=notes, comment=NAME, quality=95)
    # A trailer makes it large enough to be spooled to disk.
    return file.getvalue() + NAME.encode() * 500_000


def files_in(*folders):
    return [path.read_bytes() for f in folders for path in Path(f).rglob("*") if path.is_file()]


def assert_clean(*haystacks):
    for haystack in haystacks:
        data = (haystack.encode() if isinstance(haystack, str) else haystack).lower()
        assert [secret for secret in SECRETS if secret.lower().encode() in data] == []


def dump():
    text = io.StringIO()
    call_command("dumpdata", stdout=text)
    return text.getvalue()


@pytest.mark.django_db(transaction=True)
def test_the_name_reaches_no_file_row_log_page_or_export(
    client, curator, settings, own_files, caplog, capfd, tmp_path, monkeypatch
):
    caplog.set_level(logging.DEBUG)
    (spool := tmp_path / "spool").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spool))
    files = [planted_dicom(), planted_picture("PNG"), planted_picture("JPEG"), planted_dicom()[:-9]]
    files.append(zipped({f"{NAME}/{NUMBER}.{NAME}": NAME}))
    with pytest.raises(AssertionError):
        assert_clean(files[0])

    client.force_login(curator)
    batch = uuid4()
    for data in files:
        form = {"file": SimpleUploadedFile(f"{NAME}.{NUMBER}", data)}
        response = client.post(reverse("upload:add_file", args=[batch]), form)
        assert files_in(spool) == []  # what a crash at this moment would leave
        assert_clean(b"".join(response.streaming_content))
    assert_clean(dump())
    finish(client, batch)
    query = {"image": SimpleUploadedFile(f"{NAME}.dcm", files[0])}
    pages = [client.post(reverse("upload:query"), query, follow=True)]
    index_all()
    assert (Case.objects.count(), Image.objects.count()) == (3, 4)

    pages.append(client.get(reverse("upload:drafts", args=[batch])))
    for case in Case.objects.all():
        views = [
            "viewing:case",
            "curation:edit",
            "curation:similar",
            "upload:redact",
            "upload:case_masks",
        ]
        pages += [client.get(reverse(view, args=[case.token])) for view in views]
    for image in Image.objects.all():
        assert not store.picture_of(image)[INK].any()
        views = ["viewing:thumbnail", "viewing:display", "viewing:values"]
        pages += [client.get(reverse(view, args=[image.token])) for view in views]
    assert {page.status_code for page in pages} == {200}
    call_command("export_cases", tmp_path / "export.zip")
    with zipfile.ZipFile(tmp_path / "export.zip") as export:
        assert_clean(*export.namelist(), *map(export.read, export.namelist()))
    assert_clean(*(page.serialize() for page in pages), dump(), caplog.text, *capfd.readouterr())
    assert_clean(*files_in(settings.DATA_DIR, own_files, spool))


@pytest.mark.parametrize(
    "typed",
    [
        {"history": "Mrs QUIMBY had a headache"},
        {"reference": "px-4471902"},
        {"findings": "Compare with ac8812377."},
    ],
)
def test_the_editor_catches_the_name_after_the_header_is_gone(staff, teacher, typed):
    upload(staff, planted_dicom())
    case = Case.objects.get()
    with pytest.raises(Refusal, match="name or number"):
        descriptions.save(case, typed, by=teacher, version=case.version)
    assert_clean(dump())
    descriptions.save(case, {"history": "A headache"}, by=teacher, version=case.version)
    assert Case.objects.get().history == "A headache"


def test_two_patients_of_one_name_cannot_be_linked_by_its_hashes(staff):
    upload(staff, *(dicom(PatientName=NAME, StudyInstanceUID=f"1.{n}") for n in range(2)))
    first, second = (set(case.origins.get().words) for case in Case.objects.all())
    assert first and second and first.isdisjoint(second)
