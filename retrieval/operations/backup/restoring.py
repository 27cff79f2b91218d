"""Filling an empty site from a backup, which may come from an earlier release."""

import json
import uuid
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from django.apps import apps as current_apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from cbir_site import keys
from cbir_site.database import setup_lock
from retrieval.archive import images
from retrieval.archive.jobs import delete_expired_images, orphan_files
from retrieval.archive.vocabulary import built_in
from retrieval.engine.errors import Refusal
from retrieval.models import AuditEntry, ChangeCounter, Diagnosis, ImageType, Job
from retrieval.operations import stock
from retrieval.operations.backup import container, tables
from retrieval.operations.backup.saving import Contents, Report

#: A site that has only been set up, or had a worker look at it, has rows in these alone.
_FILLED_BY_SETUP = {
    "auth.group", "auth.permission", "contenttypes.contenttype", "retrieval.changecounter",
    "retrieval.imagetype", "retrieval.job", "retrieval.keyfingerprint", "retrieval.auditentry",
    "retrieval.diagnosis", "cbir_site.lastanswer",
}  # fmt: skip
#: Release 0.1.0 managed accounts in Django's admin. Its log becomes part of the audit log.
_ADMIN_LOG = f"{container.TABLES}admin.logentry/"


def restore(path: Path, report: Report = lambda done, total: None) -> Contents:
    with container.reading(path) as (about, members), setup_lock():
        about["migrations"] = [(app, name) for app, name in about["migrations"] if app != "admin"]
        _refuse_unless_possible(about)
        apps = _make_tables(about["migrations"])
        admin_log: list[dict[str, Any]] = []
        try:
            with transaction.atomic():
                contents = _fill(apps, members, report, path.stat().st_size, admin_log)
                _install_keys(about)
        except BaseException:
            with suppress(Exception):  # the first fault is the one to tell of
                for stored in stock.stored_paths():
                    default_storage.delete(stored)
            raise
        call_command("migrate", verbosity=0, skip_checks=True)
        import_module("retrieval.migrations.0011_adopt_the_admin_log").add_entries(
            AuditEntry, admin_log
        )
        _settle(about)
    return contents


def _refuse_unless_possible(about: dict[str, Any]) -> None:
    known = MigrationExecutor(connection).loader.disk_migrations
    if any((app, name) not in known for app, name in about["migrations"]):
        raise container.made_by_a_later_release(about)
    if _holds_rows() or _holds_its_own_terms():
        raise Refusal(
            "This site already holds data, which restore never overwrites. "
            "Name a new LOOKALIKE_DATA_DIR, or an empty database in DATABASE_URL."
        )
    # They may be another site's, and this one would sweep them away as strays.
    if next(stock.stored_paths(), None):
        raise Refusal(
            "The file store already holds files, which restore never overwrites. "
            "Name a new LOOKALIKE_DATA_DIR, or an empty bucket in S3_BUCKET."
        )
    if settings.PATIENT_KEY not in ("", about["patient_key"]):
        raise Refusal(
            "LOOKALIKE_PATIENT_KEY is not the backup's patient key. "
            "Unset it: restore writes the right one to patient.key in the data folder."
        )


def _holds_rows() -> bool:
    present = connection.introspection.table_names()
    return any(
        model._base_manager.exists()
        for model in tables.stored_models(current_apps)
        if model._meta.db_table in present and model._meta.label_lower not in _FILLED_BY_SETUP
    )


def _holds_its_own_terms() -> bool:
    """Reads only names, since the tables may still be an earlier release's."""
    present = connection.introspection.table_names()
    return any(
        model.objects.exclude(name__in=[entry["name"] for entry in standard]).exists()
        for model, standard in ((ImageType, built_in.TYPES), (Diagnosis, built_in.diagnoses()))
        if model._meta.db_table in present
    )


def _make_tables(migrations: list[tuple[str, str]]) -> Apps:
    """Start afresh with empty tables, as they were when the backup was made."""
    ours = {model._meta.db_table for model in tables.stored_models(current_apps)}
    ours |= {MigrationRecorder.Migration._meta.db_table, "django_admin_log"}
    present = connection.introspection.table_names()
    with connection.schema_editor() as editor:
        for table in ours.intersection(present):
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    apps: Apps = MigrationExecutor(connection).migrate(migrations).apps
    # A migration may have added rows, which the backup holds too.
    names = [model._meta.db_table for model in tables.stored_models(apps)]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), names))
    return apps


def _fill(
    apps: Apps,
    members: Iterator[tuple[str, bytes]],
    report: Report,
    size: int,
    admin_log: list[dict[str, Any]],
) -> Contents:
    contents, done, saved = Contents(), 0, []
    for name, data in members:
        if name.startswith(container.FILES):
            saved.append(
                default_storage.save(name.removeprefix(container.FILES), ContentFile(data))
            )
            contents.files += 1
        elif name.startswith(_ADMIN_LOG):
            fields, *rows = map(json.loads, data.splitlines())
            admin_log += [dict(zip(fields, row, strict=True)) for row in rows]
            contents.rows += len(rows)
        else:
            label = name.split("/")[1]
            try:
                contents.rows += tables.load(apps.get_model(label), data)
            except DataError as fault:
                reason = str(fault).splitlines()[0]
                raise Refusal(f"This database cannot hold a row of {label}: {reason}.") from None
        done += len(data)
        report(min(done, size) // 2**20, size // 2**20)
    images.flush_paths(saved)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), tables.stored_models(apps)):
            cursor.execute(statement)
    return contents


def _install_keys(about: dict[str, Any]) -> None:
    keys.write_private(settings.PATIENT_KEY_FILE, about["patient_key"])
    if (secret := settings.DATA_DIR / "secret.key").exists():  # or the environment names one
        keys.write_private(secret, about["secret_key"])


def _settle(about: dict[str, Any]) -> None:
    ChangeCounter.objects.update(epoch=uuid.uuid4())  # its values will be used again
    Job.objects.update(lease=None, leased_until=None)
    delete_expired_images()
    for path in orphan_files():  # of images that were erased while the backup was taken
        default_storage.delete(path)
    AuditEntry.objects.create(action="restored", detail=f"the backup of {about['made'][:16]} UTC")
