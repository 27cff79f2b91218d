from playwright.sync_api import expect

from tests.support.archive import PASSWORD
from tests.support.browser import PHONE, assert_accessible


def test_a_curator_adds_finds_and_edits_an_account(visit, curator, student):
    page = visit(curator, "/accounts/", PHONE)
    page.get_by_role("link", name="Add an account").click()
    page.get_by_label("Username").fill("Émile")
    page.get_by_label("Role").select_option("Staff")
    for field in ("password1", "password2"):
        page.fill(f"[name={field}]", PASSWORD)
    assert_accessible(page)
    page.get_by_role("button", name="Add account").dblclick()
    expect(page.get_by_text("can now sign in")).to_be_visible()
    assert_accessible(page)

    page.get_by_label("Name, username or email").fill("CURATOR")
    page.get_by_role("button", name="Find").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody a").click()
    page.get_by_label("Active").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("only curator")
    assert_accessible(page)
