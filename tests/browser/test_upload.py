import re

import pytest
from playwright.sync_api import expect

from retrieval.archive import erasure
from retrieval.archive import images as store
from retrieval.engine.imaging import to_png
from retrieval.models import Case, State
from tests.support.archive import index_all, make_case
from tests.support.browser import PHONE, assert_accessible, file_of
from tests.support.dicom import dicom, series, zipped
from tests.support.uploading import with_text
from tests.support.viewing import drag


def test_from_upload_to_a_students_search(visit, teacher, curator, student, archive):
    scan, ink = with_text(seed=41)
    scan[290:310, 10:60] = 255  # a sticker, which only a person would know to hide
    data = dicom(scan, Modality="MR", BodyPartExamined="BRAIN", PatientName="Quimby^Zelda")
    page = visit(teacher, "/upload/")
    page.set_input_files("#files", file_of(data, "IM0001"))
    expect(page.get_by_role("heading", name="Blacked out in 1 image")).to_be_visible()
    page.locator(".tile-title").click()
    expect(page.get_by_label("Modality")).to_have_value("MR")
    case = Case.objects.get(state=State.DRAFT)

    page.get_by_role("link", name="Redact", exact=True).click()
    drag(page, (0.02, 0.89), (0.21, 0.98))
    assert_accessible(page)
    page.get_by_role("button", name="Black out for good").click()
    expect(page.get_by_text("Blacked out for good in 1 image.").first).to_be_visible()
    stored = store.picture_of(case.images.get())
    assert not stored[ink].any() and not stored[290:310, 10:60].any()

    page.get_by_role("button", name="Outline", exact=True).click()
    drag(page, (0.4, 0.4), (0.6, 0.4), (0.6, 0.6), (0.4, 0.6))
    page.fill("[name=diagnosis]", "ependymoma")
    page.fill("[name=history]", "Zelda has a headache")
    page.get_by_role("button", name="Submit for review").click()
    expect(page.get_by_text("“Zelda” may be the patient’s name").first).to_be_visible()
    page.fill("[name=history]", "A headache")
    page.get_by_role("button", name="Submit for review").click()
    expect(page.get_by_text("The case is submitted for review.").first).to_be_visible()

    review = visit(curator, page.url)
    review.check("[name=checked]")
    review.get_by_role("button", name="Publish").click()
    expect(review.get_by_text("The case is published.").first).to_be_visible()
    assert len(case.images.get().outlines) == 1
    index_all()

    search = visit(student)
    search.set_input_files("#query-file", file_of(to_png(stored)))
    expect(search.get_by_role("heading", name="What do you see?")).to_be_visible()
    search.get_by_label("Unsure", exact=True).check()
    search.get_by_role("button", name="Commit and reveal").click()
    search.get_by_role("link", name="Search with filters").click()
    expect(search.locator(".tile-title").first).to_have_text(re.compile("ependymoma", re.I))


def test_a_folder_is_sorted_and_what_is_left_out_is_explained(visit, teacher, tmp_path):
    low, middle, high = series(3, BodyPartExamined="HEAD")
    known = store.picture_of(make_case().images.get())
    (tmp_path / "deep").mkdir()
    files = {"deep/1": high, "2.zip": zipped({"a": low, "Quimby.txt": b"x"}), "3": middle}
    for name, data in (files | {"cut.dcm": low[:-9], "known.png": to_png(known)}).items():
        (tmp_path / name).write_bytes(data)
    page = visit(teacher, "/upload/", PHONE)
    page.set_input_files("#folder", tmp_path)
    expect(page.locator("#status")).to_have_text("4 files accepted")
    expect(page.locator(".tile", has_text="cerebral case")).to_contain_text("CT · 3 images")
    expect(page.get_by_role("link", name=re.compile("^duplicate of"))).to_be_visible()
    expect(page.locator("details", has_text="truncated")).to_contain_text("cut.dcm")
    expect(page.locator("details", has_text="not an image")).to_contain_text("entry 2 (.txt)")
    assert "Quimby" not in page.content()
    assert_accessible(page)


def test_a_lost_connection_holds_the_series_back_until_it_is_whole(visit, teacher):
    page = visit(teacher, "/upload/")
    page.route("**/file/", lambda route: route.abort(), times=1)
    page.set_input_files("#files", [file_of(data, f"{n}") for n, data in enumerate(series(4))])
    expect(page.locator("#status")).to_contain_text("1 file did not arrive")
    assert not Case.objects.exists()
    page.errors.clear()
    page.get_by_role("button", name="Try again").click()
    page.wait_for_url("**/curate/cases/**")
    assert Case.objects.get().images.count() == 4


def test_the_rest_of_a_study_joins_its_draft_in_plain_sight(visit, teacher):
    files = [file_of(data, f"{n}") for n, data in enumerate(series(3))]
    first = visit(teacher, "/upload/")
    first.set_input_files("#files", files[:2])
    first.wait_for_url("**/curate/cases/**")
    again = visit(teacher, "/upload/", PHONE)
    again.set_input_files("#files", files)
    expect(again.get_by_text("your earlier case")).to_be_in_viewport()
    assert Case.objects.get().images.count() == 3


def test_a_box_is_put_back_from_the_file_that_the_page_holds(visit, teacher):
    scan, ink = with_text()
    page = visit(teacher, "/upload/", PHONE)
    page.set_input_files("#files", file_of(zipped({"a": to_png(scan)}), "scans.zip"))
    page.get_by_role("button", name="Look underneath").click()
    expect(page.get_by_text("The site has not stored it.")).to_be_visible()
    for box in page.locator("[data-box] rect").all():
        box.click()
    assert_accessible(page)
    page.get_by_role("button", name="Put back the chosen boxes").dblclick()
    expect(page.get_by_text("Put back in 1 image.")).to_be_visible()
    assert store.picture_of(Case.objects.get().images.get())[ink].any()


def test_an_erased_picture_is_brought_back_on_request_as_a_follow_up(visit, teacher):
    erased = make_case(seed=5)
    data = to_png(store.picture_of(erased.images.get()))
    erasure.erase([erased], by=None)
    case = make_case(state=State.DRAFT, author=teacher)
    page = visit(teacher, f"/upload/case/{case.token}/?follow_up=1")
    page.get_by_label("Label of the follow-up study").fill("A year later")
    page.set_input_files("#files", file_of(data))
    expect(page.locator("#status")).to_have_text("No image was accepted")
    assert_accessible(page)
    page.get_by_role("button", name="Bring them back").click()
    page.wait_for_url("**/curate/cases/**")
    assert [each.study for each in case.series.all()] == ["", "A year later"]


@pytest.mark.parametrize(
    ("path", "field", "script", "next_page"),
    [
        ("/upload/", "#files", "**/upload/page.js", "/curate/cases/"),
        ("/", "#query-file", "**/js/site.js", "image="),
    ],
)
def test_a_file_chosen_before_the_scripts_arrive_is_sent(
    visit, teacher, archive, path, field, script, next_page
):
    page, held = visit(teacher, "/lab/"), []
    page.route(script, lambda route: held.append(route))
    with page.expect_request(script):
        page.goto(path, wait_until="commit")
    page.set_input_files(field, file_of(series(1)[0], "IM0001"))
    held.pop().continue_()
    page.unroute(script)
    expect(page).to_have_url(re.compile(next_page))
