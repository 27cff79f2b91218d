import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.archive import make_case
from tests.support.browser import DESKTOP, PHONE, assert_accessible
from tests.support.viewing import answer, colour_at, drag, make_stack, place, press, swap_in

LEFT, RIGHT = (0.25, 0.5), (0.75, 0.5)


@pytest.fixture
def ct(visit, student):
    page = visit(student, make_stack().get_absolute_url())
    expect(page.locator(".viewer-position")).to_have_text("3 / 5")
    return page


@pytest.fixture
def swapped_in(visit, student):
    case = make_stack()

    def swap(markup, **context):
        page = visit(student, case.get_absolute_url())
        return swap_in(page, markup, images=case.images.all(), **context)

    return swap


def grey_at(page, where, nth=0):
    return colour_at(page, *where, nth)[0]


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_case_page_shows_the_outline_until_switched_off(visit, student, viewport):
    page = visit(student, make_case().get_absolute_url(), viewport)
    expect(page.get_by_role("heading", level=1)).to_have_text("Meningioma")
    expect(page.locator(".viewer-marks .outline")).to_have_count(1)
    assert_accessible(page)
    page.get_by_role("button", name="Annotations").click()
    expect(page.locator(".viewer-marks .outline")).to_have_count(0)


def test_a_preset_shows_what_the_display_image_had_clipped(ct):
    assert grey_at(ct, LEFT) == round(255 * 30 / 80)
    assert grey_at(ct, RIGHT) == 255
    ct.get_by_label("CT window").select_option(label="Bone")
    expect(ct.locator(".viewer-window")).to_have_text("W 1800 L 400")
    assert grey_at(ct, RIGHT) == 128
    press(ct, "i")
    assert grey_at(ct, RIGHT) == 127
    press(ct, "0")
    assert grey_at(ct, RIGHT) == 255


def test_dragging_down_with_the_right_button_darkens(ct):
    before = grey_at(ct, LEFT)
    drag(ct, (0.5, 0.5), (0.5, 0.55), button="right")
    assert 0 < grey_at(ct, LEFT) < before
    expect(ct.get_by_label("CT window")).to_have_value("custom")


def test_a_stack_scrolls_by_wheel_keys_and_slider(ct):
    ct.mouse.move(*place(ct, 0.5, 0.5))
    ct.mouse.wheel(0, 100)
    expect(ct.locator(".viewer-position")).to_have_text("4 / 5")
    press(ct, "ArrowDown", "ArrowDown")
    expect(ct.locator(".viewer-position")).to_have_text("5 / 5")
    ct.get_by_label("Slice", exact=True).fill("1")
    assert grey_at(ct, LEFT) == round(255 * 10 / 80)
    shown = ct.locator("scan-viewer").get_attribute("data-shown")
    assert ct.get_by_role("link", name="Find similar").get_attribute("href").endswith(shown)


def test_a_long_stack_loads_its_start_first_and_is_never_blank(visit, student):
    case = make_stack(300, key=150)
    page = visit(student, case.get_absolute_url())
    expect(page.locator(".viewer-position")).to_have_text("151 / 300")
    fetched = page.evaluate("performance.getEntriesByType('resource').map((one) => one.name)")
    pictures = [url for url in fetched if "display.png" in url]
    assert str(case.images.get(is_key=True).token) in pictures[0]
    assert len(pictures) < 10
    rush = """async (viewer) => {
        const canvas = viewer.querySelector("canvas"), seen = new Set();
        for (let step = 0; step < 40; step++) {
            viewer.step(3);
            await new Promise(requestAnimationFrame);
            const at = [canvas.width * 0.6, canvas.height / 2, 1, 1];
            seen.add(canvas.getContext("2d").getImageData(...at).data[0]);
        }
        return [...seen];
    }"""
    assert page.locator("scan-viewer").evaluate(rush) == [255]
    expect(page.locator(".viewer-position")).to_have_text("271 / 300")


def test_measuring_gives_millimetres(ct):
    press(ct, "m")
    drag(ct, LEFT, RIGHT)
    expect(ct.locator(".viewer-notes")).to_have_text("16.0 mm")


def test_two_fingers_zoom(ct):
    x, y = place(ct, 0.5, 0.5)
    touch = ct.context.new_cdp_session(ct)
    for kind, apart in [("touchStart", 40), ("touchMove", 60), ("touchMove", 80)]:
        fingers = [{"x": x - apart, "y": y, "id": 0}, {"x": x + apart, "y": y, "id": 1}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    expect(ct.locator(".viewer-zoom")).to_have_text("2.0×")


def test_linked_viewers_zoom_pan_and_window_together(swapped_in):
    page = swapped_in('<div class="halves">' + '{% viewer images link="pair" %}' * 2 + "</div>")
    press(page, "+", "+")
    expect(page.locator(".viewer-zoom")).to_have_text(["2.3×", "2.3×"])
    drag(page, (0.9, 0.5), (0.1, 0.5))
    assert grey_at(page, LEFT, nth=1) == 255
    page.get_by_label("CT window").first.select_option(label="Bone")
    assert grey_at(page, LEFT, nth=1) == 128


def test_the_heat_map_can_be_switched_off(swapped_in):
    page = swapped_in("{% viewer images heat=heat %}", heat=np.array([[1, 1, 0, 0]] * 4))
    red, _, blue = colour_at(page, *LEFT)
    assert red > blue + 50
    assert colour_at(page, 0.9, 0.5) == [255] * 3
    press(page, "h")
    assert len(set(colour_at(page, *LEFT))) == 1


def test_a_click_writes_a_point_and_fires_change(swapped_in):
    page = swapped_in('{% viewer images mode="point" field="answer" %}')
    page.evaluate("document.addEventListener('change', (event) => { changed = event.target.id })")
    page.mouse.click(*place(page, 0.3, 0.6))
    assert [answer(page)["x"], answer(page)["y"]] == pytest.approx([0.3, 0.6], abs=0.01)
    assert page.evaluate("changed") == "answer"
    marked = answer(page)
    press(page, "p", "ArrowDown")
    expect(page.locator(".viewer-position")).to_have_text("4 / 5")
    press(page, "ArrowUp")
    assert answer(page) == marked
    page.get_by_role("button", name="Clear marks").click()
    assert answer(page) is None


def test_boxes_are_drawn_removed_and_brought_back(swapped_in):
    page = swapped_in('{% viewer images mode="box" field="answer" %}')
    drag(page, (0.4, 0.3), (0.1, 0.1))
    drag(page, (0.6, 0.6), (0.9, 0.9))
    drag(page, (0.5, 0.5), (0.501, 0.501))
    first, second = answer(page)
    assert np.allclose(first, [[0.1, 0.1], [0.4, 0.1], [0.4, 0.3], [0.1, 0.3]], atol=0.01)
    press(page, "e")
    page.mouse.click(*place(page, 0.2, 0.2))
    assert answer(page) == [second]
    press(page, "Backspace")
    assert answer(page) == [first, second]


def test_an_outline_can_be_drawn_with_the_keyboard_on_its_own_slice(swapped_in):
    page = swapped_in('{% viewer images mode="region" field="answer" per_image=True %}')
    press(page, "d", "Enter", "ArrowRight", "Enter", "ArrowDown", "Enter", "Enter")
    assert [len(polygon) for (polygon,) in answer(page).values()] == [3]
    expect(page.locator(".viewer-marks .drawn")).to_have_count(1)
    press(page, "PageDown")
    expect(page.locator(".viewer-marks .drawn")).to_have_count(0)


def test_a_failed_request_is_shown(ct):
    ct.evaluate("htmx.ajax('GET', '/nothing-here/', '#main')")
    expect(ct.get_by_role("alert")).to_contain_text("no longer there")
    ct.errors.clear()
