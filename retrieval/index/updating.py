"""This process's catalogue, brought up to date at each search."""

import threading
from dataclasses import replace

import numpy as np

from retrieval.archive import changes
from retrieval.engine.label_table import UNKNOWN
from retrieval.engine.types import Ints
from retrieval.index import columns
from retrieval.index.catalogue import Catalogue
from retrieval.index.terms import Terms
from retrieval.models import Case, ChangeCounter, Erasure, Image

_DEAD_ROWS_TOLERATED = 5_000

_latest: Catalogue | None = None
_lock = threading.Lock()


def current() -> Catalogue:
    """Return the catalogue, with every change that has been committed. One query if none is new."""
    global _latest
    counter = changes.current()
    with _lock:
        if _latest is None or _latest.epoch != counter.epoch or _is_mostly_dead(_latest):
            _latest = _updated(Catalogue(counter.epoch), counter)
        elif counter.value > _latest.change:
            _latest = _updated(_latest, counter)
        return _latest


def forget() -> None:
    """Drop the index, after the database has been changed behind the counter's back."""
    global _latest
    _latest = None


def _is_mostly_dead(catalogue: Catalogue) -> bool:
    alive = int(np.count_nonzero(catalogue.images.alive))
    return len(catalogue.images.id) - alive > max(alive, _DEAD_ROWS_TOLERATED)


def _updated(old: Catalogue, counter: ChangeCounter) -> Catalogue:
    new = replace(old, change=counter.value)
    if counter.cases > old.change:
        new = _with_changed_cases(new, since=old.change)
    # After the cases, which may by now use a term newer than the counter that was read.
    is_edited = counter.vocabulary > old.change
    return _with_terms(new, is_edited) if is_edited or new.cases is not old.cases else new


def _with_terms(catalogue: Catalogue, is_edited: bool) -> Catalogue:
    cases, old = catalogue.cases, catalogue.terms
    types = _distinct(cases.type[cases.alive])
    diagnoses = _distinct(np.r_[cases.diagnosis[cases.alive], catalogue.further[:, 1]])
    if not is_edited and (types, diagnoses) == (old.used_types, old.used_diagnoses):
        return catalogue
    return replace(
        catalogue, terms=Terms.load(types, diagnoses, {} if is_edited else old.diagnoses)
    )


def _distinct(codes: Ints) -> frozenset[int]:
    return frozenset(np.unique(codes).tolist()) - {UNKNOWN}


def _with_changed_cases(old: Catalogue, since: int) -> Catalogue:
    recent, key_images = Case.objects.published(), Image.objects.searched()
    gone = np.zeros(len(old.cases.id), np.bool_)
    if len(gone):
        changed = Case.objects.filter(change__gt=since).values_list("pk", flat=True)
        erased = Erasure.objects.filter(change__gt=since).values_list("case_id", flat=True)
        gone = np.isin(old.cases.id, [*changed, *erased])
        # Picked by the change alone, which a database finds by its index, and sifted after.
        recent = Case.objects.filter(pk__in=changed)
        key_images = key_images.filter(case__in=changed)

    fresh_cases = columns.read_cases(recent, old.modalities, old.texts)
    case_rows = columns.rows_of(old.cases.id, fresh_cases.id)
    cases = columns.merged(old.cases, gone, fresh_cases, case_rows)
    further = np.r_[old.further[~gone[old.further[:, 0]]], columns.read_further(recent, cases)]

    fresh = columns.read_images(key_images, cases)
    rows = columns.rows_of(old.images.id, fresh.id)
    # An image keeps its row, and so its vectors, unless its pixels or outlines have changed.
    kept = rows >= 0
    altered = np.flatnonzero(kept)[old.images.lesion_key[rows[kept]] != fresh.lesion_key[kept]]
    retired = gone[old.images.case]
    retired[rows[altered]] = True
    rows[altered] = -1
    images = columns.merged(old.images, retired, fresh, rows)
    return replace(old, cases=cases, images=images, further=further)
