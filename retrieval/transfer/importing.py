"""Runs an import: threads read the files ahead, and whole cases are committed in batches."""

import time
from collections import deque
from collections.abc import Container, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

from django.db import transaction
from django.db.models import Q

from retrieval.archive import changes, features, joining, removals
from retrieval.archive import images as store
from retrieval.archive.vocabulary import entries
from retrieval.archive.vocabulary.erasure import forget_unused
from retrieval.engine.batching import batches
from retrieval.engine.cores import usable_cores
from retrieval.engine.errors import Refusal
from retrieval.intake import studies
from retrieval.intake.staging import ERASED, Stager, is_written
from retrieval.models import Case, Diagnosis, Image, Revision
from retrieval.models.uploads import Removal
from retrieval.transfer import screening, terms
from retrieval.transfer.loading import Loaded, Loader, key_files
from retrieval.transfer.proposal import (
    TERM_LISTS,
    Proposal,
    is_generated,
    listed_reference,
    propose,
)
from retrieval.transfer.reading import description
from retrieval.transfer.reading.listing import ListedCase, Row
from retrieval.transfer.reading.survey import Collection
from retrieval.transfer.report import Report
from retrieval.transfer.writing import ERASED_MEANWHILE, LISTS, Options, Writer

_THREADS = min(8, usable_cores())
_FILES_AHEAD = 64
#: A batch holds the write lock, so it stays small enough that nobody else waits long.
_BATCH_CASES = 8
_BATCH_SECONDS = 1.0


@dataclass
class _Pending:
    listed: ListedCase
    files: list[Future[Loaded | Refusal]] = field(default_factory=list)

    def written(self) -> Iterator[Image]:
        """The images whose files are stored. Files that nobody has begun to read are given up."""
        for future in self.files:
            if not future.cancel() and not future.exception():
                result = future.result()
                yield from result.file.written if isinstance(result, Loaded) else ()

    def discard(self, kept: Sequence[Image] = ()) -> None:
        """Delete the stored files of the images that did not go into the archive."""
        saved = {image.token for image in kept}
        store.discard(image for image in self.written() if image.token not in saved)


def import_collections(
    collections: Sequence[Collection], options: Options, report: Report
) -> Generator[None, None, None]:
    """Import, filling in the report. Pauses after each file, so that progress can be shown.

    A case goes in whole or not at all, so an import that is stopped resumes by being run again.
    """
    report.files = sum(len(case.rows) for each in collections for case in each.listing.cases)
    proposed: dict[str, tuple[str, int]] = {}
    with ThreadPoolExecutor(_THREADS, "import") as pool:
        for collection in collections:
            yield from _Import(collection, options, report, proposed).run(pool)
    report.problems.sort()


class _Import:
    def __init__(
        self,
        collection: Collection,
        options: Options,
        report: Report,
        proposed: dict[str, tuple[str, int]],
    ) -> None:
        self.listing, self.options, self.report = collection.listing, options, report
        is_export = self.listing.vocabulary is not None
        screening.check_characters(description.NAME, self.listing.vocabulary)
        stager = Stager(
            keep_text=options.keep_text,
            restore_erased=options.restore_erased,
            dry_run=options.dry_run,
            wanted=features.standard() if options.describe else [],
            find_removal=Removal.objects.in_bulk().get,
        )
        self.loader = Loader(collection.folder, stager, is_export)
        self.writer = Writer(self.listing, options, report)
        self.screen = screening.IdentityScreen(
            options.not_identity, report.doubted, quotes=options.quotes_identity
        )
        self.terms = terms.Terms(may_add_types=options.curates)
        #: An export's, until the first new case brings it in.
        self.vocabulary = self.listing.vocabulary if options.curates else None
        #: The diagnoses of cases that stay erased, which must not return with that vocabulary.
        self.erased_terms: set[str] = set()
        #: For each generated reference met so far: where, and a digest of its labels.
        self.proposed = proposed
        self.pending: deque[_Pending] = deque()
        self.fingerprints: set[str] | None = None

    def run(self, pool: ThreadPoolExecutor) -> Iterator[None]:
        self.report.problems += self.listing.problems
        self.report.skipped += self.listing.skipped
        reading: deque[tuple[Future[Loaded | Refusal], bool]] = deque()
        submissions = self._submit(pool)
        complete, due = 0, time.monotonic() + _BATCH_SECONDS
        try:
            while True:
                while len(reading) < _FILES_AHEAD and (submitted := next(submissions, None)):
                    reading.append(submitted)
                if not reading:
                    break
                future, ends_case = reading.popleft()
                future.result()
                self.report.files_read += 1
                complete += ends_case
                if complete and (complete >= _BATCH_CASES or not reading or time.monotonic() > due):
                    self._commit(complete)
                    complete, due = 0, time.monotonic() + _BATCH_SECONDS
                yield
        finally:
            for unfinished in reversed(self.pending):
                unfinished.discard()
        if self.loader.is_export and self.options.curates and not self.options.dry_run:
            named = filter(None, map(Diagnosis.objects.named, self.erased_terms))
            forget_unused([term.pk for term in named])

    def _submit(self, pool: ThreadPoolExecutor) -> Iterator[tuple[Future[Loaded | Refusal], bool]]:
        for batch in batches(filter(self._is_storable, self.listing.cases)):
            references = [listed_reference(case) for case in batch]
            present = dict(
                Case.objects.filter(reference__in=references).values_list("reference", "pk")
            )
            for case, reference in zip(batch, references, strict=True):
                known = _pixels_of(present.get(reference)) if reference else self._unnamed()
                keys = key_files(case)
                self.pending.append(pending := _Pending(case))
                for number, (name, row) in enumerate(case.rows.items(), 1):
                    load = partial(self.loader.load, row, name in keys, known, not reference)
                    pending.files.append(pool.submit(load))
                    yield pending.files[-1], number == len(case.rows)

    def _is_storable(self, listed: ListedCase) -> bool:
        try:
            screening.check_storable(listed)
        except Refusal as refusal:
            self._refuse(list(listed.rows.values()), refusal)
            self.report.files_read += len(listed.rows)
            return False
        return True

    def _refuse(self, rows: list[Row], refusal: Refusal) -> None:
        others = " The whole case was left out." if len(rows) > 1 else ""
        self.report.problems.append(self.listing.problem(rows[0], f"{refusal}{others}"))

    def _unnamed(self) -> Container[str]:
        """A case with no reference is known by its pixels, so any case's images may match it."""
        if self.fingerprints is None:
            self.fingerprints = removals.fingerprints(Image.objects.filter(case__isnull=False))
        return self.fingerprints

    def _commit(self, count: int) -> None:
        store.flush(image for index in range(count) for image in self.pending[index].written())
        with nullcontext() if self.options.dry_run else transaction.atomic():
            if not self.options.dry_run:
                changes.bump()
            kept = [self._write(self.pending[index]) for index in range(count)]
            # From here on the rows may exist. If the commit fails, a sweep deletes the files.
            batch = [self.pending.popleft() for _ in range(count)]
        for pending, images in zip(batch, kept, strict=True):
            pending.discard(images)

    def _write(self, pending: _Pending) -> list[Image]:
        """Return the images that were saved."""
        listed, files, was_erased = pending.listed, [], False
        for row, future in zip(listed.rows.values(), pending.files, strict=True):
            if not isinstance(result := future.result(), Loaded):
                self.report.problems.append(self.listing.problem(row, str(result)))
                continue
            if result.file.has_erased_frames:
                was_erased = True
                self.report.erased += 1
                self.report.skipped.append(self.listing.problem(row, ERASED))
                self.erased_terms.update(_diagnoses_of(listed))
            if result.file.images:
                files.append(result)
        if not files or (was_erased and all(each.file.shows_nothing for each in files)):
            return []
        try:
            return self._write_files(listed, files)
        except Refusal as refusal:
            self._refuse([each.row for each in files], refusal)
            return []

    def _write_files(self, listed: ListedCase, files: list[Loaded]) -> list[Image]:
        proposal = propose(listed, files, self.terms, self.listing.problem(files[0].row, "").where)
        if not listed_reference(listed) and self._is_repeat(listed, proposal, files):
            return []
        case = self._case_for(listed, proposal)
        if not case and self._is_in_other_cases(listed, proposal):
            cause = "The archive has this already, in a case with another reference."
            self.report.skipped.append(self.listing.problem(files[0].row, cause))
            self.report.unchanged += 1
            return []
        if not (case or self.options.dry_run):
            if not all(map(is_written, proposal.images)):
                raise Refusal(ERASED_MEANWHILE)
            if self.vocabulary:
                entries.adopt(self.vocabulary)
                self.vocabulary = None
                # Its names may mean other terms now.
                proposal = propose(listed, files, self.terms, proposal.place)
        screening.limit_tags(proposal)
        self.screen.check(proposal, listed, case)
        writer = self.writer
        saved = writer.update(case, listed, proposal) if case else writer.add(listed, proposal)
        self.report.skipped += [self.listing.problem(*note) for note in proposal.notes]
        return saved

    def _case_for(self, listed: ListedCase, proposal: Proposal) -> Case | None:
        cases = Case.objects.select_related("type", "diagnosis").prefetch_related(*LISTS)
        case = cases.filter(reference=proposal.reference).first()
        if not case and listed.study and "case" not in listed.values:
            return studies.draft_of(proposal.study, self.options.by)
        return case

    def _is_in_other_cases(self, listed: ListedCase, proposal: Proposal) -> bool:
        """Two cases that were both given a reference may share a picture. No others do."""
        files = (each.file for each in proposal.files)
        came_as = {file.images[at].token: file.contents[at] for file in files for at in file.images}
        for image in proposal.telling:
            holders = _references_with({came_as[image.token], image.content})
            if not holders or ("case" in listed.values and not self._is_among(holders, proposal)):
                return False
        return True

    def _is_among(self, holders: set[str], proposal: Proposal) -> bool:
        """Is one of these the named case: from before it had a name, renamed, or joined?"""
        unnamed = (is_generated(each) and each not in self.proposed for each in holders)
        if any(unnamed) and not self.loader.is_export:
            return True
        became = Q(snapshot__reference=proposal.reference) | Q(action=joining.ACTION)
        return Revision.objects.filter(became, case__reference__in=holders).exists()

    def _is_repeat(self, listed: ListedCase, proposal: Proposal, files: list[Loaded]) -> bool:
        labels = hash(frozenset(listed.values.items()))
        if proposal.reference not in self.proposed:
            self.proposed[proposal.reference] = proposal.place, labels
            return False
        first, first_labels = self.proposed[proposal.reference]
        if labels != first_labels:
            raise Refusal(f"This is the same image as {first}, but with other labels.")
        self.report.skipped.append(self.listing.problem(files[0].row, f"It repeats {first}."))
        return True


def _diagnoses_of(listed: ListedCase) -> list[str]:
    names = [name for column in TERM_LISTS for name in listed.values.get(column, ())]
    return list(filter(None, [listed.values.get("diagnosis"), *names]))


def _pixels_of(case_id: int | None) -> set[str]:
    return removals.fingerprints(Image.objects.filter(case=case_id)) if case_id else set()


def _references_with(contents: set[str]) -> set[str]:
    """Return the references of the cases that hold any of these pixels, masked or not."""
    held = Image.objects.filter(case__isnull=False).order_by().values_list("case__reference")
    masked = held.filter(provenance__source__in=list(map(removals.fingerprint, contents)))
    return {reference for (reference,) in held.filter(content__in=contents).union(masked)}
