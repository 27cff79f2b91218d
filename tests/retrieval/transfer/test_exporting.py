import csv
import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from retrieval.archive import cases, erasure, images, vocabulary
from retrieval.archive.vocabulary import built_in, entries
from retrieval.engine import regions
from retrieval.engine.imaging import Display, Frame, Placement
from retrieval.engine.imaging.frames import Lut
from retrieval.models import AuditEntry, Case, Diagnosis, Finding, Image, ImageType, Series, State
from retrieval.transfer.proposal import CASE_FIELDS
from tests.support.archive import make_case
from tests.support.collections import run_command, run_import
from tests.support.dicom import RAMP

WINDOW = {"level": 40.0, "width": 80.0}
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
    frames[1] = replace(frames[1], placement=Placement("left", "CC", ("A", "R"), (1.0, 2.5, -3.0)))
    series = [Series(name="T1 | T2", frame_of_reference="ab" * 16), Series(), Series(study="Later")]
    staged = [
        images.stage(frame, series=series[n // 4], is_key=n in (1, 9), caption="@" * (n == 2))
        for n, frame in enumerate(frames)
    ]
    for number, image in enumerate(staged):
        image.frame = number % 4
    staged[0].outlines = [[[0.123457, 0.1], [0.9, 0.2], [0.5, 1.0]], [[0, 0], [0.1, 0], [0, 0.3]]]
    found = [Finding(text="No | bleed", present=False), Finding(text="Mass"), Finding(text="mass")]
    staged[2].annotations = [
        {"kind": "arrow", "points": [[0, 0], [0.5, 0.5]], "text": "=µ", "finding": found[2].key},
        {"kind": "box", "points": regions.box(0.25, 0.25, 0.5, 0.5), "window": WINDOW},
    ]
    names = ["Effusion|Mass", "Lump", "abscess"]
    primary, *others = (vocabulary.term(Diagnosis, name) for name in names)
    described = Case(diagnosis=primary, tags=["exam", "a|b"], difficulty="hard", modality="PET/CT")
    cases.create(described, staged, by=None, lists=cases.Lists(others[:1], others, found))
    term = Diagnosis.objects.get(name="meningioma")
    term.synonyms, term.radlex = ["dural tumour"], "RID1"
    term.parent = vocabulary.term(Diagnosis, "brain tumour")
    term.save()
    assert run_command("export_cases", tmp_path / "out.zip")[1] is None
    return tmp_path / "out.zip"


def everything():
    of_image = [
        "series__position",
        "series__name",
        "series__study",
        "series__frame_of_reference",
        "placement",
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
            [list(map(str, terms)) for terms in (case.further_diagnoses, case.differential)],
            list(case.listed_findings.values_list("key", "text", "present")),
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


def test_a_renamed_standard_type_comes_back_with_its_synonyms(db, tmp_path, settings):
    make_case()
    kind = ImageType.objects.named("cerebral")
    kind.name, kind.synonyms = "brain", [name for name in kind.other_names if name != "brain"]
    kind.synonyms.append("cerebral")
    kind.save()
    run_command("export_cases", tmp_path / "out.zip")
    before = everything()
    empty_the_archive()
    built_in.install()
    assert ImageType.objects.named("brain").name == "cerebral"
    assert run_import(tmp_path / "out.zip", restore_erased=True).problems == []
    assert Case.objects.get().type == ImageType.objects.named("head")
    assert [sorted(terms, key=str) for terms in everything()[0].values()] == [
        sorted(terms, key=str) for terms in before[0].values()
    ]


def test_more_terms_in_an_export_cost_hardly_any_more_queries(exported):
    def with_terms(text):
        about = json.loads(text)
        about["diagnoses"] += [
            {"name": f"term {n}", "parent": f"term {n // 9}"} for n in range(2000)
        ]
        return json.dumps(about)

    counts = []
    for edit in (str, with_terms):
        folder = unpacked(exported, edit, "lookalike.json")
        empty_the_archive()
        with CaptureQueriesContext(connection) as queries:
            assert run_import(folder, restore_erased=True).added == 6
        counts.append(len(queries))
    assert Diagnosis.objects.count() > 2000 and counts[1] < counts[0] + 100
