"""What release 0.1.0 stored opens whole: its site, its backup and its export."""

import io
import json
import shutil
import subprocess
import sys
import tarfile
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.services import ROOT, Postgres
from tests.support.sites import Site, scan, write_cases

RELEASE = "873f003"
HERE = Path(__file__).parent
#: Bookkeeping, and what is computed again. Every other row must come through as it was.
PASSING_TABLES = {
    "auth_permission", "django_content_type", "django_migrations", "django_session",
    "django_admin_log", "retrieval_apiusage", "retrieval_changecounter", "retrieval_job",
}  # fmt: skip
#: Columns whose contents are rewritten or filled in. The cases and pages below show them.
CONVERTED_COLUMNS = {
    ("retrieval_revision", "snapshot"),
    ("retrieval_diagnosis", "parent_id"),
    ("retrieval_receipt", "header"),
    ("retrieval_importrecord", "fields"),
}
#: Looking at the site changes these.
STAMPED_COLUMNS = {("cbir_site_user", "last_login"), ("retrieval_apitoken", "last_used_on")}
#: Their contents have moved to other columns.
MOVED_COLUMNS = {
    ("retrieval_image", "stack"),
    ("retrieval_image", "outlines"),
    ("retrieval_importrecord", "images"),
    ("retrieval_receipt", "masked"),
}


class Release(NamedTuple):
    site: Site
    seen: dict
    hits: list
    new_site: object


def run_script(site, name, **environment):
    command = f"import runpy; runpy.run_path({str(HERE / name)!r})"
    return site.run("shell", "--no-imports", "--command", command, **environment).stdout


def observe(site, **environment):
    return json.loads(run_script(site, "observe.py", **environment))


def hits(site, query, method):
    found = json.loads(site.run("search", query, "--method", method, "--json").stdout)
    return [(hit["case"], hit["diagnosis"], hit["distance"]) for hit in found["results"]]


def differences(before, after, place=""):
    """Yield where `after` lacks or changes anything of `before`. It may hold more."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key, value in before.items():
            yield from differences(value, after.get(key, "<missing>"), f"{place}/{key}")
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        yield from differences(dict(enumerate(before)), dict(enumerate(after)), place)
    elif before != after:
        yield f"{place}: {before!r:.200} became {after!r:.200}"


def lasting(tables):
    changing = CONVERTED_COLUMNS | STAMPED_COLUMNS | MOVED_COLUMNS
    return {
        table: {
            key: {column: value for column, value in row.items() if (table, column) not in changing}
            for key, row in rows.items()
        }
        for table, rows in tables.items()
        if rows and table not in PASSING_TABLES
    }


@pytest.fixture(scope="module")
def old_code(tmp_path_factory):
    archived = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archived.returncode:
        pytest.skip(f"This test needs a clone that holds commit {RELEASE}.")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archived.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module", params=["SQLite", "PostgreSQL"])
def release(request, old_code, tiny_model_folder, tmp_path_factory):
    with Postgres() if request.param == "PostgreSQL" else nullcontext() as postgres:
        model = {"LOOKALIKE_MODEL": str(tiny_model_folder), "XDG_CACHE_HOME": str(old_code)}

        def new_site(**options):
            database = postgres.new_database() if postgres else {}
            return Site(tmp_path_factory.mktemp("site"), model | database, **options)

        site = new_site(program=(sys.executable, old_code / "manage.py"))
        write_cases(site.folder / "cases", 12)
        (site.folder / "query.png").write_bytes(scan(0))
        run_script(site, "furnish_0_1_0.py")
        site.run("export_cases", "export.zip")
        found = hits(site, "query.png", "C7")
        seen = observe(site, BOOKMARKS="bookmarks.json")
        site.run("backup", "backup.tar")
        yield Release(site, seen, found, new_site)


def assert_whole(site, release):
    bookmarks = str(release.site.folder / "bookmarks.json")
    seen = observe(site, BOOKMARKS=bookmarks, VISIT="yes")
    expected = release.seen | {"tables": lasting(release.seen["tables"])}
    assert "\n".join(differences(expected, seen)) == ""
    assert {page: status for page, status in seen["pages"].items() if status != 200} == {}
    query = release.site.folder / "query.png"
    assert hits(site, query, "C7") == release.hits
    assert len(hits(site, query, "best")) == len(release.hits)
    assert "images are sound" in site.run("verify", "--dry-run", "--quick").stderr


def test_its_site_opens(release):
    site = Site(release.site.folder, release.site.environment)
    assert_whole(site, release)
    again = site.run("import_cases", "cases", "--publish").stderr
    assert "0 cases added, 12 already in the archive" in again


def test_its_backup_restores(release):
    site = release.new_site()
    site.run("restore", release.site.folder / "backup.tar")
    assert_whole(site, release)


def test_its_export_imports(release):
    def without_ids(value):
        if isinstance(value, dict):
            return {key: without_ids(part) for key, part in value.items() if key != "id"}
        return list(map(without_ids, value)) if isinstance(value, list) else value

    site = release.new_site()
    site.run("import_cases", shutil.copy(release.site.folder / "export.zip", site.folder))
    seen = observe(site)
    assert "\n".join(differences(without_ids(release.seen["cases"]), seen["cases"])) == ""
    assert len(seen["cases"]) == len(release.seen["cases"]) == 16
    for table in ("retrieval_imagetype", "retrieval_diagnosis"):
        before, after = (
            {row["name"]: row["synonyms"] for row in each["tables"][table].values()}
            for each in (release.seen, seen)
        )
        assert list(differences(before, after)) == []
