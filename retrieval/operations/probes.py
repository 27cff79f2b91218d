"""Asking each service whether it answers."""

import shutil
import uuid
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import Error
from django.utils import timezone

from retrieval.models import ChangeCounter, Job, JobState, Priority
from retrieval.work import worker

#: Below this, an ordinary upload may no longer fit.
LITTLE_SPACE = 256 * 2**20
#: Work that somebody is waiting for goes first, so it should never wait this long.
_LATE_AFTER = timedelta(minutes=2)


def database_answers() -> bool:
    try:
        ChangeCounter.objects.exists()
    except Error:
        return False
    return True


def file_store_answers() -> bool:
    try:
        # Unlike asking for a file, listing tells a missing bucket from a missing file.
        with suppress(FileNotFoundError):
            default_storage.listdir(uuid.uuid4().hex)
    except Exception:  # each kind of store has errors of its own
        return False
    return True


def redis_answers() -> bool:
    import redis  # one machine does without it

    try:
        with redis.Redis.from_url(
            settings.REDIS_URL, socket_connect_timeout=1, socket_timeout=1
        ) as server:
            return bool(server.ping())
    except redis.RedisError:
        return False


def free_space() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def state_of_work() -> str:
    """Say whether background work is ok, is late, or has hung and waits to be retried."""
    if Job.objects.filter(state__in=[JobState.FAILED, JobState.DUE], error=worker.HUNG).exists():
        return "hung"
    overdue = Job.objects.claimable().filter(due_at__lt=timezone.now() - _LATE_AFTER)
    if overdue.filter(priority=Priority.INTERACTIVE).exists():
        return "late"
    return "ok"


def health() -> dict[str, str]:
    """Return the state of each part, under a status of ok, degraded or down."""
    vital = {"database": database_answers(), "files": file_store_answers()}
    others = {"redis": redis_answers()} if settings.REDIS_URL else {}
    parts = {name: "ok" if up else "down" for name, up in (vital | others).items()}
    parts["disk"] = "ok" if free_space() >= LITTLE_SPACE else "low"
    if vital["database"]:
        parts["work"] = state_of_work()
    if not all(vital.values()):
        return {"status": "down"} | parts
    return {"status": "ok" if set(parts.values()) == {"ok"} else "degraded"} | parts
