"""Findings that lead to their marks, series side by side, cine, side letters and scales."""

import numpy as np
import pytest
from playwright.sync_api import expect

from retrieval.archive import cases, images
from retrieval.engine.imaging import Frame
from retrieval.engine.imaging.placement import Placement
from retrieval.models import Case, State
from tests.support.browser import PHONE, assert_accessible
from tests.support.viewing import colour_at, drag, make_study, place, press, stage_series, swap_in


@pytest.fixture
def study(visit, student):
    page = visit(student, make_study().get_absolute_url())
    expect(page.locator(".viewer-position")).to_have_text("3 / 5")
    return page


def expect_at(page, *places):
    expect(page.locator(".viewer-title")).to_have_text([title for title, _ in places])
    expect(page.locator(".viewer-position")).to_have_text([slice_ for _, slice_ in places])


def test_a_finding_leads_to_each_of_its_marks_in_turn(study):
    study.locator(".findings").get_by_role("button", name="Dense artery").click()
    expect_at(study, ("Thick", "5 / 5"))
    expect(study.locator(".viewer-marks .highlighted")).to_contain_class("arrow")
    expect(study.locator(".viewer-finding strong")).to_have_text("Dense artery (1 of 2)")

    study.get_by_role("button", name="a clot").press("Enter")
    expect_at(study, ("Thin", "2 / 9"))
    expect(study.locator(".viewer-window")).to_have_text("W 1800 L 400")
    expect(study.locator(".viewer-notes .highlighted")).to_have_text("Clot")
    assert colour_at(study, 0.75, 0.5)[0] == 128
    assert_accessible(study)

    study.locator(".markdown").get_by_role("button", name="dense artery").click()
    expect_at(study, ("Thick", "5 / 5"))
    assert colour_at(study, 0.75, 0.5)[0] == 255
    expect(study.get_by_role("button", name="haemorrhage")).to_have_count(0)

    press(study, "Escape")
    expect(study.locator(".viewer-finding")).to_be_hidden()
    study.mouse.click(*place(study, 0.2, 0.2))
    expect(study.locator("[data-finding][aria-current]")).to_have_count(3)


def test_on_a_phone_the_image_comes_into_view_and_the_text_comes_back(visit, student):
    case = make_study(history="Weakness.\n\n" * 40)
    page = visit(student, case.get_absolute_url(), PHONE)
    finding = page.get_by_role("button", name="a clot")
    finding.click()
    expect(page.locator(".viewer-stage")).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="Next mark").click()
    expect_at(page, ("Thin", "2 / 9"))
    assert_accessible(page)
    page.get_by_role("button", name="Back to the text").click()
    expect(finding).to_be_in_viewport()
    page.goto("about:blank")
    page.goto(f"{case.get_absolute_url()}#finding-artery")
    expect_at(page, ("Thick", "5 / 5"))


def test_a_finding_goes_to_its_own_case_of_two(study):
    pane = """<section>{% viewer case.images.all annotations=True %}
              {% include "viewing/description.html" %}</section>"""
    markup = "{% for case in cases %}" + pane + "{% endfor %}"
    swap_in(study, markup, cases=[Case.objects.get(), make_study()])
    study.get_by_role("button", name="a clot").last.click()
    expect_at(study, ("Thick", "3 / 5"), ("Thick", "5 / 5"))


def test_series_scroll_together_by_position_where_they_share_one(study):
    study.get_by_role("button", name="Four side by side").click()
    later = ("Next day · Stented", "3 / 5")
    expect_at(study, ("Thick", "3 / 5"), ("Thin", "5 / 9"), later)
    press(study, "ArrowDown")
    expect_at(study, ("Thick", "4 / 5"), ("Thin", "7 / 9"), later)
    study.locator(".viewer-stage").nth(1).press("Home")
    expect_at(study, ("Thick", "1 / 5"), ("Thin", "1 / 9"), later)
    study.get_by_label("CT window").select_option(label="Bone")
    assert [colour_at(study, 0.75, 0.5, nth)[0] for nth in range(3)] == [255, 128, 255]
    assert_accessible(study)
    study.get_by_role("button", name="Scroll together").click()
    study.locator(".viewer-stage").nth(1).press("End")
    expect_at(study, ("Thick", "1 / 5"), ("Thin", "9 / 9"), later)
    study.get_by_role("button", name="One series").click()
    expect_at(study, ("Thin", "9 / 9"))
    study.get_by_role("button", name="Thick").click()
    expect_at(study, ("Thick", "5 / 5"))


def test_another_plane_does_not_follow(visit, student):
    axial = stage_series(name="Axial", frame_of_reference="a")
    coronal = stage_series(name="Coronal", frame_of_reference="a", cosines=(1, 0, 0, 0, 0, -1))
    case = cases.create(Case(state=State.PUBLISHED), axial + coronal, by=None)
    page = visit(student, case.get_absolute_url())
    page.get_by_role("button", name="Two side by side").click()
    expect_at(page, ("Axial", "3 / 5"), ("Coronal", "3 / 5"))
    press(page, "End")
    expect_at(page, ("Axial", "5 / 5"), ("Coronal", "3 / 5"))


def test_cine_loops_until_the_reader_scrolls(study):
    study.evaluate("""() => {
        seen = [];
        document.addEventListener("viewer:frame", ({ target }) => seen.push(target.frame.index));
    }""")
    press(study, "Space")
    play = study.get_by_role("button", name="Play")
    expect(play).to_have_attribute("aria-pressed", "true")
    five = """new Promise(function wait(done) {
        seen.length < 5 ? setTimeout(wait, 50, done) : done(seen);
    })"""
    assert study.evaluate(five)[:5] == [3, 4, 0, 1, 2]
    press(study, "ArrowUp")
    expect(play).to_have_attribute("aria-pressed", "false")


def test_letters_side_and_an_ultrasounds_scale_are_the_files_own(visit, student):
    scales = ((0, 0, 0.5, 0.6, 0.1, 0.1), (0.5, 0, 1, 0.6, 0.2, 0.2), (0, 0.7, 1, 1, 0, 0))
    placement = Placement(side="left", view="CC", orientation=("A", "FR"), scales=scales)
    image = images.stage(Frame(np.eye(100, dtype=np.uint8), spacing=(1, 1), placement=placement))
    page = visit(
        student, cases.create(Case(state=State.PUBLISHED), [image], by=None).get_absolute_url()
    )
    for edge, letters in {"right": "A", "left": "P", "bottom": "FR", "top": "HL"}.items():
        expect(page.locator(f".viewer-{edge}")).to_have_text(letters)
    expect(page.locator(".viewer-projection")).to_have_text("left, CC")
    page.get_by_role("button", name="Measure").click()
    for ends, length in [
        ([(0.1, 0.3), (0.4, 0.3)], "3.0 mm"),
        ([(0.3, 0.3), (0.7, 0.3)], "no scale here"),
        ([(0.6, 0.3), (0.9, 0.3)], "6.0 mm"),
        ([(0.1, 0.8), (0.4, 0.8)], "no scale here"),
    ]:
        drag(page, *ends)
        expect(page.locator(".viewer-notes")).to_have_text(length)
