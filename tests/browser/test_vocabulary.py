import pytest
from django.urls import reverse
from playwright.sync_api import expect

from retrieval.archive.vocabulary import recognise
from tests.support.browser import DESKTOP, PHONE, assert_accessible


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_curator_adds_a_term_and_picks_its_parent_by_typing_ahead(visit, curator, viewport):
    page = visit(curator, reverse("vocabulary:listing", args=["diagnosis"]), viewport)
    assert_accessible(page)
    page.get_by_role("link", name="Add a diagnosis").click()
    page.get_by_label("Name", exact=True).fill("perimesencephalic haemorrhage")
    parent = page.get_by_label("Parent")
    parent.press_sequentially("SAH")
    expect(page.get_by_role("option", name="subarachnoid haemorrhage")).to_be_visible()
    assert_accessible(page)
    parent.press("ArrowDown")
    parent.press("Enter")
    expect(parent).to_have_value("subarachnoid haemorrhage")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("You added")).to_be_visible()
    assert recognise("perimesencephalic hemorrhage").parent.name == "subarachnoid haemorrhage"
