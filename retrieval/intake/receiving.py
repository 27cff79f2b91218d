"""Take in the files of a batch. Each is de-identified and committed alone, so a batch resumes."""

import hashlib
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import PurePosixPath
from typing import IO, Literal
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone

from cbir_site.models import User
from retrieval.archive import identity, patients
from retrieval.archive import images as store
from retrieval.engine import imaging
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import Header, zips
from retrieval.intake import masking
from retrieval.models import Image
from retrieval.models.uploads import Receipt

# A zip entry is reported by number, because its name may be a patient's. So may an odd extension.
_EXTENSIONS = {".dcm", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".zip", ".pdf", ".txt"}


@dataclass(frozen=True)
class Outcome:
    """What became of one file, or of one entry of a zip."""

    state: Literal["accepted", "skipped", "failed"]
    reason: str = ""
    entry: str = ""
    #: How much of the uploaded file is dealt with, from 0 to 1.
    done: float = 1


@dataclass(frozen=True)
class Batch:
    owner: User
    id: UUID
    keep_text: bool = False

    def receive(self, file: IO[bytes]) -> Iterator[Outcome]:
        if not zips.is_zip(file):
            yield self._attempt(zips.Source("", lambda: nullcontext(file)))
            return
        try:
            archive = zips.open_zip(file)
        except Refusal as refusal:
            yield Outcome("failed", str(refusal))
            return
        with archive:
            entries = list(zips.members(archive))
            if not entries or "[Content_Types].xml" in archive.NameToInfo:
                reason = "The file is an Office document." if entries else "The zip is empty."
                yield Outcome("skipped", reason)
                return
            for number, source in enumerate(entries, 1):
                extension = PurePosixPath(source.name).suffix.lower()
                entry = f"entry {number}" + (f" ({extension})" if extension in _EXTENSIONS else "")
                yield replace(self._attempt(source), entry=entry, done=number / len(entries))

    def _attempt(self, source: zips.Source) -> Outcome:
        try:
            with source.open() as file:
                self._accept(file)
        except imaging.NotAnImage as refusal:
            return Outcome("skipped", str(refusal))
        except Refusal as refusal:
            return Outcome("failed", str(refusal))
        return Outcome("accepted")

    def _accept(self, file: IO[bytes]) -> None:
        digest = self._digest(file)
        earlier = Receipt.objects.filter(owner=self.owner, digest=digest)
        if earlier.update(batch=self.id, at=timezone.now()):
            return
        opened = imaging.open_image(file)
        staged: list[Image] = []
        masked = 0
        try:
            for frame, had_text in masking.frames(opened, keep_text=self.keep_text):
                staged.append(store.stage(frame, owner=self.owner))
                masked += had_text
            with transaction.atomic():
                Receipt.objects.create(
                    owner=self.owner,
                    batch=self.id,
                    digest=digest,
                    header=_stored(opened.header),
                    images=[image.pk for image in Image.objects.bulk_create(staged)],
                    masked=masked,
                )
        except IntegrityError:  # the same file, arriving twice at once
            store.discard(staged)
        except BaseException:
            store.discard(staged)
            raise

    def _digest(self, file: IO[bytes]) -> str:
        digest = hashlib.sha256()
        file.seek(0)
        while chunk := file.read(2**20):
            digest.update(chunk)
        return patients.keyed_hash(f"file {digest.hexdigest()} {self.keep_text}")


def header_of(receipt: Receipt) -> Header:
    """Return a header that groups and sorts as the file's did. Its `study` salts its `identity`."""
    stored = receipt.header
    restored = {"identity": frozenset(stored["identity"]), "position": tuple(stored["position"])}
    return Header(**stored | restored)


def _stored(header: Header) -> dict[str, object]:
    def hidden(text: str) -> str:
        return text and patients.keyed_hash(f"{header.patient} {text}")

    study = hidden(header.study)
    return asdict(header) | {
        "patient": header.patient and patients.pseudonym(header.patient),
        "identity": sorted(identity.hashed(header.identity, salt=study)),
        "study": study,
        "stack": hidden(header.stack),
        "instance": hidden(header.instance),
    }
