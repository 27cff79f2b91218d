"""Makes SQLite's writers take turns.

A writer that finds the database locked sleeps and tries again, so an import that commits one batch
and at once begins the next can keep it out for minutes. Here a writer holds a second lock while it
waits for the first. The import has to pass that lock too, and so goes next but one.
"""

from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper
from filelock import FileLock, Timeout

from cbir_site.database import WRITES

_WRITES = ("BEGIN IMMEDIATE", *WRITES)


def install(connection: BaseDatabaseWrapper, **_: object) -> None:
    """A receiver of `connection_created`."""
    if connection.vendor == "sqlite" and _in_turn not in connection.execute_wrappers:
        # First, because Django takes a temporary wrapper off the end.
        connection.execute_wrappers.insert(0, _in_turn)


def _in_turn(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
    database = context["connection"]
    if database.connection.in_transaction or not sql.startswith(_WRITES):
        return execute(sql, params, many, context)
    about = database.settings_dict
    turnstile = FileLock(f"{about['NAME']}-turn", timeout=about["OPTIONS"]["timeout"])
    try:
        with turnstile.acquire(poll_interval=0.005):
            return execute(sql, params, many, context)
    except Timeout:
        raise OperationalError("database is locked") from None
