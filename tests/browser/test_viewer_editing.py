"""Drawing and changing annotations, by mouse, finger and keyboard."""

import numpy as np
import pytest
from playwright.sync_api import expect

from retrieval.engine.annotations import checked
from tests.support.browser import PHONE, assert_accessible
from tests.support.viewing import answer, drag, make_stack, place, press, swap_in, touch

EDITOR = """<form action="/sent/"><input type="hidden" id="keys">
{% viewer images mode="annotate" field="answer" keys_field="keys" %}
<input data-finding-text="clot" value="Dense artery" aria-label="Finding">
<button type="button" data-mark-finding="clot">Mark it</button>
<span data-finding="clot" data-finding-count></span><button>Save</button></form>"""


@pytest.fixture
def case(transactional_db):
    return make_stack()


@pytest.fixture
def editor(visit, teacher, case):
    return swap_in(visit(teacher, case.get_absolute_url()), EDITOR, images=case.images.all())


@pytest.fixture
def phone(visit, teacher, case):
    page = visit(teacher, case.get_absolute_url(), PHONE)
    page.touch_screen = page.context.new_cdp_session(page)
    page.touch_screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    return page


def marks(page):
    return [each for listed in answer(page).values() for each in checked(listed)]


def assert_near(points, expected):
    np.testing.assert_allclose(points, expected, atol=0.012)


def choose(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_each_kind_keeps_its_slice_window_words_and_finding(editor, case):
    editor.get_by_label("CT window").select_option(label="Bone")
    expect(editor.locator(".viewer-window")).to_have_text("W 1800 L 400")
    choose(editor, "Mark it")
    drag(editor, (0.1, 0.1), (0.3, 0.3))
    editor.get_by_label("Words on the selected mark").click()  # waits until it is enabled
    editor.keyboard.type("A <b>clot\n")
    choose(editor, "Mark it")
    press(editor, "0", "PageDown")
    expect(editor.locator(".viewer-position")).to_have_text("4 / 5")
    choose(editor, "Label")
    editor.mouse.click(*place(editor, 0.5, 0.9))
    editor.keyboard.type("Skull\n")
    choose(editor, "Measure")
    drag(editor, (0.25, 0.5), (0.75, 0.5))
    expect(editor.locator(".viewer-notes > *")).to_have_text(["Skull", "16.0 mm"])
    assert answer(editor, "keys") is None
    choose(editor, "Outline")
    drag(editor, (0.6, 0.1), (0.9, 0.1), (0.9, 0.4))

    third, fourth = (str(image.token) for image in case.images.all()[2:4])
    (arrow,) = answer(editor)[third]
    assert_near(arrow.pop("points"), [[0.1, 0.1], [0.3, 0.3]])
    window = {"level": 400, "width": 1800}
    assert arrow == {"kind": "arrow", "text": "A <b>clot", "window": window, "finding": "clot"}
    assert [sorted(each.keys() - {"points", "kind"}) for each in answer(editor)[fourth]] == [
        ["text"],
        [],
        [],
    ]
    assert [each["kind"] for each in marks(editor)] == ["arrow", "label", "measurement", "outline"]
    assert answer(editor, "keys") == [fourth]
    assert_accessible(editor)

    choose(editor, "1 mark")
    expect(editor.locator(".viewer-notes .selected")).to_have_text("A <b>clot")
    expect(editor.locator(".viewer-window")).to_have_text("W 1800 L 400")
    press(editor, "Control+z")
    expect(editor.locator(".viewer-position")).to_have_text("4 / 5")
    assert (len(marks(editor)), answer(editor, "keys")) == (3, None)


def test_marks_are_moved_reshaped_retied_and_deleted(editor):
    choose(editor, "Box")
    drag(editor, (0.2, 0.2), (0.4, 0.4))
    choose(editor, "Arrow")
    drag(editor, (0.9, 0.9), (0.7, 0.7))
    choose(editor, "Select")
    drag(editor, (0.7, 0.7), (0.5, 0.9))
    assert_near(marks(editor)[1]["points"], [[0.9, 0.9], [0.5, 0.9]])
    drag(editor, (0.35, 0.3), (0.05, 0.4))
    assert_near(marks(editor)[0]["points"], [[0, 0.3], [0.2, 0.3], [0.2, 0.5], [0, 0.5]])
    drag(editor, (0.2, 0.5), (0.6, 0.6))
    assert_near(marks(editor)[0]["points"], [[0, 0.3], [0.6, 0.3], [0.6, 0.6], [0, 0.6]])
    editor.get_by_label("The finding that it shows").select_option(label="Dense artery")
    editor.get_by_label("CT window").select_option(label="Lung")
    choose(editor, "Keep this window")
    before = marks(editor)
    assert (before[0]["finding"], before[0]["window"]["level"]) == ("clot", -600)
    choose(editor, "Delete mark")
    assert marks(editor) == before[1:]
    choose(editor, "Undo")
    assert marks(editor) == before


def test_the_keyboard_alone_draws_words_moves_and_deletes(editor):
    press(editor, "a", "Enter", *["ArrowRight"] * 5, "Enter", "Escape", "n")
    (drawn,) = marks(editor)
    press(editor, "ArrowDown", "ArrowDown", "Enter")
    editor.keyboard.type("Here\n")
    (moved,) = marks(editor)
    assert moved["text"] == "Here"
    assert moved["points"][0][1] > drawn["points"][0][1]
    press(editor, "Control+z", "Control+z")
    assert marks(editor) == [drawn]
    press(editor, "n", "Delete")
    assert marks(editor) == []


def test_words_keep_their_size_and_stay_on_the_stage_at_any_zoom(editor):
    choose(editor, "Arrow")
    drag(editor, (0.05, 0.05), (0.5, 0.5))
    editor.get_by_label("Words on the selected mark").fill("Clot")
    note = editor.locator(".viewer-notes > *")
    expect(note).to_have_text("Clot")
    read = "notes => notes.firstChild.getBoundingClientRect().toJSON()"
    before = editor.locator(".viewer-notes").evaluate(read)
    press(editor, *"+++++")
    expect(editor.locator(".viewer-zoom")).to_have_text("7.6×")
    after, stage = (
        editor.locator(".viewer-notes").evaluate(read),
        editor.locator(".viewer-stage").bounding_box(),
    )
    assert after["height"] == before["height"]
    assert min(after["x"] - stage["x"], after["y"] - stage["y"]) >= 0


def test_a_finger_draws_selects_and_moves(phone, case):
    swap_in(phone, EDITOR, images=case.images.all())
    choose(phone, "Arrow")
    touch(phone, (0.2, 0.2), (0.3, 0.3), (0.4, 0.4))
    choose(phone, "Label")
    touch(phone, (0.7, 0.8))
    expect(phone.get_by_label("Words on the selected mark")).to_be_focused()
    touch(phone, (0.3, 0.3))
    expect(phone.locator(".viewer-marks .handle")).to_have_count(2)
    touch(phone, (0.3, 0.3), (0.3, 0.4), (0.3, 0.6))
    expect(phone.locator(".viewer-marks .arrow")).to_have_count(1)
    assert_near(marks(phone)[0]["points"], [[0.2, 0.5], [0.4, 0.7]])
    assert_accessible(phone)


def test_on_a_phone_a_tap_marks_a_region_and_a_swipe_does_not(phone, case):
    swap_in(phone, '{% viewer images mode="region" field="answer" %}', images=case.images.all())
    expect(phone.locator(".viewer-hint")).to_have_text("Tap the lesion to mark it")
    touch(phone, (0.5, 0.8), (0.5, 0.6), (0.5, 0.3))
    assert answer(phone) is None
    touch(phone, (0.8, 0.8))
    touch(phone, (0.3, 0.4))
    (box,) = answer(phone)
    assert_near(np.mean(box, axis=0), [0.3, 0.4])
    expect(phone.locator(".viewer-hint")).to_have_text("Drag the corners to fit")
    touch(phone, box[2], (0.5, 0.6), (0.6, 0.7))
    expect(phone.locator(".viewer-marks .drawn")).to_have_count(1)
    assert_near(answer(phone)[0][2], [0.6, 0.7])
