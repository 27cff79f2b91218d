import gzip
import shutil
import threading

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from cbir_site.database import snapshot
from cbir_site.models import User
from retrieval.archive import erasure, images, patients
from retrieval.models import AuditEntry, Case, Diagnosis, Image, ImageType
from retrieval.operations import stock
from retrieval.operations.backup import container, saving, tables
from tests.support.archive import index_all, make_case, make_user

pytestmark = pytest.mark.django_db(transaction=True)
CHANGED_BY_RESTORING = ("retrieval.auditentry", "retrieval.changecounter")


@pytest.fixture
def file(tmp_path, curator):
    make_case(author=curator, history="Łódź, “quoted”\nand a second line")
    make_case()
    index_all()
    return tmp_path / "backup.tar"


@pytest.fixture
def wipe(own_files):
    def leave_a_new_site():
        call_command("flush", interactive=False)
        shutil.rmtree(own_files)

    return leave_a_new_site


def everything():
    rows = {
        model._meta.label_lower: list(model._base_manager.order_by("pk").values())
        for model in tables.stored_models(apps)
        if model._meta.label_lower not in CHANGED_BY_RESTORING
    }
    return rows, {path: images.read(path) for path in stock.stored_paths()}


def rewrite(file, **changes):
    with container.reading(file) as (about, members):
        kept = list(members)
    with file.open("wb") as opened:
        writer = container.Writer(opened, about | changes)
        for member in kept:
            writer.add(*member)
        writer.finish()


def elsewhere(action):
    """Do something on another connection, as another user of the site would."""

    def act():
        action()
        connection.close()

    thread = threading.Thread(target=act)
    thread.start()
    thread.join()


def test_every_row_file_and_key_comes_back(file, wipe, settings, tmp_path):
    default_storage.save("another-app/notes.txt", ContentFile(b"kept too"))
    before, key = everything(), patients.key()
    call_command("backup", file)
    assert file.stat().st_mode & 0o077 == 0
    file.write_bytes(gzip.compress(file.read_bytes()))
    wipe()
    settings.PATIENT_KEY_FILE = tmp_path / "patient.key"
    call_command("restore", file)
    assert everything() == before and patients.key() == key
    assert make_case().pk > max(row["id"] for row in before[0]["retrieval.case"])


def test_a_backup_of_an_earlier_release_is_migrated(file, wipe):
    call_command("backup", file)
    graph = MigrationLoader(None).graph
    (newest,) = graph.leaf_nodes("axes")
    earlier = [parent.key for parent in graph.node_map[newest].parents]
    rewrite(file, migrations=[node for node in graph.leaf_nodes() if node != newest] + earlier)
    wipe()
    call_command("restore", file)
    assert newest in MigrationLoader(connection).applied_migrations
    assert Case.objects.count() == 2


@pytest.mark.parametrize("later", [{"format": 99}, {"migrations": [["retrieval", "9999_later"]]}])
def test_a_backup_of_a_later_release_is_refused(file, later):
    call_command("backup", file)
    rewrite(file, release="7.0", **later)
    with pytest.raises(CommandError, match=r"needs Lookalike 7\.0"):
        call_command("restore", file)


def test_nothing_is_overwritten(file, wipe, settings):
    call_command("backup", file)
    with pytest.raises(CommandError, match="--overwrite"):
        call_command("backup", file)
    before = everything()
    with pytest.raises(CommandError, match="already holds data"):
        call_command("restore", file)
    assert everything() == before
    call_command("flush", interactive=False)
    with pytest.raises(CommandError, match="already holds files"):
        call_command("restore", file)
    wipe()
    settings.PATIENT_KEY = "not the key that the backup was made with"
    with pytest.raises(CommandError, match="not the backup's patient key"):
        call_command("restore", file)


def test_any_damage_is_noticed(file):
    call_command("backup", file)
    whole = file.read_bytes()
    at = whole.index(b"second line")
    boundary = whole.rindex(b"././@PaxHeader")
    for damaged in (whole[:at], whole[:boundary], whole[:at] + b"S" + whole[at + 1 :]):
        file.write_bytes(damaged)
        with pytest.raises(container.DamagedBackup), container.reading(file) as (_, members):
            list(members)
    for other in (b"", b"some text", gzip.compress(whole)[:50]):
        file.write_bytes(other)
        with pytest.raises(CommandError, match="not a Lookalike backup"):
            call_command("restore", file)


def test_a_restore_that_fails_leaves_nothing(file, wipe):
    call_command("backup", file)
    file.write_bytes(file.read_bytes().replace(b"second line", b"Second line"))
    wipe()
    with pytest.raises(CommandError, match="damaged"):
        call_command("restore", file)
    assert not User.objects.exists() and not list(stock.stored_paths())


def test_cases_that_come_and_go_meanwhile_are_whole_or_absent(file, wipe):
    first, last = Case.objects.order_by("pk")
    changes = {
        1: make_case,
        2: lambda: erasure.erase([first], by=None),  # after its files are copied
        3: lambda: erasure.erase([last], by=None),  # between its two
    }
    saving.back_up(file, lambda done, total: elsewhere(changes.pop(done, lambda: None)))
    wipe()
    call_command("restore", file)
    image = Image.objects.get()
    assert set(stock.stored_paths()) == {image.pixels_path, image.thumbnail_path}


def test_a_snapshot_holds_still_and_holds_nobody_up():
    with snapshot():
        assert not User.objects.exists()
        elsewhere(lambda: make_user("late"))
        assert not User.objects.exists()
    assert User.objects.exists()


def test_a_lost_file_is_reported_and_the_rest_is_saved(file):
    default_storage.delete(Image.objects.first().pixels_path)
    with pytest.raises(CommandError, match="lost 1 of its files"):
        call_command("backup", file)
    with container.reading(file) as (_, members):
        assert sum(name.startswith(container.FILES) for name, _ in members) == 3


@pytest.mark.parametrize("model", [Diagnosis, ImageType])
def test_a_vocabulary_that_somebody_added_to_is_not_overwritten(file, wipe, model):
    call_command("backup", file)
    wipe()
    model.objects.create(name="a term of our own")
    with pytest.raises(CommandError, match="already holds data"):
        call_command("restore", file)


def test_the_log_of_the_old_accounts_pages_joins_the_audit_log(file, wipe, curator):
    call_command("backup", file)
    with container.reading(file) as (about, members):
        kept = list(members)
    log = b'["action_time", "user_id", "object_repr", "action_flag"]\n'
    log += b'["2020-01-02T03:04:05+00:00", %d, "someone", 1]\n' % curator.pk
    with file.open("wb") as opened:
        migrations = [*about["migrations"], ["admin", "0003_logentry_add_action_flag_choices"]]
        writer = container.Writer(opened, about | {"migrations": migrations})
        for member in [*kept, ("tables/admin.logentry/0.jsonl", log)]:
            writer.add(*member)
        writer.finish()
    wipe()
    call_command("restore", file)
    entry = AuditEntry.objects.last()
    assert (entry.at.year, entry.user, entry.action) == (2020, curator, "added an account")
