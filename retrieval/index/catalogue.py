"""This process's index of the published archive, brought up to date at each search."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from uuid import UUID

import numpy as np

from retrieval.archive import changes
from retrieval.archive.features import Feature
from retrieval.engine.learning.labels import kinds_of
from retrieval.engine.types import Ints, Mask
from retrieval.index import columns
from retrieval.index.columns import UNKNOWN, CaseColumns, ImageColumns, Kind
from retrieval.index.matrices import Matrix, Vectors
from retrieval.index.terms import Texts, Vocabulary
from retrieval.models import Case, ChangeCounter, Erasure, Image

_MOST_MATRICES = 14  # the standard features, and a few that someone is trying out
_DEAD_ROWS_TOLERATED = 5_000


@dataclass(frozen=True)
class Catalogue:
    """The archive at one value of the change counter. A newer one never alters it."""

    epoch: UUID
    vocabulary: Vocabulary
    change: int = -1
    cases: CaseColumns = field(default_factory=lambda: columns.of_rows(CaseColumns))
    images: ImageColumns = field(default_factory=lambda: columns.of_rows(ImageColumns))
    # These three only grow, so the catalogues that follow this one share them.
    modalities: list[str] = field(default_factory=list)
    texts: Texts = field(default_factory=Texts)
    _matrix: Callable[[Feature], Matrix] = field(
        default_factory=lambda: lru_cache(_MOST_MATRICES)(Matrix)
    )

    def vectors(self, feature: Feature) -> Vectors:
        return self._matrix(feature).vectors(self.images, self.change)

    def having(self, features: Iterable[Feature]) -> Mask:
        """Mark the image rows that have a vector of every one of the features."""
        return np.asarray(np.logical_and.reduce([self.vectors(each).present for each in features]))

    def image_rows(self, cases: Mask) -> Ints:
        """Return the rows of the key images of the marked cases."""
        return np.flatnonzero(self.images.alive & cases.take(self.images.case))

    @cached_property
    def kinds(self) -> tuple[list[Kind], Ints]:
        """The distinct labels of disease, and which of them each case has."""
        cases = self.cases
        table, kind = kinds_of(np.c_[cases.diagnosis, cases.tumour, cases.pathology])
        pathologies = [*columns.PATHOLOGY_CODES, ""]
        return [
            Kind(None if term == UNKNOWN else term, (False, True, None)[tumour], pathologies[code])
            for term, tumour, code in table.tolist()
        ], kind

    @cached_property
    def classes(self) -> Ints:
        """Equal for the cases of one diagnosis or, where they have none, of one nature."""
        cases = self.cases
        return np.where(cases.diagnosis == UNKNOWN, -1 - self.kinds[1], cases.diagnosis)


_latest: Catalogue | None = None
_lock = threading.Lock()


def current() -> Catalogue:
    """Return the catalogue, with every change that has been committed. One query if none is new."""
    global _latest
    counter = changes.current()
    with _lock:
        if _latest is None or _latest.epoch != counter.epoch or _is_mostly_dead(_latest):
            _latest = _updated(Catalogue(counter.epoch, Vocabulary.load()), counter)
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
    if counter.vocabulary > old.change >= 0 or not _knows_its_terms(new, old):
        new = replace(new, vocabulary=Vocabulary.load())
    return new


def _knows_its_terms(new: Catalogue, old: Catalogue) -> bool:
    return new.cases is old.cases or (
        new.cases.type.max(initial=0) <= max(new.vocabulary.types, default=0)
        and new.cases.diagnosis.max(initial=0) <= max(new.vocabulary.diagnoses, default=0)
    )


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

    fresh = columns.read_images(key_images, cases)
    rows = columns.rows_of(old.images.id, fresh.id)
    # An image keeps its row, and so its vectors, unless its pixels or outlines have changed.
    kept = rows >= 0
    altered = np.flatnonzero(kept)[old.images.lesion_key[rows[kept]] != fresh.lesion_key[kept]]
    retired = gone[old.images.case]
    retired[rows[altered]] = True
    rows[altered] = -1
    return replace(old, cases=cases, images=columns.merged(old.images, retired, fresh, rows))
