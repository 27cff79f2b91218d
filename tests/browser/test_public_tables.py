from playwright.sync_api import expect

from retrieval.models import Case
from tests.support.browser import PHONE, assert_accessible
from tests.support.collections import picture, write

TABLE = """Image Index,Finding Labels,Patient Age,Follow-up #,x_min,y_min,x_max,y_max
1.png,Effusion|Mass,58,0,4,4,20,20
1.png,Mass,58,0,30,30,50,50
2.png,No Finding,414,0,,,,
"""


def test_a_collections_own_table_imports_unedited(visit, curator, tmp_path):
    pictures = {f"images_01/images/{number}.png": picture(number) for number in (1, 2, 3)}
    page = visit(curator, "/transfer/", PHONE)
    page.set_input_files("#import-folder", write(tmp_path / "set", pictures | {"data.csv": TABLE}))
    expect(page.get_by_role("region", name="New cases")).to_contain_text("Effusion")
    page.get_by_text("2 skipped").click()
    expect(page.get_by_role("region", name="Skipped")).to_contain_text("3.png")
    assert_accessible(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("heading", name="Import finished")).to_be_visible()
    first, second = Case.objects.order_by("pk")
    assert (first.title, first.age, len(first.images.get().outlines)) == ("Effusion", 58, 2)
    assert [term.name.lower() for term in first.further_diagnoses] == ["mass"]
    assert second.labels.is_normal and second.age is None
