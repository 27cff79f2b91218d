"""System checks for a bad setup. `check --database default` runs them all."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from retrieval.archive import patients
from retrieval.models import Image
from retrieval.models.keys import KeyFingerprint
from retrieval.operations import probes

#: The tag of all these checks. `serve` and the status page run them; commands, the quick ones.
ADVICE = "advice"
SHORTEST_KEY = 32

Problems = Iterator[checks.CheckMessage]


def patient_key_fingerprint() -> str:
    return patients.keyed_hash("the fingerprint of this key")


def adopt_patient_key() -> None:
    KeyFingerprint.objects.update_or_create(pk=1, defaults={"digest": patient_key_fingerprint()})


def environment(**_: Any) -> Problems:
    address = urlsplit(settings.SITE_URL)
    if settings.SITE_URL and (address.scheme not in ("http", "https") or address.path):
        yield checks.Error(
            "LOOKALIKE_URL is not the address of a whole site.",
            hint="Write it like https://lookalike.example.org, with no path.",
            id="lookalike.E001",
        )
    if 0 < len(settings.PATIENT_KEY) < SHORTEST_KEY:
        yield checks.Warning(
            "LOOKALIKE_PATIENT_KEY is short enough to be guessed, and patient numbers with it.",
            hint=f"Give a new archive at least {SHORTEST_KEY} random characters.",
            id="lookalike.W006",
        )


def patient_key(databases: Sequence[str] | None = None, **_: Any) -> Problems:
    """The first process to use an archive leaves its key's fingerprint there."""
    if not _is_set_up(databases):
        return
    mine = patient_key_fingerprint()
    if KeyFingerprint.objects.get_or_create(pk=1, defaults={"digest": mine})[0].digest != mine:
        yield checks.Error(
            "The patient key is not the one that this archive was made with.",
            hint="Set LOOKALIKE_PATIENT_KEY to the original, which is in patient.key in the first "
            "data folder and in every backup. If it is lost, run `verify --accept-patient-key`.",
            id="lookalike.E002",
        )


def file_store(databases: Sequence[str] | None = None, **_: Any) -> Problems:
    if not _is_set_up(databases):
        return
    if not probes.file_store_answers():
        yield checks.Error(
            "The file store cannot be read.",
            hint="Check that the bucket exists, and S3_BUCKET, S3_ENDPOINT_URL, AWS_ACCESS_KEY_ID "
            "and AWS_SECRET_ACCESS_KEY.",
            id="lookalike.E003",
        )
        return
    paths = [image.pixels_path for image in Image.objects.order_by("-pk")[:3]]
    if paths and not any(map(default_storage.exists, paths)):
        yield checks.Warning(
            "The newest images are not in this process's file store.",
            hint="Processes that share a database need the same S3_BUCKET or LOOKALIKE_DATA_DIR. "
            "`verify` lists what is missing.",
            id="lookalike.W001",
        )


def machine(databases: Sequence[str] | None = None, **_: Any) -> Problems:
    if not _is_set_up(databases):
        return
    if probes.free_space() < probes.LITTLE_SPACE:
        yield checks.Warning(
            "The data folder's disk is full, or nearly.",
            hint="Free some space. Work that is waiting goes on by itself.",
            id="lookalike.W002",
        )
    if settings.REDIS_URL and not probes.redis_answers():
        yield checks.Warning(
            "Redis cannot be reached, so new cases wait to be indexed.",
            hint="Start it, or check REDIS_URL. Nothing is lost meanwhile.",
            id="lookalike.W003",
        )
    if settings.S3_BUCKET and (settings.DATA_DIR / "secret.key").exists():
        yield checks.Warning(
            "This machine has made a secret key of its own, so others will not know its sign-ins.",
            hint="Give every machine the same LOOKALIKE_SECRET_KEY, and delete secret.key.",
            id="lookalike.W004",
        )
    loader = MigrationLoader(connection)
    if any(
        app in loader.migrated_apps and (app, name) not in loader.disk_migrations
        for app, name in loader.applied_migrations
    ):
        yield checks.Warning(
            "The database has been upgraded by another release of Lookalike.",
            hint="Run the same release on every machine.",
            id="lookalike.W005",
        )


def _is_set_up(databases: Sequence[str] | None) -> bool:
    return bool(databases) and (
        KeyFingerprint._meta.db_table in connection.introspection.table_names()
    )
