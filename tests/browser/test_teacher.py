"""A teacher's whole path: a class, a playlist, a lecture, an assignment and its marks."""

import pytest
from playwright.sync_api import expect

from tests.support.archive import PASSWORD
from tests.support.browser import DESKTOP, PHONE, assert_accessible


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def follow(page, name):
    press(page, name, "link")


def see(page, text):
    expect(page.locator("main")).to_contain_text(text)
    page.wait_for_load_state()
    assert_accessible(page)


def collect_two_cases(page):
    page.goto("/playlists/")
    page.get_by_label("Title").fill("Heads")
    press(page, "Make a playlist")
    press(page, "Add cases")
    for count, diagnosis in enumerate(["meningioma", "glioblastoma"], 1):
        press(page.locator(".tile", has_text=diagnosis).first, "Add to playlist")
        expect(page.locator("#collecting summary")).to_have_text(f"Playlist: Heads ({count})")
    follow(page, "In playlist")
    press(page, "Move later")
    expect(page.locator(".tile-title")).to_have_text(["glioblastoma", "meningioma"])
    see(page, "Heads")


def present(page):
    follow(page, "Present")
    see(page, "Case 1 of 2")
    assert "glioblastoma" not in page.content().lower()
    page.keyboard.press("f")
    page.keyboard.press("Space")
    see(page, "Glioblastoma")
    page.keyboard.press("ArrowRight")
    expect(page.locator("h1")).to_have_text("Case 2 of 2")
    assert "meningioma" not in page.content().lower()
    assert page.evaluate("document.fullscreenElement !== null")
    follow(page, "Leave")


def register(page):
    see(page, "Join Year 3")
    page.get_by_label("First name").fill("Newcomer")
    page.get_by_label("Username").fill("newcomer")
    for name in ("password1", "password2"):
        page.fill(f"[name={name}]", PASSWORD)
    press(page, "Make my account and join")
    see(page, "0 of 2 answered")


def sit(page):
    follow(page, "Week 1")
    follow(page, "Start")
    for number in (1, 2):
        expect(page.locator("h1")).to_have_text(f"Question {number}")
        page.locator(".viewer-stage[aria-busy=false]").click()
        for choice in ("meningioma", "Certain"):
            page.get_by_role("radio", name=choice).check()
        assert_accessible(page)
        press(page, "Save and continue")
    see(page, "2 of 2 answered")
    press(page, "Hand in")
    expect(page.locator("main")).to_contain_text("Your 2 answers are saved")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_from_a_new_class_to_its_gradebook(visit, teacher, archive, viewport):
    page = visit(teacher, "/classes/", viewport)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Class name").fill("Year 3")
    press(page, "Make a class")
    see(page, "Join link")
    link = page.get_by_label("Join link").input_value()

    collect_two_cases(page)
    present(page)
    follow(page, "Set as assignment")
    see(page, "How it is marked")
    page.get_by_label("Title").fill("Week 1")
    press(page, "Set assignment")

    theirs = visit(None, link, viewport)
    theirs.on("dialog", lambda dialog: dialog.accept())
    register(theirs)
    sit(theirs)

    press(page, "Close now")
    see(page, "Newcomer")
    follow(page, "2. Meningioma")
    see(page, "1 student answered")
    press(page, "Void")
    expect(page.locator("h1")).to_contain_text("Voided")

    theirs.reload()
    follow(theirs, "See the answers")
    see(theirs, "Voided")
    follow(theirs, "Go through them")
    see(theirs, "Missed malignancy")
    follow(theirs, "Progress")
    see(theirs, "Confidence against accuracy")

    follow(page, "Classes")
    follow(page, "Year 3")
    follow(page, "Progress")
    see(page, "Clicks on the lesion")
    with page.expect_download() as gradebook:
        follow(page, "Gradebook")
    assert '"Newcomer","newcomer",0.0,' in gradebook.value.path().read_text("utf-8")

    follow(page, "Students")
    see(page, "newcomer")
    press(page, "Reset link")
    theirs.goto(page.get_by_label("Reset link").input_value())
    for name in ("new_password1", "new_password2"):
        theirs.fill(f"[name={name}]", "another long phrase")
    press(theirs, "Set password")
    expect(theirs.locator("main")).to_contain_text("Your password is changed")
