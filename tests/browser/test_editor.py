import pytest
from playwright.sync_api import expect

from retrieval.engine.regions import bounds
from retrieval.models import Case, Diagnosis, State
from tests.support.archive import make_case
from tests.support.browser import DESKTOP, PHONE, assert_accessible, file_of
from tests.support.curation import edit_url, press
from tests.support.dicom import series, zipped
from tests.support.viewing import drag, make_stack


def pick(page, typed, name):
    page.get_by_label("Diagnosis", exact=True).fill(typed)
    page.get_by_role("option", name=name).first.click()


def save(page):
    with page.expect_navigation():
        press(page, "Save")
    expect(page.locator("#messages")).to_contain_text("The case is saved.")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_a_newcomer_writes_up_a_stroke(visit, teacher, viewport):
    slices = [*series(3), *series(3, first=10, SeriesInstanceUID="1.2.3.5", SeriesNumber=2)]
    study = zipped({f"{number}.dcm": data for number, data in enumerate(slices)})
    page = visit(teacher, "/upload/", viewport)
    page.set_input_files("#files", file_of(study, "study.zip"))

    page.get_by_label("Diagnosis", exact=True).fill("Ischaemic stroke; cerebral atrophy")
    page.get_by_label("History").click()
    press(page, "Split into 2")
    expect(page.get_by_label("Further diagnoses")).to_have_value("cerebral atrophy")
    expect(page.get_by_label("Benign")).to_be_hidden()
    page.get_by_label("History").fill("Sudden **right** weakness")
    page.get_by_label("Name of series 1").fill("Plain CT")
    page.get_by_label("Name of series 2").fill("Angiogram")

    findings = ["dense artery", "insular ribbon loss", "occlusion", "haemorrhage"]
    for number, text in enumerate(findings):
        if number:
            press(page, "Add a finding")
        row = page.locator("#findings li").nth(number)
        row.get_by_label("Finding", exact=True).fill(text)
        if text == "haemorrhage":
            row.get_by_label("Present or absent").select_option("Absent")
            continue
        if text == "occlusion":
            page.locator("#series .cover").last.click()
        press(row, "Mark on the image")
        drag(page, (0.2 + number / 4, 0.3), (0.3 + number / 4, 0.5))
        if viewport == PHONE:
            press(page, "Done marking")
        expect(row.get_by_text("1 mark")).to_be_in_viewport()

    teaching = page.locator(".writing", has=page.get_by_label("Teaching points"))
    page.get_by_label("Teaching points").fill("Look for the clot")
    for _ in "clot":
        page.keyboard.press("Shift+ArrowLeft")
    teaching.get_by_text("Link a finding").click()
    press(teaching, "occlusion")
    press(teaching, "Add a reference")
    page.get_by_label("Authors, title").fill("A test paper")
    page.get_by_label("DOI, PubMed").fill("10.1000/182")
    page.keyboard.press("Enter")
    press(teaching, "Preview")
    paper = page.get_by_role("link", name="10.1000/182")
    expect(paper).to_have_attribute("href", "https://doi.org/10.1000/182")
    assert_accessible(page)

    page.get_by_role("link", name="View", exact=True).click()  # which saves
    expect(page.get_by_role("link", name="Edit", exact=True)).to_be_visible()
    expect(paper).to_be_visible()
    page.get_by_text("dense artery").last.click()
    expect(page.locator(".viewer-title").first).to_contain_text("Plain CT")
    page.get_by_text("clot", exact=True).click()
    expect(page.locator(".viewer-title").first).to_contain_text("Angiogram")

    case = Case.objects.get()
    named = [case.diagnosis, *case.further_diagnoses]
    assert [term.key for term in named] == ["ischaemic stroke", "cerebral atrophy"]
    assert not Diagnosis.objects.filter(source="case").exists()
    listed = {each.key: each for each in case.listed_findings.all()}
    assert [each.present for each in listed.values()] == [True, True, True, False]
    assert [
        (image.series.name, mark["kind"], listed[mark["finding"]].text)
        for image in case.images.all()
        for mark in image.annotations
    ] == [
        ("Plain CT", "arrow", "dense artery"),
        ("Plain CT", "arrow", "insular ribbon loss"),
        ("Angiogram", "arrow", "occlusion"),
    ]


def test_a_picked_diagnosis_prefills_only_what_is_blank(visit, teacher):
    blank = {"diagnosis": "glioblastoma", "tumour": None, "pathology": ""}
    case = make_case(state=State.DRAFT, author=teacher, **blank)
    page = visit(teacher, edit_url(case))
    save(page)
    assert Case.objects.values_list("version", "tumour").get() == (1, None)

    pick(page, "glioblast", "glioblastoma")
    expect(page.get_by_label("Malignant")).to_be_checked()
    pick(page, "ischaemic str", "ischaemic stroke")
    expect(page.locator("#tumour summary")).to_contain_text("no (from the diagnosis)")
    expect(page.get_by_label("Yes")).to_be_hidden()

    page.locator("#tumour summary").click()
    page.get_by_label("Yes").check()
    page.get_by_label("Benign").check()
    pick(page, "glioblast", "glioblastoma")
    save(page)
    assert Case.objects.values_list("tumour", "pathology").get() == (True, "benign")


def test_slices_are_outlined_and_trimmed_and_the_typing_survives(visit, teacher):
    case = make_stack(state=State.DRAFT, author=teacher)
    page = visit(teacher, edit_url(case))
    page.get_by_label("Slice", exact=True).fill("4")
    expect(page.locator(".viewer-position")).to_have_text("4 / 5")
    press(page, "Outline")
    drag(page, (0.2, 0.2), (0.6, 0.2), (0.6, 0.7))
    page.get_by_label("Caption of this image").fill("The lesion")
    for text in ["First", "Second", "Third"]:
        page.get_by_label("Finding", exact=True).last.fill(text)
        page.keyboard.press("Enter")
    press(page.locator("#findings li").nth(2), "Move up")
    press(page.locator("#findings li").first, "Remove")

    page.get_by_text("Move or remove").click()
    page.once("dialog", lambda question: question.accept())
    press(page, "Remove the slices before it")
    expect(page.locator("#messages")).to_contain_text("3 images removed")
    expect(page.get_by_label("Caption of this image")).to_have_value("The lesion")
    key = case.images.get(is_key=True)
    assert key.frame == 0
    assert bounds(key.outlines) == pytest.approx((0.2, 0.2, 0.6, 0.7), abs=0.02)
    assert list(map(str, case.listed_findings.all())) == ["Third", "Second"]


def test_a_follow_up_study_is_added_and_the_typing_survives(visit, teacher):
    case = make_stack(state=State.DRAFT, author=teacher)
    page = visit(teacher, edit_url(case))
    page.get_by_label("History").fill("Half written")
    page.get_by_role("link", name="Add a follow-up study").click()
    page.get_by_label("Label of the follow-up").fill("Day 2")
    page.set_input_files("#files", file_of(series(1)[0], "later.dcm"))
    expect(page.get_by_label("Study of series 2")).to_have_value("Day 2")
    expect(page.get_by_label("History")).to_have_value("Half written")

    press(page.locator("#series li").last, "Move up")
    save(page)
    assert list(case.series.values_list("study", flat=True)) == ["Day 2", ""]
