"""Runs an import: threads read the files ahead, and whole cases are committed in batches."""

import os
import time
from collections import deque
from collections.abc import Container, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

from django.db import transaction

from retrieval.archive import changes, features
from retrieval.archive import images as store
from retrieval.archive.vocabulary import entries
from retrieval.engine.batching import batches
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Image
from retrieval.models.imports import ImportRecord
from retrieval.transfer import terms
from retrieval.transfer.loading import Loaded, Loader, key_files
from retrieval.transfer.proposal import Proposal, listed_reference, propose
from retrieval.transfer.reading.listing import ListedCase
from retrieval.transfer.reading.survey import Collection
from retrieval.transfer.report import Report
from retrieval.transfer.writing import Options, Writer

_THREADS = min(8, os.cpu_count() or 1)
_FILES_AHEAD = 64
#: A batch holds the write lock, so it stays small enough that nobody else waits long.
_BATCH_CASES = 8
_BATCH_SECONDS = 1.0


@dataclass
class _Pending:
    listed: ListedCase
    files: list[Future[Loaded | Refusal]] = field(default_factory=list)

    def discard(self, kept: Sequence[Image] = ()) -> None:
        """Delete the stored files of the images that did not go into the archive."""
        saved = {image.token for image in kept}
        for future in self.files:
            if not future.cancel() and not future.exception():
                result = future.result()
                staged = result.staged if isinstance(result, Loaded) else []
                store.discard(image for image in staged if image.token not in saved)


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
        self.loader = Loader(
            collection.folder,
            features.standard() if options.describe else [],
            options.dry_run,
            mask_text=options.mask_text and self.listing.vocabulary is None,
        )
        self.writer = Writer(self.listing, options, report)
        self.terms = terms.Terms(may_add_types=options.curates)
        self.vocabulary = self.listing.vocabulary if options.curates else None
        #: For each generated reference met so far: where, and a digest of its labels.
        self.proposed = proposed
        self.pending: deque[_Pending] = deque()
        self.contents: set[str] | None = None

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

    def _submit(self, pool: ThreadPoolExecutor) -> Iterator[tuple[Future[Loaded | Refusal], bool]]:
        for batch in batches(self.listing.cases):
            references = [listed_reference(case) for case in batch]
            present = dict(
                Case.objects.filter(reference__in=references).values_list("reference", "pk")
            )
            for case, reference in zip(batch, references, strict=True):
                known = _contents_of(present.get(reference)) if reference else self._unnamed()
                keys = key_files(case)
                self.pending.append(pending := _Pending(case))
                for number, (name, row) in enumerate(case.rows.items(), 1):
                    load = partial(self.loader.load, row, name in keys, known, not reference)
                    pending.files.append(pool.submit(load))
                    yield pending.files[-1], number == len(case.rows)

    def _unnamed(self) -> Container[str]:
        """A case with no reference is known by its pixels, so any case's images may match it."""
        if self.contents is None:
            images = Image.objects.filter(case__isnull=False).order_by()
            self.contents = set(images.values_list("content", flat=True))
        return self.contents

    def _commit(self, count: int) -> None:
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
        listed, files = pending.listed, []
        for row, future in zip(listed.rows.values(), pending.files, strict=True):
            if isinstance(result := future.result(), Loaded):
                files.append(result)
            else:
                self.report.problems.append(self.listing.problem(row, str(result)))
        if not files:
            return []
        try:
            return self._write_files(listed, files)
        except Refusal as refusal:
            others = " The whole case was left out." if len(files) > 1 else ""
            self.report.problems.append(self.listing.problem(files[0].row, f"{refusal}{others}"))
            return []

    def _write_files(self, listed: ListedCase, files: list[Loaded]) -> list[Image]:
        proposal = propose(listed, files, self.terms, self.listing.problem(files[0].row, "").where)
        if not listed_reference(listed) and self._is_repeat(listed, proposal, files):
            return []
        same = Case.objects.select_related("type", "diagnosis").filter(reference=proposal.reference)
        if case := same.first():
            return self.writer.update(case, listed, proposal)
        if "case" not in listed.values and _all_present(proposal.images):
            cause = "The archive has this already, in a case with another reference."
            self.report.skipped.append(self.listing.problem(files[0].row, cause))
            self.report.unchanged += 1
            return []
        if not self.options.dry_run:
            if any(len(file.staged) < len(file.images) for file in files):
                raise Refusal("Its images were erased during the import. Run it again.")
            if self.vocabulary:
                entries.adopt(self.vocabulary)
                self.vocabulary = None
        return self.writer.add(listed, proposal)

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


def _contents_of(case_id: int | None) -> set[str]:
    if case_id is None:
        return set()
    recorded = ImportRecord.objects.filter(case=case_id).values_list("images", flat=True).first()
    return {
        *(recorded or ()),
        *Image.objects.filter(case=case_id).values_list("content", flat=True),
    }


def _all_present(images: list[Image]) -> bool:
    contents = {image.content for image in images}
    found = Image.objects.filter(case__isnull=False, content__in=contents).order_by()
    return found.values("content").distinct().count() == len(contents)
