import os

import pytest

from cbir_site.models import Role
from retrieval import index
from tests.support.archive import file_store_in, index_all, make_case, make_user
from tests.support.model import real_model, tiny_model, tiny_model_folder  # noqa: F401
from tests.support.withholding import withheld  # noqa: F401


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI skips nothing: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path_factory):
    """Give each test an empty file store."""
    location = tmp_path_factory.mktemp("files")
    settings.STORAGES = file_store_in(location)
    return location


@pytest.fixture(autouse=True)
def own_index():
    """Rolling a test back turns the change counter back too, which no index expects."""
    index.forget()


@pytest.fixture
def student(db):
    return make_user("student")


@pytest.fixture
def teacher(db):
    return make_user("teacher", Role.STAFF)


@pytest.fixture
def curator(db):
    return make_user("curator", Role.CURATOR)


@pytest.fixture
def archive(db):
    """Twelve searchable cases: two each of head and breast, normal, benign and malignant."""
    made = [
        make_case(region, lesion, seed=seed)
        for region in ("head", "breast")
        for lesion in ("normal", "smooth", "spiculated")
        for seed in range(2)
    ]
    index_all()
    return made
