from datetime import timedelta

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from retrieval.archive.jobs import delete_expired_images
from retrieval.demo.phantoms import draw
from retrieval.index.probe import Probe
from retrieval.intake import private
from retrieval.models import Diagnosis, Image
from retrieval.search import service
from teaching.models.submissions import Reading, Submission
from teaching.submissions.agreement import mark_against_heat
from tests.support.archive import index_all, make_case
from tests.support.dicom import dicom
from tests.support.study import COMMITMENT, SQUARE, STROKE, address, make_family, submit, upload

UNSURE = dict.fromkeys(["lesion", "type", "tumour", "pathology"], "don't know")


def agreements(client, image):
    rows = client.get(address("detail", image)).context["agreements"]
    return {row.title: row for row in rows}


def test_nothing_is_revealed_before_the_commitment(client, archive, student):
    client.force_login(student)
    file = SimpleUploadedFile("scan.png", draw("head", "smooth", 9, 96).png())
    page = client.post(reverse("upload:query"), {"image": file}, follow=True)
    image = student.images.get()

    assert page.request["PATH_INFO"] == address("commit", image)
    assert " checked" not in page.text and "Heat map" not in page.text
    assert not any(str(case.images.get().token) in page.text for case in archive)
    assert client.get(address("detail", image)).status_code == 404
    assert client.get(address("compare", image)).url == address("commit", image)
    assert client.get("/", {"image": image.token}).url == address("commit", image)


def test_committing_unseals_and_keeps_the_image_and_cannot_be_redone(client, archive, student):
    image = submit(client, student, diagnosis="  MENINGIOMA ")
    submit(client, student, image, diagnosis="glioblastoma")

    assert Reading.objects.get().diagnosis == "meningioma"
    assert Submission.objects.get().mark == SQUARE
    assert Image.objects.filter(pk=image.pk, sealed=False, expires_at=None).exists()
    assert client.get("/", {"image": image.token, "method": "seven"}).status_code == 200


def test_an_image_without_an_answer_expires(client, student):
    kept, lapsed = submit(client, student), upload(student)
    Image.objects.filter(pk=lapsed.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.post(address("commit", lapsed), COMMITMENT).status_code == 404
    delete_expired_images()
    assert student.images.get() == kept


def test_dont_know_answers_everything(client, archive, student):
    image = submit(client, student, **UNSURE, diagnosis="Don’t know", reasoning="")
    reading = Reading.objects.get()
    assert (reading.type, reading.nature, reading.diagnosis) == ("", "", "")
    page = client.get(address("detail", image)).text
    assert "Commonest" in page and "Agrees with" not in page


@pytest.mark.parametrize("mark", ["", "{", "[[[0, 0]]]", "7", "[" * 100_000], ids=range(5))
def test_a_bad_mark_is_explained_and_the_rest_is_kept(client, student, mark):
    client.force_login(student)
    page = client.post(address("commit", upload(student)), COMMITMENT | {"mark": mark})
    assert list(page.context["form"].errors) == ["lesion"]
    assert "Smooth and round." in page.text and student.images.get().sealed


def test_the_patients_name_is_not_stored(client, student):
    scan = dicom(np.zeros((64, 64), np.uint16), PatientName="Quillfeather^Ada")
    image = private.receive(scan, owner=student)
    client.force_login(student)
    page = client.post(address("commit", image), COMMITMENT | {"reasoning": "Mrs Quillfeather"})
    assert list(page.context["form"].errors) == ["reasoning"]
    assert "Quillfeather” may be" in page.text and not Reading.objects.exists()


def test_a_word_of_the_name_can_be_confirmed_to_mean_something_else(client, student):
    scan = dicom(np.zeros((64, 64), np.uint16), PatientName="Baker^Ada")
    image = private.receive(scan, owner=student)
    client.force_login(student)
    said = COMMITMENT | {"diagnosis": "Baker cyst"}
    assert 'name="not_identity" value="Baker"' in client.post(address("commit", image), said).text
    client.post(address("commit", image), said | {"not_identity": "Baker"})
    assert Reading.objects.get().diagnosis == "Baker cyst"

    asked = {"to": "staff", "checked": "on", "text": "Is Ada right?"}
    assert 'name="not_identity" value="Ada"' in client.post(address("share", image), asked).text


def test_a_diagnosis_and_a_confidence_are_enough(client, archive, student):
    client.force_login(student)
    image, said = upload(student), {"diagnosis": "apendicitis", "confidence": "50"}
    page = client.post(address("commit", image), said)
    assert 'value="appendicitis"' in page.text and not Reading.objects.exists()
    client.post(
        address("commit", image), said | {"queried": "apendicitis", "meant": "appendicitis"}
    )
    assert Reading.objects.get().diagnosis == "appendicitis"


def test_a_stroke_among_strokes_is_told_nothing_about_tumours(client, student):
    make_case(**STROKE)
    index_all()
    image = submit(client, student, diagnosis="CVA", tumour="", pathology="")
    rows = agreements(client, image)
    assert (list(rows), rows["Diagnosis"].agreeing) == (["Type", "Diagnosis"], 1)


def test_no_page_lists_the_vocabulary(client, student):
    Diagnosis.objects.create(name="planted term", source="curator")
    client.force_login(student)
    image = upload(student)
    assert "planted term" not in client.get(address("commit", image)).text
    assert "planted term" not in client.get(address("detail", submit(client, student, image))).text


def test_the_answer_does_not_strain_the_results(client, archive, student):
    def shown(**answer):
        context = client.get(address("detail", submit(client, student, **answer))).context
        return [[hit.case for hit in group.hits] for group in context["results"].groups]

    assert shown() == shown(type="thoracic", tumour="no", lesion="none", diagnosis="") != []


def test_agreement_is_counted_strainer_by_strainer(client, student):
    make_family("growth", "meningioma")
    for lesion in ["smooth"] * 6 + ["spiculated"] * 2 + ["normal"]:
        make_case("head", lesion)
    make_case(diagnosis=None, tumour=None, pathology="")
    index_all()

    image = submit(client, student)
    counts = {
        name: (row.agreeing, row.unrecorded) for name, row in agreements(client, image).items()
    }
    assert counts == {"Type": (10, 0), "Tumour": (8, 1), "Pathology": (6, 1), "Diagnosis": (6, 1)}
    page = client.get(address("detail", image)).text
    assert "Agrees with 8 of the 10 closest cases" in page and "correct" not in page.lower()
    assert (
        agreements(client, submit(client, student, diagnosis="growth"))["Diagnosis"].agreeing == 6
    )


def test_a_second_opinion_is_stored_beside_the_first(client, archive, student):
    image = submit(client, student)
    second = {f"second-{name}": value for name, value in COMMITMENT.items()}
    for name in ("abscess", "glioblastoma"):
        client.post(address("second_opinion", image), second | {"second-diagnosis": name})
    submission = Submission.objects.get()
    assert (str(submission.commitment), str(submission.second_opinion)) == (
        "meningioma",
        "glioblastoma",
    )


def test_an_empty_archive_keeps_the_answer(client, student):
    image = submit(client, student)
    assert "No lookalikes yet" in client.get(address("detail", image)).text
    assert client.get(address("compare", image)).url == address("detail", image)


def test_deleting_removes_the_files_too(
    client, student, own_files, django_capture_on_commit_callbacks
):
    image = submit(client, student)
    assert list(own_files.rglob("*.*"))
    with django_capture_on_commit_callbacks(execute=True):
        client.post(address("delete", image))
    assert not Reading.objects.exists() and not list(own_files.rglob("*.*"))


def test_with_a_model_agreement_is_counted_by_look_alone(tiny_model, archive, client, student):
    image = submit(client, student)
    context = client.get(address("detail", image)).context
    by_look = service.search(Probe.of_image(student.images.get()), user=student, method="looks")
    assert by_look.method == "looks"
    assert context["closest"] == [hit.case for hit in by_look.hits]
    assert context["results"].groups
    assert client.get(address("compare", image)).context["mimic"]


@pytest.mark.parametrize(("peak", "where"), [((0.5, 0.5), "inside"), ((0.1, 0.5), "outside")])
def test_the_mark_is_set_against_the_heat_map(peak, where):
    assert where in mark_against_heat(Submission(mark=SQUARE), peak)
