import zipfile

from playwright.sync_api import expect

from retrieval.models import Case
from tests.support.browser import PHONE, assert_accessible, file_of
from tests.support.collections import collection, picture
from tests.support.dicom import zipped

MANIFEST = "Lehrsammlung\nBild;case;Befund;Tumor\na.png;1;glioma;Y\nb.png;2;cyst;perhaps\n"


def test_map_preview_publish_change_and_export(visit, curator, tmp_path):
    page = visit(curator, "/transfer/")

    def choose(manifest):
        page.set_input_files("#import-folder", collection(tmp_path, manifest))

    def confirm(box):
        page.get_by_label(box).check()
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_role("heading", name="Import finished")).to_be_visible()

    choose(MANIFEST)
    page.get_by_label("Bild").select_option("file")
    page.get_by_label("Befund").select_option("diagnosis")
    page.get_by_role("button", name="Update the preview").click()
    expect(page.get_by_role("region", name="Problems")).to_contain_text("line 4")
    assert_accessible(page)
    assert not Case.objects.exists()
    confirm("I have checked")
    assert Case.objects.published().get().title == "glioma"

    choose(MANIFEST.replace("glioma", "meningioma"))
    expect(page.get_by_text("mapped as last time")).to_be_visible()
    expect(page.get_by_role("region", name="Changes")).to_contain_text("meningioma")
    confirm("Apply the changes")
    assert Case.objects.get().title == "meningioma"

    with page.expect_download() as download:
        page.get_by_role("button", name="Download the zip").click()
    assert b"meningioma" in zipfile.ZipFile(download.value.path()).read("cases.csv")


def test_staff_import_a_zip_of_folders_on_a_phone(visit, teacher):
    page = visit(teacher, "/transfer/", PHONE)
    folders = zipped({"glioma/1.png": picture(1), "meningioma/1.png": picture(2)})
    page.set_input_files("#import-files", file_of(folders, "cases.zip"))
    expect(page.get_by_role("region", name="New cases")).to_contain_text("meningioma")
    assert_accessible(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("link", name="Review the drafts")).to_be_visible()
    assert Case.objects.filter(author=teacher, state="draft").count() == 2
