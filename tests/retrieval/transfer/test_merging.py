import json

import numpy as np
import pytest

from retrieval.archive import cases, images, joining, series
from retrieval.engine import regions
from retrieval.intake import redaction
from retrieval.models import Case, Image, State
from retrieval.models.imports import ImportRecord
from tests.support.collections import collection, csv_text, run_command, run_import, write
from tests.support.dicom import RAMP, dicom

HEADER = "file,case,diagnosis,history,tumour,pathology,caption\n"
FIRST = HEADER + "a.png,one,glioma,Headache,yes,,Axial\n"
SECOND = HEADER + "a.png,one,meningioma,Seizure,yes,,Coronal\n"


@pytest.fixture
def case(db, tmp_path):
    run_import(collection(tmp_path, FIRST), publish=True)
    return Case.objects.get()


def edit(case, **fields):
    with cases.editing(case, by=None):
        for name, value in fields.items():
            setattr(case, name, value)


def held():
    case = Case.objects.get()
    return case.title, case.history, case.images.first().caption


def test_changes_are_shown_and_wait_for_confirmation(case, tmp_path):
    said, _ = run_command("import_cases", collection(tmp_path, SECOND), "--publish")
    assert "cases.csv, line 2: diagnosis “glioma” → “meningioma”" in said
    assert held() == ("glioma", "Headache", "Axial")
    run_command("import_cases", tmp_path, "--apply-changes")
    assert held() == ("meningioma", "Seizure", "Coronal")
    assert run_import(tmp_path).changes == []
    run_import(collection(tmp_path, FIRST), apply_changes=True)
    assert held() == ("glioma", "Headache", "Axial")


def test_a_later_edit_is_never_overwritten(case, tmp_path):
    edit(case, history="Corrected")
    assert run_import(tmp_path, apply_changes=True).changes == []
    for _ in range(2):
        report = run_import(collection(tmp_path, SECOND), apply_changes=True)
        assert held() == ("meningioma", "Corrected", "Coronal")
        assert [change.field for change in report.changes if change.overruled] == ["history"]


def test_a_renamed_term_is_no_change(case, tmp_path):
    case.diagnosis.name = "diffuse glioma"
    case.diagnosis.save()
    report = run_import(tmp_path, apply_changes=True)
    assert (report.changes, report.new_terms, held()[0]) == ([], set(), "diffuse glioma")


def test_a_blank_clears_but_a_missing_column_does_not(case, tmp_path):
    run_import(collection(tmp_path, "file,case,history\na.png,one,\n"), apply_changes=True)
    assert held() == ("glioma", "", "Axial")


def test_a_change_that_contradicts_an_edit_is_held_back(case, tmp_path):
    edit(case, pathology="benign")
    report = run_import(collection(tmp_path, FIRST.replace("yes", "no")), apply_changes=True)
    assert report.changes[0].overruled and Case.objects.get().tumour


def test_redacted_pixels_do_not_come_back(case, tmp_path, curator):
    redaction.redact({case.images.get(): [regions.box(0, 0, 1, 1)]}, by=curator)
    run_import(collection(tmp_path, SECOND), publish=True, apply_changes=True)
    assert not images.picture_of(case.images.get()).any()
    assert held()[2] == "Coronal"


@pytest.mark.parametrize("state", [State.WITHDRAWN, State.DRAFT])
def test_a_case_that_was_taken_down_stays_down(case, tmp_path, state):
    edit(case, state=state)
    run_import(tmp_path, publish=True, apply_changes=True)
    assert Case.objects.get().state == state


def test_a_new_image_joins_a_published_case_only_when_confirmed(case, tmp_path):
    assert run_import(collection(tmp_path, FIRST + "b.png,one")).unconfirmed == 1
    assert case.images.count() == 1
    run_import(tmp_path, apply_changes=True)
    assert list(case.images.values_list("series__position", flat=True)) == [0, 1]


def test_another_collection_with_the_same_references_is_not_merged(case, tmp_path):
    report = run_import(collection(tmp_path, HEADER + "b.png,one,cyst"), apply_changes=True)
    assert "other images" in report.problems[0].cause and held()[0] == "glioma"


def test_staff_cannot_change_a_published_case(case, tmp_path, teacher):
    report = run_import(collection(tmp_path, SECOND), by=teacher, apply_changes=True)
    assert "only a curator" in report.problems[0].cause
    assert report.changes == [] and held()[0] == "glioma"


def test_the_record_keeps_none_of_the_text(case):
    assert "Headache" not in json.dumps(ImportRecord.objects.get().fields)


def described(diagnosis, present, series, finding):
    arrow = [{"kind": "arrow", "points": [[0, 0], [0.5, 0.5]], "finding": finding}]
    header = "file case diagnosis findings_present findings_absent differential tags difficulty"
    row = ["a.png", "one", diagnosis, present, "Bleed", "abscess", "exam|on call", "hard"]
    return csv_text(
        [[*header.split(), "series_name", "annotations"], [*row, series, json.dumps(arrow)]]
    )


def lists():
    case = Case.objects.get()
    findings = {each.key: (each.text, each.present) for each in case.listed_findings.all()}
    (arrow,) = case.images.get().annotations
    terms = [list(map(str, each)) for each in (case.further_diagnoses, case.differential)]
    return *terms, list(findings.values()), findings[arrow["finding"]][0], case.series.get().name


def test_lists_series_and_annotations_are_imported_and_merged(case, tmp_path):
    run_import(collection(tmp_path, described("glioma|Lump", "Mass|Shift", "T1", "shift")))
    assert not case.listed_findings.exists()
    run_import(tmp_path, apply_changes=True)
    findings = [("Mass", True), ("Shift", True), ("Bleed", False)]
    assert lists() == (["Lump"], ["abscess"], findings, "Shift", "T1")
    assert Case.objects.values_list("tags", "difficulty").get() == (["exam", "on call"], "hard")
    assert run_import(tmp_path).changes == []

    with cases.editing(case, by=None):
        case.series.update(name="T1 with contrast")
    collection(tmp_path, described("glioma", "Mass", "T2", "Mass"))
    report = run_import(tmp_path, apply_changes=True)
    assert lists() == ([], ["abscess"], findings[::2], "Mass", "T1 with contrast")
    assert [each.field for each in report.changes if each.overruled] == ["series name of series 1"]


def test_a_term_never_fills_in_the_nature(db, tmp_path):
    run_import(collection(tmp_path, "file,diagnosis\na.png,Glioblastoma"))
    case = Case.objects.get()
    assert case.diagnosis.nature and (case.tumour, case.pathology) == (None, "")


def with_blank_ends(seed):
    scan = np.random.default_rng(seed).integers(0, 256, (32, 32), np.uint8)
    return dicom(np.stack([scan * 0, scan, scan * 0]))


def test_a_removed_series_does_not_come_back_as_its_blank_slices(db, tmp_path):
    files = {f"{n}.dcm": with_blank_ends(n) for n in (1, 2)}
    run_import(collection(tmp_path, "file,case,series_name\n1.dcm,x,T1\n2.dcm,x,T2", **files))
    case = Case.objects.get()
    series.remove(case, case.series.first().images.all(), by=None)
    report = run_import(tmp_path, apply_changes=True)
    assert (report.unchanged, report.changes) == (1, [])
    assert [(each.name, each.images.count()) for each in case.series.all()] == [("T2", 3)]


def test_blank_slices_do_not_make_one_case_of_two_with_the_same_reference(db, tmp_path):
    for n in (1, 2):
        report = run_import(
            collection(tmp_path, "file,case\na.dcm,1", **{"a.dcm": with_blank_ends(n)})
        )
    assert "other images" in report.problems[0].cause and Image.objects.count() == 3


@pytest.mark.parametrize("edit", ["joined", "renamed"])
def test_a_case_that_lives_on_under_another_reference_is_not_added_again(tmp_path, curator, edit):
    run_import(collection(tmp_path, "file,case\na.png,1\nb.png,2"))
    first, second = Case.objects.order_by("pk")
    if edit == "joined":
        joining.join(first, second, by=curator, same_patient=True)
    else:
        with cases.editing(second, by=curator):
            second.reference = "hip"
    assert (run_import(tmp_path).unchanged, Image.objects.count()) == (2, 2)


def test_a_study_from_before_shutters_were_read_is_not_doubled_unasked(db, tmp_path):
    run_import(write(tmp_path, {"a.dcm": dicom(StudyInstanceUID="1.2")}))
    case = Case.objects.get()
    case.origins.update(batch=None)
    case.images.get().provenance.delete()
    write(tmp_path, {"a.dcm": dicom(RAMP.clip(0), StudyInstanceUID="1.2")})
    assert (run_import(tmp_path, publish=True).unconfirmed, Image.objects.count()) == (1, 1)
