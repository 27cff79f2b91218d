"""Setting up the database, and reading it as it stood at one moment."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from django.conf import settings
from django.core import checks
from django.core.management import call_command
from django.db import Error, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from retrieval.engine.errors import Refusal

#: The tag of the system checks that every command must pass. They are quick.
SETUP_CHECKS = "setup"
#: How the statements that change rows begin.
WRITES = ("INSERT", "UPDATE", "DELETE")


@contextmanager
def lock(name: str) -> Iterator[None]:
    """Wait until no other thread or process, on any machine, holds the lock of this name."""
    if connection.vendor != "postgresql":
        (folder := settings.DATA_DIR / ".locks").mkdir(exist_ok=True)
        with FileLock(folder / name).acquire(poll_interval=0.01):
            yield
        return
    number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
    # A transaction that has failed could not unlock, so inside one the lock ends with it.
    function = "pg_advisory_xact_lock" if connection.in_atomic_block else "pg_advisory_lock"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [number])
    if connection.in_atomic_block:
        yield
        return
    try:
        yield
    finally:
        with suppress(Error), connection.cursor() as cursor:  # a lost connection holds no lock
            cursor.execute("SELECT pg_advisory_unlock(%s)", [number])


def setup_lock() -> AbstractContextManager[None]:
    """Wait until no other process is setting the site up."""
    return lock("setup")


def set_up_database(*, check_first: bool = True) -> None:
    """Create or upgrade the tables, if they need it."""
    with setup_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if (
                check_first
            ):  # a migration may hash with the patient key, so it must be the right one
                refuse_a_bad_setup()
            call_command("migrate", verbosity=0, skip_checks=True)


def refuse_a_bad_setup() -> None:
    for problem in checks.run_checks(tags=[SETUP_CHECKS], databases=[connection.alias]):
        if problem.is_serious():
            raise Refusal(f"{problem.msg} {problem.hint}")


@contextmanager
def snapshot() -> Iterator[None]:
    """Make the block's queries see one moment, without holding up anyone who writes."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
        try:
            yield
        finally:
            connection.rollback()
