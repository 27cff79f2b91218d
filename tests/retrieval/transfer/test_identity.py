"""What an import does about names: in the pixels, and in the text."""

import json

import numpy as np
import pytest

from retrieval.archive import erasure, identity, images
from retrieval.engine import imaging
from retrieval.models import Case, Image, State
from retrieval.transfer.reading.description import write_description
from tests.retrieval.transfer.test_views import send
from tests.retrieval.upload.test_planted_name import dump
from tests.support.collections import collection, csv_text, picture, run_command, run_import, write
from tests.support.dicom import dicom
from tests.support.uploading import with_text

pytestmark = pytest.mark.django_db

PIXELS, INK = with_text()
NAMED = {"a.png": imaging.to_png(PIXELS)}


@pytest.mark.parametrize("manifest", ["file\na.png", "file,case\na.png,x"])
@pytest.mark.parametrize("first", [[], ["--keep-text"]])
def test_the_command_masks_unless_told_and_knows_the_file_either_way(tmp_path, manifest, first):
    write(tmp_path, NAMED | {"cases.csv": manifest})
    said, _ = run_command("import_cases", tmp_path, "--background", *first)
    assert ("1 with text masked" in said) != bool(first)
    for keep_text in (False, True):
        assert run_import(tmp_path, keep_text=keep_text, apply_changes=True).unchanged == 1
    assert images.picture_of(Image.objects.get())[INK].any() == bool(first)


def test_a_deep_picture_that_was_stored_without_a_window_is_known(tmp_path):
    pixels = PIXELS.astype(np.uint16) + 32768
    pixels[:40], pixels[99, 99] = 0, 65535
    write(tmp_path, {"a.png": imaging.to_png(pixels)})
    assert imaging.decode_key(imaging.to_png(pixels))[0].display.window
    write(tmp_path, {"cases.csv": "file,case,display\na.png,x,{}"})
    run_import(tmp_path, keep_text=True)
    report = run_import(write(tmp_path, {"cases.csv": "file,case\na.png,x"}))
    assert (report.unchanged, report.problems) == (1, [])


def test_a_screen_is_masked_even_when_text_is_kept_and_is_never_the_key_image(tmp_path):
    says = {"BurnedInAnnotation": "YES", "ImageType": ["DERIVED", "SECONDARY", "SCREEN SAVE"]}
    write(tmp_path, {"a.dcm": dicom(PIXELS, **says), "cases.csv": "file,key\na.dcm,yes"})
    for _ in range(2):
        assert run_import(tmp_path, keep_text=True, publish=True).problems == []
    image = Image.objects.get()
    assert (image.is_key, image.case.state) == (False, State.DRAFT)
    assert not images.picture_of(image)[INK].any()


@pytest.mark.parametrize(
    ("patient", "column", "text", "word"),
    [
        ("Jo Testerton", "history", "Jo Testerton fell.", "Jo Testerton"),
        ("TESTERTON^JO 4471", "caption", "Mrs Testerton's hip", "Mrs Testerton"),
        ("Testerton_Jo_001", "diagnosis", "testerton hip", "testerton"),
        ("RX-0099173", "findings", "See no. 99173", "99173"),
        ("Jo Testerton", "case", "testerton-1", "testerton"),
    ],
)
def test_text_that_repeats_the_patient_cell_is_not_stored(tmp_path, patient, column, text, word):
    collection(tmp_path, csv_text([["file", "patient", column], ["a.png", patient, text]]))
    said, error = run_command("import_cases", tmp_path, "--publish", "--background")
    assert f"“{column}”: “{word[0]}*" in said and "--not-a-name" in said and error
    assert not Case.objects.exists() and word.lower() not in (dump() + said).lower()


def test_a_code_may_share_words_with_its_reference_and_its_text(tmp_path):
    row = "a.png,glioma-017-left,glioma-017,A glioma,"
    manifest = f"file,case,patient,history,diagnosis\n{row}\nb.png,,Al Baker,,Baker cyst"
    report = run_import(collection(tmp_path, manifest))
    assert (report.added, report.problems) == (2, [])
    assert identity.repeated_words(Case.objects.first(), "glioma-017-left") == []


def test_a_confirmed_word_is_imported_and_never_asked_about_again(tmp_path):
    collection(tmp_path, "file,patient,history\na.png,Al Ray,An X-ray")
    assert run_command("import_cases", tmp_path, "--background", "--not-a-name=Ray")[1] is None
    assert run_import(tmp_path, publish=True).published == 1
    assert identity.repeated_words(Case.objects.get(), "X-ray of Al Ray") == ["Al Ray"]


def test_the_page_asks_about_the_word(client, teacher):
    client.force_login(teacher)
    files = {"a.png": picture(), "cases.csv": b"file,patient,history\na.png,Al Ray,An X-ray"}
    assert 'name="not_identity" value="ray">' in send(client, files)
    assert 'value="ray" checked' in send(client, files, not_identity="ray")
    send(client, files, not_identity="ray", confirmed="on")
    assert Case.objects.get().history == "An X-ray"


def test_a_name_in_a_column_that_a_case_can_do_without_drops_that_column(tmp_path):
    marks = json.dumps([{"kind": "label", "points": [[0.5, 0.5]], "text": "Testerton"}])
    columns = ["tags", "series_name", "findings_present", "differential"]
    rows = [["file", "patient", "annotations", *columns]]
    rows.append(["a.png", "Jo Testerton", marks, *["Testerton"] * len(columns)])
    report = run_import(collection(tmp_path, csv_text(rows)))
    assert report.added == 1 and sum("may be" in each.cause for each in report.skipped) == 5
    assert "testerton" not in dump().lower()


def test_half_a_character_is_a_clear_problem(tmp_path):
    marks = '[{"kind": "label", "points": [[0.5, 0.5]], "text": "\\ud83d"}]'
    rows = [["file", "annotations"], ["a.png", marks], ["b.png", ""]]
    report = run_import(collection(tmp_path, csv_text(rows)))
    assert report.added == 1 and "half of a character" in report.problems[0].cause
    about = json.dumps(
        json.loads(write_description({"types": [], "diagnoses": [{"name": "\ud83d"}]}))
    )
    assert "half of a" in run_command("import_cases", write(tmp_path, {"lookalike.json": about}))[1]


def test_the_names_of_files_reach_no_row_or_log(tmp_path, caplog):
    caplog.set_level(0)
    files = {"Quimby 1.png": NAMED["a.png"], "Quimby 2.png": picture()[:99], "Quimby.doc": "x"}
    report = run_import(write(tmp_path, files))
    assert (report.added, len(report.problems), len(report.skipped)) == (1, 1, 1)
    assert "quimby" not in (dump() + caplog.text).lower()


def test_a_file_is_known_by_its_masked_copy_from_another_site(tmp_path, settings):
    run_import(write(tmp_path / "in", NAMED))
    run_command("export_cases", tmp_path / "out.zip")
    Case.objects.all().delete()
    settings.PATIENT_KEY = "another site's key"
    run_import(tmp_path / "out.zip")
    assert (run_import(tmp_path / "in").unchanged, Case.objects.count()) == (1, 1)


def test_a_file_that_is_added_to_an_export_is_masked_and_keeps_its_window(tmp_path):
    files = {
        "lookalike.json": write_description({"types": [], "diagnoses": []}),
        "cases.csv": "file,case\nimages/00001/0001.png,exported\nnew.dcm,added",
        "images/00001/0001.png": NAMED["a.png"],
        "new.dcm": dicom(PIXELS, WindowCenter=120, WindowWidth=240),
    }
    run_import(write(tmp_path, files))
    exported, added = Image.objects.order_by("pk")
    assert images.picture_of(exported)[INK].any() and not images.picture_of(added)[INK].any()
    assert added.display["window"] == [120, 240]


def test_a_ct_that_was_stored_without_a_window_is_known_and_stays_erased(tmp_path):
    pixels = PIXELS.astype(np.int16)
    pixels[:40] = -3000
    write(tmp_path, {"a.dcm": (file := dicom(pixels, RescaleIntercept=-24, RescaleSlope=1))})
    assert imaging.decode_key(file)[0].display.window
    plain = [["file", "case", "display"], ["a.dcm", "x", '{"intercept": -24.0}']]
    run_import(write(tmp_path, {"cases.csv": csv_text(plain)}), keep_text=True)
    report = run_import(write(tmp_path, {"cases.csv": "file,case\na.dcm,x"}))
    assert (report.unchanged, report.problems) == (1, [])
    erasure.erase(Case.objects.all(), by=None)
    assert run_import(tmp_path).erased == 1


def test_for_a_log_the_command_names_no_file_and_quotes_no_text(tmp_path):
    run_import(collection(tmp_path, "file,case,history\na.png,x,Quimby fell"))
    manifest = "file,case,history\na.png,x,A fall\nlost.png,y,"
    write(tmp_path, {"cases.csv": manifest, "Quimby.png": picture(9)})
    said, _ = run_command("import_cases", tmp_path, "--background", "--verbosity=0")
    assert "line 3" in said and "--dry-run lists them" in said and "Quimby" not in said
