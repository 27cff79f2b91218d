"""What happens to typed text when a session ends, and to a double tap."""

from django.contrib.sessions.models import Session
from django.urls import reverse
from playwright.sync_api import expect

from tests.support.archive import PASSWORD, make_case
from tests.support.browser import PHONE, assert_accessible

TYPED = "Is this really benign?"


def test_a_plain_form_is_saved_after_signing_in_again(visit, student):
    page = visit(student, reverse("tokens:home"), PHONE)
    page.fill("main [name=name]", TYPED)
    Session.objects.all().delete()
    page.press("main [name=name]", "Enter")
    page.fill("[name=password]", PASSWORD)
    assert_accessible(page)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text(TYPED)).to_be_visible()
    page.get_by_role("button", name="Save and carry on").dblclick()
    page.wait_for_url("**" + reverse("tokens:home"))
    assert student.api_tokens.get().name == TYPED


def test_a_script_carries_on_over_the_same_page(visit, curator):
    case = make_case()
    page = visit(curator, reverse("curation:edit", args=[case.token]), PHONE)
    page.fill("#case-form [name=history]", "Not saved yet")
    page.fill("#comments textarea", TYPED)
    Session.objects.all().delete()
    page.get_by_role("button", name="Comment", exact=True).click()
    password = page.get_by_role("dialog").get_by_label("Password")
    password.fill("mistyped")
    password.press("Enter")
    expect(page.get_by_text("That is not the password.")).to_be_visible()
    assert_accessible(page)
    password.fill(PASSWORD)
    password.press("Enter")
    expect(page.locator("#comments")).to_contain_text(TYPED)
    assert case.comments.count() == 1
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).first.click()
    case.refresh_from_db()
    assert case.history == "Not saved yet"
