"""Take in the files of a batch. Each is de-identified and committed alone, so a batch resumes."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import IO, Any, Literal
from uuid import UUID

from django.db import transaction

from cbir_site.models import User
from retrieval.archive import changes, patients
from retrieval.archive import images as store
from retrieval.engine import imaging
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import content, zips
from retrieval.intake import provenance
from retrieval.intake.staging import ERASED, StagedFile, Stager
from retrieval.models import Image
from retrieval.models.uploads import Receipt

# A zip entry is reported by number, because its name may be a patient's. So may an odd extension.
_EXTENSIONS = {*imaging.EXTENSIONS, ".zip", ".pdf", ".txt"}


@dataclass(frozen=True)
class Outcome:
    """What became of one file, or of one entry of a zip."""

    state: Literal["accepted", "skipped", "failed"]
    reason: str = ""
    entry: str = ""
    #: How much of the uploaded file is dealt with, from 0 to 1.
    done: float = 1
    #: Names an accepted file, in case the rest of its batch shows that it must be left out.
    receipt: int | None = None
    #: The tokens of its images that have something blacked out.
    masked: list[str] = field(default_factory=list)
    #: Some or all of it was once erased, and is left out.
    erased: bool = False


@contextmanager
def entries(file: IO[bytes]) -> Iterator[list[zips.Source]]:
    """Give the files in a zip, or else the file itself, with a blank name."""
    if not zips.is_zip(file):
        yield [zips.Source("", lambda: nullcontext(file))]
        return
    with zips.open_zip(file) as archive:
        if "[Content_Types].xml" in archive.NameToInfo:
            raise imaging.NotAnImage("The file is an Office document.")
        if not (members := list(zips.members(archive))):
            raise imaging.NotAnImage("The zip is empty.")
        yield members


@dataclass(frozen=True)
class Batch:
    owner: User
    id: UUID
    keep_text: bool = False
    restore_erased: bool = False

    def receive(self, file: IO[bytes]) -> Iterator[Outcome]:
        with ExitStack() as stack:
            try:
                sources = stack.enter_context(entries(file))
            except Refusal as refusal:
                yield _refused(refusal)
                return
            for number, source in enumerate(sources, 1):
                extension = PurePosixPath(source.name).suffix.lower()
                entry = f"entry {number}" + (f" ({extension})" if extension in _EXTENSIONS else "")
                outcome = self._attempt(source)
                yield replace(outcome, entry=source.name and entry, done=number / len(sources))

    def _attempt(self, source: zips.Source) -> Outcome:
        try:
            with source.open() as file:
                receipt = self._accept(file)
        except Refusal as refusal:
            return _refused(refusal)
        if not receipt:
            return Outcome("skipped", ERASED, erased=True)
        altered = provenance.with_boxes(Image.objects.filter(pk__in=receipt.images))
        tokens = [str(token) for token in altered.values_list("token", flat=True)]
        return Outcome("accepted", receipt=receipt.pk, masked=tokens, erased=None in receipt.images)

    def _accept(self, file: IO[bytes]) -> Receipt | None:
        digest = self._digest(file)
        if receipt := self._share(digest):
            return receipt
        is_label_map: list[bool] = []

        def fields(index: int, frame: imaging.Frame) -> dict[str, Any]:
            if opened.header.frames == 1 and opened.header.format != "DICOM":
                is_label_map.append(_is_label_map(frame))
            return {"owner": self.owner, "is_key": False}

        opened = imaging.open_image(file)
        staged = Stager(self.keep_text, self.restore_erased).stage(opened, fields)
        if staged.has_erased_frames and staged.shows_nothing:
            store.discard(staged.written)
            return None
        is_saved = False
        try:
            store.flush(staged.written)
            with transaction.atomic():
                changes.bump()
                if receipt := self._share(digest):  # the same file, arriving twice at once
                    return receipt
                receipt = self._save(staged, digest, is_label_map=any(is_label_map))
            is_saved = True
            return receipt
        finally:
            if not is_saved:
                store.discard(staged.written)

    def _share(self, digest: str) -> Receipt | None:
        """Give this batch a file that has arrived before, without taking it from its own batch."""
        earlier = Receipt.objects.filter(owner=self.owner, digest=digest)
        if not earlier.exists():
            return None
        with transaction.atomic():
            changes.bump()  # or it could be made into a case meanwhile
            if not (facts := earlier.values("header", "images", "is_label_map").first()):
                return None
            ours: dict[str, Any] = {"owner": self.owner, "digest": digest, "batch": self.id}
            return Receipt.objects.update_or_create(dict(facts), **ours)[0]

    def _save(self, staged: StagedFile, digest: str, *, is_label_map: bool) -> Receipt:
        provenance.save_new(Image.objects.bulk_create(staged.written))
        ids = {index: image.pk for index, image in staged.images.items()}
        return Receipt.objects.create(
            owner=self.owner,
            batch=self.id,
            digest=digest,
            header=staged.header.to_json(),
            images=[ids.get(index) for index in range(staged.header.frames)],
            is_label_map=is_label_map,
        )

    def _digest(self, file: IO[bytes]) -> str:
        digest = hashlib.sha256()
        file.seek(0)
        while chunk := file.read(2**20):
            digest.update(chunk)
        choices = f"{self.keep_text}{' restored' if self.restore_erased else ''}"
        return patients.keyed_hash(f"file {digest.hexdigest()} {choices}")


def _refused(refusal: Refusal) -> Outcome:
    return Outcome("skipped" if isinstance(refusal, imaging.NotAnImage) else "failed", str(refusal))


def _is_label_map(frame: imaging.Frame) -> bool:
    pixels = frame.pixels
    return pixels.ndim == 2 and pixels.min() < pixels.max() and content.is_label_map(pixels)
