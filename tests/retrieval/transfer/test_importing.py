import io
from itertools import islice

import numpy as np
import pytest
from django.core.files.storage import FileSystemStorage
from PIL import Image as Picture

from retrieval.archive import features, patients
from retrieval.engine import imaging, regions
from retrieval.models import Case, Diagnosis, Image, Job, State
from retrieval.models.vocabulary import Source
from retrieval.transfer import importing
from retrieval.transfer.queries import read_queries
from retrieval.transfer.reading.survey import Reading, survey_paths
from retrieval.transfer.report import Report
from retrieval.transfer.writing import Options
from tests.support.collections import (
    collection,
    picture,
    run_command,
    run_import,
    stored_files,
    write,
)

pytestmark = pytest.mark.django_db

MANIFEST = """file,case,patient,type,pathology,diagnosis,outline,caption
a.png,one,HOSP-99173,Brain,benign,Meningioma,16 16;32 16;32 48,Axial
b.png,one,,,,,,
c.png,two,hosp-99173,cerebral,,meningioma,,
d.png,,,,,,,
"""


def new_terms():
    return list(Diagnosis.objects.filter(source=Source.CASE))


def test_the_command_leaves_cases_ready_to_search(tmp_path):
    said, error = run_command("import_cases", collection(tmp_path, MANIFEST), "--publish")
    assert error is None and "3 cases added, 4 images, 3 published" in said
    one, two, unnamed = Case.objects.published().order_by("pk")
    assert (one.type.name, one.tumour, two.tumour) == ("cerebral", True, None)
    assert one.diagnosis == two.diagnosis
    assert one.patient == two.patient == patients.pseudonym("hosp-99173") != unnamed.patient
    first = one.images.first()
    assert (first.caption, first.outlines) == ("Axial", [[[0.25, 0.25], [0.5, 0.25], [0.5, 0.75]]])
    assert unnamed.reference.startswith("case-")
    assert features.lacking(Image.objects.searched(), features.standard()) == []


def test_in_the_background_the_vectors_are_left_to_workers(tmp_path):
    run_command("import_cases", collection(tmp_path, MANIFEST), "--background")
    assert Job.objects.filter(kind=features.JOB_KIND).count() == 4
    assert not Case.objects.published().exists()


def test_a_second_run_adds_nothing_and_may_publish(tmp_path, own_files):
    run_import(collection(tmp_path, MANIFEST))
    again = run_import(tmp_path)
    assert (again.added, again.unchanged, again.changes) == (0, 3, [])
    assert set(Case.objects.values_list("version", flat=True)) == {1}
    assert run_import(tmp_path, publish=True).published == Case.objects.published().count() == 3
    assert len(stored_files(own_files)) == 2 * Image.objects.count() == 8


def test_a_dry_run_finds_the_same_and_stores_nothing(tmp_path, own_files):
    report = run_import(collection(tmp_path, MANIFEST, **{"d.png": b"\x89PNG"}), dry_run=True)
    assert (report.added, [problem.line for problem in report.problems]) == (2, [5])
    assert not (Case.objects.exists() or new_terms() or stored_files(own_files))


def test_bad_rows_are_named_and_go_in_once_mended(tmp_path, own_files):
    collection(tmp_path, MANIFEST, **{"b.png": picture(1)[:200], "c.png": b""})
    (tmp_path / "d.png").unlink()
    said, error = run_command("import_cases", tmp_path, "--publish")
    assert "3 left out" in error
    for line, cause in [
        (3, "The PNG file is truncated"),
        (4, "The file is empty"),
        (5, "The file was not found"),
    ]:
        assert f"cases.csv, line {line}: {cause}" in said
    assert len(stored_files(own_files)) == 2
    assert not run_import(collection(tmp_path, MANIFEST), publish=True).problems
    assert Case.objects.get(reference="one").images.count() == 2
    assert Image.objects.count() == 4


def test_a_refused_case_leaves_no_file_or_term(tmp_path, own_files):
    report = run_import(collection(tmp_path, f"file,diagnosis,credit\na.png,new,{'x' * 2001}"))
    assert "limit of 2,000" in report.problems[0].cause
    assert not (new_terms() or stored_files(own_files))


def test_a_manifest_reaches_nothing_outside_its_folder(tmp_path):
    secret = write(tmp_path, {"secret.png": picture(9)}) / "secret.png"
    rows = ["../secret.png", str(secret), "x/../../secret.png", "link.png", "up/secret.png"]
    folder = collection(tmp_path / "in", "\n".join(["file", *rows]))
    (folder / "link.png").symlink_to(secret)
    (folder / "up").symlink_to(tmp_path)
    assert len(run_import(folder).problems) == 5
    assert not Case.objects.exists()


def test_letter_case_and_extension_may_be_left_loose(tmp_path):
    report = run_import(collection(tmp_path, "file\nA.PNG\nb\nc\n", **{"c.jpg": b"other"}))
    assert report.added == 2 and "Several files" in report.problems[0].cause


def test_a_stopped_import_keeps_whole_cases_and_resumes(tmp_path, own_files, monkeypatch):
    monkeypatch.setattr(importing, "_BATCH_CASES", 1)
    with survey_paths([collection(tmp_path, MANIFEST)], Reading()) as found:
        steps = importing.import_collections(found, Options(), Report())
        list(islice(steps, 2))
        steps.close()
    assert (Case.objects.count(), len(stored_files(own_files))) == (1, 4)
    assert run_import(tmp_path).added == 2


def test_a_full_disk_stops_it_with_one_line(tmp_path, own_files, monkeypatch):
    save = FileSystemStorage.save

    def nearly_full(storage, name, content):
        if name.endswith(".jpg"):
            raise OSError(28, "No space left on device")
        return save(storage, name, content)

    monkeypatch.setattr(FileSystemStorage, "save", nearly_full)
    assert "disk is full" in run_command("import_cases", collection(tmp_path, MANIFEST))[1]
    assert not (Case.objects.exists() or stored_files(own_files))


def test_a_mask_becomes_outlines(tmp_path):
    mask = np.zeros((64, 64), np.uint8)
    mask[8:24, 32:48] = mask[40:50, 5:15] = 1
    jpeg = io.BytesIO()
    Picture.fromarray(255 * mask).save(jpeg, "JPEG")
    files = {
        "m.png": imaging.to_png(mask),
        "m.jpg": jpeg.getvalue(),
        "n.png": imaging.to_png(mask[:30]),
    }
    report = run_import(collection(tmp_path, "file,mask\na,m.png\nb,m.jpg\nc,n.png", **files))
    traced = [regions.to_mask(image.outlines, 64, 64) for image in Image.objects.all()]
    assert np.array_equal(traced, [mask > 0] * 2)
    assert "Mask: It is 64 × 30" in report.problems[0].cause


@pytest.mark.parametrize(
    ("outline", "cause"), [("60 60;300 60;300 300", "outside"), (".1 .1;.5 .1;.5 .5", "fractions")]
)
def test_an_outline_at_the_wrong_scale_is_refused(tmp_path, outline, cause):
    report = run_import(collection(tmp_path, f"file,outline\na.png,{outline}"))
    assert cause in report.problems[0].cause


def test_one_picture_under_two_labels_is_a_problem(tmp_path):
    manifest = "file,diagnosis\na.png,x\ncopy.png,x\ncopy.png,y"
    report = run_import(collection(tmp_path, manifest, **{"copy.png": picture(0)}))
    assert (report.added, report.skipped[-1].line, report.problems[0].line) == (1, 3, 4)


def test_staff_neither_publish_nor_add_types(tmp_path, teacher):
    manifest = "file,type,state\na.png,chest,published\nb.png,dental,"
    report = run_import(collection(tmp_path, manifest), by=teacher, publish=True)
    assert Case.objects.values_list("state", "author").get() == (State.DRAFT, teacher.pk)
    assert "Only a curator can add a type" in report.problems[0].cause


def test_the_command_maps_columns_and_names_mistakes(tmp_path):
    collection(tmp_path, "Bild;Dx;Arzt\na.png;glioma;X")
    assert "--column" in run_command("import_cases", tmp_path)[1]
    said, _ = run_command("import_cases", tmp_path, "--column=Bild=file", "--column=dx=Diagnosis")
    assert Case.objects.get().title == "glioma" and "not read: “Arzt”" in said
    assert "does not exist" in run_command("import_cases", tmp_path / "none")[1]
    assert "no image" in run_command("import_cases", write(tmp_path / "e", {"x.doc": "x"}))[1]


def test_queries_ignore_the_labels_and_fail_one_by_one(tmp_path):
    manifest = "file,tumour,outline\n./a.png,perhaps,0 0;32 0;32 32\nb.png,,wrong\n"
    path = collection(tmp_path, manifest) / "cases.csv"
    assert [(query.name, query.load()[1]) for query in read_queries(path)] == [
        ("./a.png", []),
        ("b.png", []),
    ]
    good, bad = read_queries(path, use_regions=True)
    assert good.load()[1] == [[[0, 0], [0.5, 0], [0.5, 0.5]]]
    with pytest.raises(ValueError, match="corners"):
        bad.load()
