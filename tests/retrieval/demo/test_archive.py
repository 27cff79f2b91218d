import pytest
from django.urls import reverse

from retrieval.archive import cases, images
from retrieval.demo import samples
from retrieval.demo.archive import demo_load, demo_remove
from retrieval.demo.signals import demo_loaded
from retrieval.engine.imaging import decode
from retrieval.engine.prose import to_html
from retrieval.models import Case, Diagnosis, State
from retrieval.transfer.exporting import exportable
from tests.support.archive import make_case
from tests.support.collections import collection, run_command, run_import, stored_files


@pytest.fixture
def demo(db):
    demo_load(each=1, size=64)


def test_it_loads_once_and_says_so(db):
    heard = []

    def listen(cases, **_):
        heard.append(len(cases))

    demo_loaded.connect(listen)
    assert (demo_load(each=1, size=64), demo_load(each=1, size=64), heard) == (17, 0, [17])
    assert Case.objects.published().filter(synthetic=True).count() == 17
    assert Diagnosis.objects.get(name="glioblastoma").parent.name == "glioma"


def test_it_stays_out_of_a_real_archive_unless_told(db):
    make_case()
    assert "real cases" in run_command("demo")[1]
    demo_load(mix=True, each=1, size=64)
    make_case()
    assert Case.objects.published().count() == 19


def test_it_makes_way_when_real_cases_are_imported(demo, tmp_path):
    run_import(collection(tmp_path, "file\nb.png\nc.png"), publish=True)
    assert list(Case.objects.published().values_list("synthetic", flat=True)) == [False] * 2
    assert (samples.offered(), exportable().count()) == ([], 2)


def test_it_makes_way_when_a_draft_is_published_and_not_before(demo):
    case = make_case(state=State.DRAFT)
    assert Case.objects.published().count() == 17
    with cases.editing(case, by=None):
        case.state = State.PUBLISHED
    assert Case.objects.published().get() == case


def test_one_action_removes_it_all(
    demo, client, teacher, curator, own_files, django_capture_on_commit_callbacks
):
    real = make_case(state=State.DRAFT)
    client.force_login(teacher)
    assert client.post(reverse("demo:remove")).status_code == 403
    client.force_login(curator)
    assert client.get(reverse("demo:remove")).status_code == 405
    with django_capture_on_commit_callbacks(execute=True):
        client.post(reverse("demo:remove"))
    assert Case.objects.get() == real and len(stored_files(own_files)) == 2


def test_it_leaves_the_vocabulary_as_it_found_it(db):
    Diagnosis.objects.filter(name="pneumonia").update(name="Pneumonia")
    before = list(Diagnosis.objects.values_list("name", "parent", "source"))
    demo_load(each=1, size=64)
    added = Diagnosis.objects.filter(source="case")
    assert all(term.same_as for term in added)
    demo_remove(by=None)
    assert list(Diagnosis.objects.values_list("name", "parent", "source")) == before


def test_labels_and_marks_agree(demo):
    for case in Case.objects.all():
        marks = [each for image in case.images.all() for each in image.annotations]
        present = {each.key for each in case.listed_findings.filter(present=True)}
        assert {each["finding"] for each in marks if "finding" in each} == present
        assert case.labels.is_normal == ("normal" in case.reference) == (not marks)
        assert case.labels.concerns_tumour == case.tumour
        assert all(image.is_key for image in case.images.all() if image.outlines)
        words = {each.key: each.text for each in case.listed_findings.all()}
        assert all(f'data-finding="{key}"' in to_html(case.findings, words) for key in present)


def test_the_first_stroke_has_series_that_share_positions_and_a_follow_up(demo):
    case = Case.objects.get(diagnosis__name="ischaemic stroke")
    dwi, adc, _, later = case.series.all()
    assert dwi.frame_of_reference == adc.frame_of_reference != later.frame_of_reference
    heights = [[image.placement["origin"][2] for image in each.images.all()] for each in (dwi, adc)]
    assert heights == [list(range(-24, 25, 6))] * 2
    assert (later.study, [term.name for term in case.further_diagnoses]) == (
        "Six months later",
        ["cerebral atrophy"],
    )


def test_a_sample_becomes_the_query(demo, client, teacher):
    client.force_login(teacher)
    response = client.post(reverse("demo:search", args=["wrist-1"]))
    assert response.url.endswith(f"image={teacher.images.get().token}")


def test_samples_have_pictures_and_are_not_in_the_archive(db, client, student):
    demo_load(each=1)
    client.force_login(student)
    assert len(samples.offered()) == 6
    for sample in samples.offered():
        assert decode(client.get(sample.url).content).frames[0].size in [(256, 256), (224, 224)]
        content = images.content_key(samples.frame(sample.key))
        assert not Case.objects.filter(images__content=content).exists()
    assert client.get(reverse("demo:sample", args=["other"])).status_code == 404
