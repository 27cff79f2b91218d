import html
import json
import re

import numpy as np
import pytest
from django.template import Context, Template
from django.utils.html import strip_tags

from retrieval.archive import images
from retrieval.engine.imaging import Display, Frame
from retrieval.models import Finding, State
from tests.support.archive import make_case
from tests.support.viewing import make_stack, make_study

pytestmark = pytest.mark.django_db


def settings_in(markup):
    return json.loads(html.unescape(re.search('data-settings="([^"]*)"', markup)[1]))


def viewer(shown, options=""):
    return Template(f"{{% load viewer %}}{{% viewer shown {options} %}}").render(
        Context({"shown": shown})
    )


def test_the_reference_is_for_teachers_only(client, student, teacher):
    case = make_case(reference="teaching-0042", credit="Public atlas", synthetic=True)
    client.force_login(student)
    page = client.get(case.get_absolute_url()).text
    assert "Public atlas" in page
    assert "drawn phantom" in page
    assert "teaching-0042" not in page
    client.force_login(teacher)
    assert "teaching-0042" in client.get(case.get_absolute_url()).text


@pytest.mark.parametrize("state", [State.DRAFT, State.IN_REVIEW, State.WITHDRAWN])
def test_a_student_finds_only_published_cases(client, student, state):
    client.force_login(student)
    assert client.get(make_case(state=state).get_absolute_url()).status_code == 404


def test_text_stays_text(client, student):
    case = make_case(findings="<b>mass</b>", diagnosis="<b>glioma")
    case.images.update(caption='"><b>')
    client.force_login(student)
    assert "<b>" not in client.get(case.get_absolute_url()).text


def test_the_page_opens_at_the_key_image_or_the_one_asked_for(client, student):
    case = make_stack()
    tokens = [str(image.token) for image in case.images.all()]
    client.force_login(student)
    for asked, opened in [("", 2), ("nonsense", 2), (tokens[4], 4)]:
        page = client.get(case.get_absolute_url(), {"image": asked}).text
        assert settings_in(page)["start"] == tokens[opened]


def test_more_slices_series_and_diagnoses_cost_no_more_queries(
    client, student, django_assert_max_num_queries
):
    listed = make_case(
        further=["gout", "pneumonia", "cardiomegaly"], differential=["stroke", "lipoma"]
    )
    client.force_login(student)
    for case in [make_stack(40), make_study(), listed]:
        with django_assert_max_num_queries(11):
            client.get(case.get_absolute_url())


def test_the_viewer_tells_nothing_about_a_case_unless_asked():
    case = make_case()
    case.images.update(caption="dural tail")
    image = case.images.get()
    secrets = ["dural tail", str(image.outlines[0][0][0]), 'data-action="annotations"']
    for secret in [*secrets, "meningioma", case.reference, str(case.token), image.content[:8]]:
        assert secret not in viewer(image)
    for secret in secrets:
        assert secret in viewer(image, "annotations=True captions=True")


@pytest.mark.parametrize("options", ["", 'mode="point" field="click"', "captions=True"])
def test_a_question_gets_no_marks_and_no_names_of_series_or_studies(options):
    shown = make_study().images.all()
    for secret in ["Clot", "artery", "arrow", "measurement", "Thick", "Stented", "Next day"]:
        assert secret not in viewer(shown, options)
        assert secret in viewer(shown, "annotations=True")


def test_a_stroke_shows_its_lists_and_no_tumour_fields(client, student):
    case = make_case(
        lesion="normal",
        diagnosis="ischaemic stroke",
        further=["cerebral atrophy"],
        differential=["brain abscess"],
        listed_findings=[Finding(text="Bleeding", present=False), Finding(text="Dense artery")],
        findings="**Bright** on DWI",
        tags=["on call"],
        difficulty="hard",
    )
    client.force_login(student)
    page = client.get(case.get_absolute_url()).text
    assert "<strong>Bright</strong>" in page
    words = " ".join(strip_tags(page).split())
    for part in [
        "Also: cerebral atrophy",
        "must not miss",
        "Dense artery Absent: Bleeding",
        "Brain abscess",
        "on call",
        "Difficultyhard",
    ]:
        assert part in words
    assert "tumour" not in words.lower()
    assert "Tumour or mass" in client.get(make_case().get_absolute_url()).text


def test_oblong_pixels_measure_true(teacher):
    frame = Frame(np.zeros((40, 100), np.uint8), Display(aspect=2), spacing=(2, 1))
    (stack,) = settings_in(viewer(images.add_private(frame, owner=teacher)))["stacks"]
    shown = stack["shared"]
    assert (shown["width"], shown["height"], shown["millimetres"]) == (100, 80, [100, 80])


def test_ct_presets_need_hounsfield_units():
    assert "Lung" in viewer(make_stack().images.all())
    assert "Lung" not in viewer(make_case(modality="CT").images.all())
