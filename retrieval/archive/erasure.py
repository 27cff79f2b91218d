"""Removing cases and images for good."""

from collections.abc import Iterable

from django.db import connection, transaction
from django.db.models import QuerySet

from cbir_site.models import User
from retrieval.archive import changes, removals
from retrieval.archive.signals import cases_changed, cases_erasing
from retrieval.archive.vocabulary.erasure import forget_unused
from retrieval.models import AuditEntry, Case, Erasure, Image


def erase(cases: Iterable[Case], *, by: User | None, action: str = "erased") -> int:
    """Remove the cases' pixels, vectors and history. Returns how many there were."""
    with transaction.atomic():
        change = changes.bump("cases")
        doomed = list(cases)
        cases_erasing.send(Case, cases=doomed)
        cases_changed.send(Case, cases=doomed)
        Erasure.objects.bulk_create(Erasure(case_id=case.pk, change=change) for case in doomed)
        AuditEntry.objects.bulk_create(
            AuditEntry(user=by, action=action, case_token=case.token) for case in doomed
        )
        terms: set[int | None] = set()
        for case in doomed:
            terms |= _terms_of(case)
            if not case.synthetic:
                removals.note_erased(case.images.all())
            Case.objects.filter(pk=case.pk).delete()
        forget_unused(terms)
        transaction.on_commit(empty_log, robust=True)
    return len(doomed)


def remove_images(images: QuerySet[Image]) -> None:
    """Erase some of a case's images, inside `cases.editing`."""
    removals.note_erased(images)
    images.delete()
    transaction.on_commit(empty_log, robust=True)


def _terms_of(case: Case) -> set[int | None]:
    """The diagnoses that a case names, or ever did."""
    ever = case.revisions.values_list("snapshot__diagnosis_names", flat=True)
    now = {case.diagnosis_id, *case.other_diagnoses.values_list("term", flat=True)}
    return now | {int(pk) for names in ever for pk in names or ()}


def empty_log() -> None:
    """Empty SQLite's write-ahead log, which still holds deleted rows. Freed pages are zeroed."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            # It blocks writers while it waits for readers, such as a backup. A sweep tries again.
            cursor.execute("PRAGMA busy_timeout=1000")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            cursor.execute(f"PRAGMA busy_timeout={patience}")
