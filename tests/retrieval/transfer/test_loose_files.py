import csv
import shutil

import numpy as np
import pytest
from django.core import serializers

from retrieval.archive import images, vocabulary
from retrieval.engine import imaging
from retrieval.models import Case, Diagnosis, Revision
from tests.support.collections import (
    csv_text,
    picture,
    run_command,
    run_import,
    stored_files,
    write,
)
from tests.support.dicom import RAMP, dicom, series, zipped

pytestmark = pytest.mark.django_db

WHO = {"PatientName": "Quixote^Alonso", "PatientID": "ZX884213"}


def pictures(*names):
    return {name: picture(seed) for seed, name in enumerate(names)}


def titles():
    return sorted(case.title for case in Case.objects.all())


def test_one_folder_for_each_diagnosis(tmp_path):
    names = "glioma/1.png", "glioma/more/2.png", "pituitary_tumour/1.png", "no_tumor/1.png", "5.png"
    files = {f"set/train/{name}": data for name, data in pictures(*names).items()}
    report = run_import(write(tmp_path, files | {"notes.md": "x", "set/.DS_Store": "x"}))
    assert titles() == [
        "glioma",
        "glioma",
        "no diagnosis recorded",
        "no tumour",
        "pituitary tumour",
    ]
    assert [skipped.place for skipped in report.skipped] == ["notes.md", "folders"]
    assert report.problems == []
    assert run_import(tmp_path).unchanged == 5


def test_a_zip_of_folders_with_masks(tmp_path):
    mask = imaging.to_png(np.pad(np.full((8, 8), 255, np.uint8), 28))
    files = pictures("us/benign/a.png", "us/malignant/b.png") | {"us/benign/a_mask.png": mask}
    run_import(write(tmp_path, {"us.zip": zipped(files)}) / "us.zip")
    found = [
        (case.pathology, len(case.images.get().outlines)) for case in Case.objects.order_by("pk")
    ]
    assert found == [("benign", 1), ("malignant", 0)]


@pytest.mark.parametrize(
    "folders",
    [
        ("Ann Thomas", "Bo Li"),
        ("glioma", "kyste", "normal"),
        ("Paloma", "glioma"),
        ("Ganapathy S", "Petraitis J"),
        ("Ganapathy", "Petraitis"),
        ("Glioma - Ann Thomas", "Meningioma - Bo Li"),
    ],
)
def test_unfamiliar_folders_are_asked_about(tmp_path, folders):
    write(tmp_path, pictures(*(f"{folder}/1.png" for folder in folders)))
    said, error = run_command("import_cases", tmp_path)
    assert "--folders diagnoses" in error and folders[0] not in said + error
    assert not (Case.objects.exists() or Diagnosis.objects.exclude(source="built-in").exists())
    run_import(tmp_path, folder_names="diagnoses")
    assert titles() == list(folders)


@pytest.mark.parametrize(
    ("folders", "answer", "expected"),
    [
        (["class_a", "class_b"], "diagnoses", ["class a", "class b"]),
        (["No Finding", "Pleural_Effusion"], "auto", ["Pleural Effusion", "normal"]),
        (["Kyste", "glioma"], "auto", ["glioma", "kyste"]),
        (["glioma"], "auto", ["glioma"]),
        (["benign/fibroadenoma", "malignant/DCIS"], "auto", ["DCIS", "fibroadenoma"]),
        (["benign/Ganapathy", "normal/Petraitis"], "auto", ["benign tumour", "normal"]),
        (["train/zyste", "test/narbe"], "diagnoses", ["narbe", "zyste"]),
        (["0", "1"], "diagnoses", ["0", "1"]),
        (["Ann Thomas", "glioma"], "ignore", ["no diagnosis recorded"] * 2),
    ],
)
def test_what_folders_say(tmp_path, folders, answer, expected):
    vocabulary.term(Diagnosis, "kyste")
    write(tmp_path, pictures(*(f"{folder}/1.png" for folder in folders)))
    run_import(tmp_path, folder_names=answer)
    assert titles() == expected


def test_the_folders_may_be_named_one_by_one(tmp_path):
    write(tmp_path, pictures("glioma/1.png", "meningioma/1.png", "zyste/1.png"))
    run_import(tmp_path / "glioma", tmp_path / "meningioma")
    run_import(tmp_path / "zyste", folder_names="diagnoses")
    assert titles() == ["glioma", "meningioma", "zyste"]


def test_messages_leave_out_a_folder_that_is_named_after_its_patient(tmp_path):
    files = {"a": dicom(**WHO), "b": dicom(**WHO)[:-99], "report.rtf": "x"}
    write(tmp_path, {f"QUIXOTE_ALONSO/{name}": data for name, data in files.items()})
    said, _ = run_command("import_cases", tmp_path)
    assert "…/b: The DICOM file is truncated" in said and "QUIXOTE" not in said


def test_files_named_one_by_one(tmp_path):
    write(tmp_path, pictures("glioma/a.png", "meningioma/b.png") | {"c.png": b"\x89PNG"})
    report = run_import(*sorted(tmp_path.rglob("*.png")))
    assert (titles(), len(report.problems)) == (["no diagnosis recorded"] * 2, 1)


def test_dicom_is_grouped_by_study_and_ordered_by_position(tmp_path, own_files):
    slices = series(5, PatientAge="093Y", PatientSex="F", BodyPartExamined="CHEST", **WHO)
    files = {f"Quixote/SE1/IM{9 - n}": data for n, data in enumerate(slices)}
    files["glioma/x"] = dicom(RAMP[::2], StudyInstanceUID="1.9", **WHO)
    run_import(write(tmp_path, files), folder_names="diagnoses")
    case, other = Case.objects.order_by("pk")
    assert (case.type.name, case.modality, case.age, case.sex) == ("thoracic", "CT", 90, "F")
    assert case.patient == other.patient
    assert [images.frame_of(image).pixels[0, 0] + 1000 for image in case.images.all()] == [
        *range(5)
    ]
    assert [image.is_key for image in case.images.all()] == [False, False, True, False, False]
    rows = [row for model in (Case, Diagnosis, Revision) for row in model.objects.all()]
    kept = serializers.serialize("json", rows).encode()
    kept += b"".join(path.read_bytes() for path in stored_files(own_files))
    assert b"Quixote" not in kept and b"884213" not in kept


def test_the_rest_of_a_series_joins_its_stack_in_order(tmp_path):
    slices = series(4)
    run_import(write(tmp_path, {"a": slices[1], "b": slices[3]}))
    run_import(write(tmp_path, {"c": slices[0], "d": slices[2]}))
    stack = Case.objects.get().images.filter(series__position=0)
    assert [images.frame_of(image).pixels[0, 0] + 1000 for image in stack] == [0, 1, 2, 3]


@pytest.mark.parametrize("column", ["case", "history", "diagnosis", "caption"])
def test_text_that_repeats_the_header_is_caught(tmp_path, own_files, column):
    write(tmp_path, {"x.dcm": dicom(**WHO), "cases.csv": f"file,{column}\nx.dcm,Mr Quixote fell"})
    said, error = run_command("import_cases", tmp_path)
    assert error and f"line 2: “{column}”: “M* *******” may be the patient" in said
    assert not (Case.objects.exists() or stored_files(own_files))


def test_the_header_is_remembered_after_it_is_gone(tmp_path):
    run_import(write(tmp_path, {"x.dcm": dicom(**WHO)}))
    run_command("export_cases", tmp_path / "out.zip")
    shutil.unpack_archive(tmp_path / "out.zip", tmp_path / "out")
    (row,) = csv.DictReader((tmp_path / "out/cases.csv").read_text("utf-8-sig").splitlines())
    manifest = csv_text([row, (row | {"history": "Quixote fell"}).values()])
    report = run_import(write(tmp_path / "out", {"cases.csv": manifest}), apply_changes=True)
    assert "“Q******” may be the patient" in report.problems[0].cause


def test_a_multi_frame_file_in_a_manifest_is_a_stack(tmp_path):
    frames = dicom(np.stack([RAMP, RAMP + 1, RAMP + 2]))
    run_import(write(tmp_path, {"x": frames, "cases.csv": "file,outline\nx,1 1;9 1;9 9"}))
    found = [(i.frame, i.is_key, bool(i.outlines)) for i in Case.objects.get().images.all()]
    assert found == [(0, False, False), (1, True, True), (2, False, False)]


def test_a_table_about_something_else_is_no_manifest(tmp_path):
    report = run_import(write(tmp_path, pictures("a.png") | {"doses.csv": "kV,mAs\n120,80"}))
    assert (report.added, report.skipped[0].place) == (1, "doses.csv")
    assert report.skipped[0].cause.startswith("This table was not read")


def test_two_possible_manifests_are_not_guessed_between(tmp_path):
    write(tmp_path, pictures("a.png") | {"old.csv": "file\na.png", "new.csv": "file\na.png"})
    assert "Both new.csv and old.csv" in run_command("import_cases", tmp_path)[1]


def test_a_zip_entry_lands_nowhere(tmp_path):
    write(tmp_path / "in", {"x.zip": zipped(pictures("../../out.png"))})
    assert run_import(tmp_path / "in/x.zip").added == 1
    assert not list(tmp_path.parent.rglob("out.png"))


def test_a_manifest_named_beside_its_own_images_labels_them(tmp_path):
    write(tmp_path, pictures("a/1.png") | {"cases.csv": "file,case,diagnosis\na/1.png,x,glioma"})
    run_import(tmp_path / "a", tmp_path / "cases.csv")
    assert titles() == ["glioma"]
