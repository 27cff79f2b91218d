import pytest
from django.urls import reverse
from playwright.sync_api import expect

from retrieval.models import Case, State
from tests.support.archive import make_case
from tests.support.browser import DESKTOP, PHONE, assert_accessible
from tests.support.curation import edit_url, press


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_a_case_is_sent_back_with_a_reason_and_then_published(visit, teacher, curator, viewport):
    case = make_case(state=State.IN_REVIEW, author=teacher)
    review = visit(curator, reverse("curation:home"), viewport)
    assert_accessible(review)
    review.get_by_role("link", name="Meningioma").click()
    review.get_by_label("Teaching points").fill("Half written")
    review.get_by_label("Add a comment").fill("A slip")
    press(review, "Comment")
    review.once("dialog", lambda question: question.accept())
    press(review, "Delete")
    expect(review.locator("#comments li")).to_have_count(0)
    press(review, "Back to draft")
    review.get_by_label("Reason", exact=True).fill("Is it proven?")
    press(review.get_by_role("dialog"), "Back to draft")
    expect(review.locator("#messages")).to_contain_text("returned to draft")

    page = visit(teacher, edit_url(case), viewport)
    expect(page.locator(".notice", has_text="Why it was sent back")).to_contain_text("proven?")
    expect(page.get_by_label("Teaching points")).to_have_value("Half written")
    page.get_by_label("Add a comment").fill("At surgery")
    press(page, "Submit for review")
    expect(page.locator("#comments li").last).to_contain_text("At surgery")

    review.reload()
    review.get_by_label("I have checked").check()
    press(review, "Publish")
    expect(review.locator("#messages")).to_contain_text("published")


def test_ticked_cases_are_withdrawn_together_and_put_back(visit, curator, teacher):
    make_case(author=teacher), make_case()
    page = visit(curator, reverse("curation:home"))
    page.get_by_label("Select all").check()
    press(page, "Change selected…")
    page.get_by_label("State").select_option(label="Withdraw")
    page.get_by_label("Reason").fill("Consent is unclear")
    assert_accessible(page)
    press(page, "Apply")
    expect(page.locator("#messages")).to_contain_text("2 cases withdrawn")
    press(page, "Undo")
    expect(page.locator("#messages")).to_contain_text("undone")
    assert Case.objects.published().count() == 2


def test_a_double_tap_erases_once(visit, curator):
    page = visit(curator, reverse("curation:erase", args=[make_case().token]))
    page.get_by_label("I understand").check()
    page.get_by_role("button", name="Erase for good").dblclick(delay=20)
    expect(page.locator("#messages")).to_have_text("The case is erased.")
