import csv
import io
import json
import zipfile

import numpy as np
import pytest
from django.core.files.storage import default_storage

from retrieval.archive import cases, erasure, images, vocabulary
from retrieval.archive.vocabulary import entries
from retrieval.engine.imaging import Display, Frame
from retrieval.engine.imaging.frames import Lut
from retrieval.models import AuditEntry, Case, Diagnosis, Image, ImageType, Series, State
from retrieval.transfer.proposal import CASE_FIELDS
from tests.support.archive import make_case
from tests.support.collections import run_command, run_import
from tests.support.dicom import RAMP

FORMULA = '=HYPERLINK("x");+1'


@pytest.fixture
def exported(db, tmp_path):
    for state in State:
        make_case(state=state, patient="shared", age=0, sex="F", discussion="Two\nlines, ≥ “µ”")
    make_case("chest", "normal", type="dental", history=FORMULA, credit="'-quoted", tumour=None)
    lut = Lut.of(np.arange(4096, dtype=np.uint16), first=-100, bits=12)
    frames = [
        Frame(RAMP, Display(intercept=-1024, window=(40, 400), aspect=2), spacing=(0.7, 0.35)),
        Frame(RAMP, Display(voi_lut=lut, invert=True)),
        *[Frame(np.zeros((8, 8), np.uint8))] * 2,
        *(Frame(RAMP.astype(kind)) for kind in ("i1", "u2", "i4", "u4", "f4")),
        Frame(np.abs(RAMP).astype("i4")),
        Frame(np.random.default_rng(0).integers(0, 256, (9, 7, 3), np.uint8)),
    ]
    series = [Series() for _ in range(3)]
    staged = [
        images.stage(frame, series=series[n // 4], is_key=n in (1, 9), caption="@" * (n == 2))
        for n, frame in enumerate(frames)
    ]
    for number, image in enumerate(staged):
        image.frame = number % 4
    staged[0].outlines = [[[0.123457, 0.1], [0.9, 0.2], [0.5, 1.0]], [[0, 0], [0.1, 0], [0, 0.3]]]
    cases.create(Case(), staged, by=None)
    term = Diagnosis.objects.get(name="meningioma")
    term.synonyms, term.radlex = ["dural tumour"], "RID1"
    term.parent = vocabulary.term(Diagnosis, "brain tumour")
    term.save()
    assert run_command("export_cases", tmp_path / "out.zip")[1] is None
    return tmp_path / "out.zip"


def everything():
    of_image = [
        "series__position",
        "frame",
        "is_key",
        "caption",
        "annotations",
        "content",
        "width",
        "height",
        "display",
        "spacing",
    ]
    return entries.exported(Case.objects.all()), {
        case.reference: (
            [str(getattr(case, name)) for name in [*CASE_FIELDS, "state", "synthetic"]],
            list(case.images.values_list(*of_image)),
        )
        for case in Case.objects.all()
    }


def empty_the_archive():
    erasure.erase(Case.objects.all(), by=None)
    Diagnosis.objects.all().delete()
    ImageType.objects.all().delete()


def unpacked(exported, edit=lambda text: text, name="cases.csv"):
    folder = exported.with_suffix("")
    with zipfile.ZipFile(exported) as archive:
        archive.extractall(folder)
    (folder / name).write_bytes(edit((folder / name).read_bytes().decode()).encode())
    return folder


@pytest.mark.parametrize("publish", [False, True])
def test_an_export_imports_back_to_the_same_archive(exported, settings, publish):
    before = everything()
    empty_the_archive()
    settings.PATIENT_KEY = "another site's key"
    assert run_import(exported, publish=publish).problems == []
    assert everything() == before
    assert AuditEntry.objects.filter(action="exported").count() == 1


def test_importing_it_where_it_came_from_changes_nothing(exported):
    report = run_import(exported, publish=True, apply_changes=True)
    assert (report.unchanged, report.changes, report.problems, report.published) == (6, [], [], 0)


def test_an_export_can_be_edited_and_brought_back(exported):
    folder = unpacked(exported, lambda text: text.replace("Two\nlines", "Better"))
    with cases.editing(Case.objects.get(state=State.WITHDRAWN), by=None) as case:
        case.discussion = "Edited since"
    run_import(folder, apply_changes=True)
    kept = Case.objects.exclude(discussion="").values_list("discussion", flat=True)
    assert sorted(text[:6] for text in kept) == ["Better"] * 3 + ["Edited"]


def test_no_cell_is_a_formula(exported):
    with zipfile.ZipFile(exported) as archive:
        rows = list(csv.reader(io.StringIO(archive.read("cases.csv").decode("utf-8-sig"))))
    assert f"'{FORMULA}" in (cells := [cell for row in rows for cell in row])
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_staff_get_only_drafts_from_an_export(exported, teacher):
    erasure.erase(Case.objects.all(), by=None)
    run_import(exported, by=teacher, restore_erased=True)
    assert set(Case.objects.values_list("state", flat=True)) == {State.DRAFT, State.IN_REVIEW}


def test_a_newer_format_is_refused(exported):
    folder = unpacked(
        exported, lambda t: json.dumps(json.loads(t) | {"version": 3}), "lookalike.json"
    )
    assert "newer Lookalike" in run_command("import_cases", folder)[1]


def test_it_overwrites_nothing_unasked_and_names_a_lost_image(exported):
    assert "exists" in run_command("export_cases", exported)[1]
    default_storage.delete(Image.objects.filter(case__state=State.PUBLISHED)[0].pixels_path)
    said, error = run_command("export_cases", exported, "--overwrite", "--published")
    assert "file is missing" in said and "1 left out" in error
    assert [path.name for path in exported.parent.iterdir()] == ["out.zip"]
