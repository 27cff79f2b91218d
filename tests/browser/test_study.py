"""A student's whole path, and a teacher's reply."""

import pytest
from playwright.sync_api import expect

from retrieval.demo.phantoms import draw
from retrieval.engine import regions
from teaching.models.attempts import Question
from teaching.models.submissions import Submission
from tests.support.archive import make_case
from tests.support.browser import DESKTOP, PHONE, assert_accessible, file_of
from tests.support.classes import make_assignment, make_class, url
from tests.support.study import STROKE

both_widths = pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def place(page, x, y):
    """Return where a point of the first viewer's square image is in the window."""
    stage = page.locator(".viewer-stage").first
    expect(stage).to_have_attribute("aria-busy", "false")
    stage.scroll_into_view_if_needed()
    box = stage.bounding_box()
    side = min(box["width"], box["height"])
    return (
        box["x"] + box["width"] / 2 + (x - 0.5) * side,
        box["y"] + box["height"] / 2 + (y - 0.5) * side,
    )


@both_widths
def test_submit_compare_and_ask(visit, archive, student, teacher, viewport):
    page = visit(student, "/submissions/", viewport)
    assert_accessible(page)
    page.set_input_files("[type=file]", file_of(draw("head", "smooth", 0, 96).png()))
    expect(page.get_by_role("heading", name="What do you see?")).to_be_visible()
    page.mouse.move(*place(page, 0.3, 0.3))
    page.mouse.down()
    page.mouse.move(*place(page, 0.6, 0.6), steps=3)
    page.mouse.up()
    expect(page.get_by_label("Marked")).to_be_hidden()
    page.get_by_text("Say more").click()
    expect(page.get_by_label("Marked")).to_be_checked()
    page.get_by_label("No", exact=True).check()
    expect(page.get_by_label("Benign", exact=True)).to_be_hidden()
    for choice in ("Cerebral", "Yes", "Benign", "Unsure"):
        page.get_by_label(choice, exact=True).check()
    page.get_by_label("Diagnosis").fill("glioblastoma")
    assert_accessible(page)
    press(page, "Commit and reveal")

    expect(page.get_by_text("Agrees with 2 of the 10 closest cases").first).to_be_visible()
    assert regions.bounds(Submission.objects.get().mark) == pytest.approx(
        (0.3, 0.3, 0.6, 0.6), abs=0.02
    )
    page.get_by_text("Give a second opinion").click()
    page.get_by_label("What is the diagnosis?").fill("meningioma")
    assert_accessible(page)
    press(page, "Save second opinion")
    expect(page.get_by_role("heading", name="Second opinion")).to_be_visible()

    page.get_by_label("Your question").fill("Is it dural?")
    page.get_by_role("link", name="Compare side by side").click()
    expect(page.locator(".pane > header .eyebrow")).to_have_text(
        ["Your image", "Best match", "Closest mimic"]
    )
    expect(page.get_by_role("heading", name="You said: glioblastoma")).to_be_visible()
    assert_accessible(page)
    place(page, 0.5, 0.5)
    page.locator(".viewer-stage").first.press("+")
    zoom = page.locator(".viewer-zoom").first
    expect(zoom).not_to_be_empty()
    for key, position in [("ArrowRight", 2), ("ArrowRight", 3), ("ArrowLeft", 2)]:
        page.keyboard.press(key)
        expect(page.get_by_text(f"Result {position}")).to_be_visible()
        expect(page.locator(".htmx-settling, .htmx-added")).to_have_count(0)
    expect(page.locator(".viewer-zoom")).to_have_text([zoom.inner_text()] * 2)
    page.get_by_role("link", name="Results").click()

    expect(page.get_by_label("Your question")).to_have_value("Is it dural?")
    page.check("[name=checked]")
    press(page, "Share and ask")
    expect(page.get_by_text("Waiting for a teacher")).to_be_visible()
    expect(page.get_by_label("Reply")).to_be_empty()

    staff = visit(teacher, "/submissions/queue/", viewport)
    assert_accessible(staff)
    staff.get_by_text("Is it dural?").click()
    staff.get_by_label("Diagnosis", exact=True).fill("meningioma")
    assert_accessible(staff)
    staff.get_by_label("Reply").fill("It is.")
    press(staff, "Save and score")
    staff.get_by_text("Overrule the marks").click()
    staff.get_by_label("Marks", exact=True).select_option("2")
    assert_accessible(staff)
    press(staff, "Save marks")
    press(staff, "Make a draft case")
    expect(staff.locator("[name=diagnosis]")).to_have_value("meningioma")

    page.get_by_role("link", name="My cases").click()
    page.get_by_text("New reply").click()
    expect(page.get_by_text("It is.")).to_be_visible()
    expect(page.get_by_text("(you said glioblastoma)")).to_be_visible()
    expect(page.get_by_text("The rule gives 1 of 3 marks")).to_be_visible()
    assert_accessible(page)
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    expect(page.get_by_text("Your image is deleted")).to_be_visible()


@both_widths
def test_practise(visit, archive, student, viewport):
    page = visit(student, "/practise/", viewport)
    page.get_by_label("Cerebral").check()
    page.get_by_label("Topic").fill("benign")
    press(page, "Start practising")
    expect(page.get_by_text("Where is the abnormality?")).to_be_visible()
    question = Question.objects.get()
    left, top, right, bottom = regions.bounds(question.case.images.get().outlines)

    page.mouse.click(*place(page, 0.1, 0.1))
    page.get_by_label("None").check()
    expect(page.locator("[name=click]")).to_have_value("")
    page.mouse.click(*place(page, (left + right) / 2, (top + bottom) / 2))
    expect(page.get_by_label("Marked")).to_be_checked()
    page.get_by_label("own words").fill("stroke")
    page.get_by_role("option").first.click()
    page.get_by_label("Certain").check()
    page.keyboard.press(str(question.options.index("meningioma") + 1))
    expect(page.get_by_label("own words")).to_have_value("")
    assert_accessible(page)
    page.get_by_role("button", name="Commit and reveal").dblclick()

    expect(page.get_by_text("Right: 3 of 3 marks")).to_be_visible()
    assert_accessible(page)
    page.locator(".mimics a").first.click()
    expect(page.locator("scan-viewer")).to_have_count(2)
    assert_accessible(page)
    page.get_by_role("link", name="Your answer").click()
    expect(page.get_by_text("You found it")).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Where is the abnormality?")).to_be_visible()
    page.get_by_role("link", name="Finish").click()
    expect(page.locator(".recent .tile")).to_have_count(1)
    assert_accessible(page)


def test_a_stroke_is_answered_in_other_words(visit, student):
    make_case(**STROKE)
    page = visit(student, "/practise/next/", PHONE)
    page.get_by_label("Certain").check()
    page.get_by_label("own words").fill("cerebrl infarkt")
    page.get_by_label("own words").blur()
    press(page, "Commit and reveal")
    meant = page.get_by_role("group", name="Did you mean")
    expect(meant.get_by_label("Keep my words")).to_be_checked()
    meant.get_by_label("Ischaemic stroke").check()
    assert_accessible(page)
    press(page, "Commit and reveal")
    expect(page.get_by_text("Right: 2 of 2 marks")).to_be_visible()


def test_an_answer_is_saved_however_its_question_is_left(visit, student, teacher):
    cases = [make_case(**STROKE), make_case(**STROKE | {"diagnosis": "brain abscess"})]
    assignment = make_assignment(make_class(teacher, student), cases)
    page = visit(student, url("question", assignment, 1))
    numbers = page.get_by_role("navigation", name="Questions")
    page.get_by_label("own words").fill("cerebral infarction")
    numbers.get_by_text("2").click()
    expect(page.get_by_role("heading", name="Question 2")).to_be_visible()
    assert student.sittings.get().mark == 1

    page.get_by_label("own words").fill("brain abscess")
    with page.expect_response(lambda response: "autosave" in response.url):
        pass  # typing alone saves it, for a tab that is about to be closed
    page.go_back()
    expect(page.get_by_label("own words")).to_have_value("cerebral infarction")
    assert student.sittings.get().mark == 2
