"""The one way in for pixels: de-identify a file's header and frames, and store the frames.

Nothing here writes a row, so it suits threads. Flush the files before their rows are committed.
"""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from retrieval.archive import features, identity, patients, removals
from retrieval.archive import images as store
from retrieval.engine import imaging
from retrieval.engine.imaging import Frame, Header
from retrieval.engine.imaging.decoding import Opened
from retrieval.engine.imaging.redaction import masked
from retrieval.engine.regions import Polygons
from retrieval.engine.types import Pixels
from retrieval.intake import provenance
from retrieval.intake.masking import ClipText
from retrieval.models import Image, Vector
from retrieval.models.uploads import Provenance, Removal

ERASED = "The image was erased from this archive, and comes back only if you ask."


@dataclass(eq=False)
class StagedFile:
    #: De-identified. Its `study` salts its `identity`.
    header: Header
    #: By their index in the file. Frames that were once erased are missing.
    images: dict[int, Image] = field(default_factory=dict)
    #: Those of them whose files were written: not the known ones, and none in a dry run.
    written: list[Image] = field(default_factory=list)
    vectors: list[Vector] = field(default_factory=list)
    #: Each image's content as the file had it. It is not keyed, so it is never stored.
    contents: dict[int, str] = field(default_factory=dict, repr=False)
    #: The indexes of its blank frames.
    blanks: set[int] = field(default_factory=set)

    @property
    def has_erased_frames(self) -> bool:
        return len(self.images) < self.header.frames

    @property
    def shows_nothing(self) -> bool:
        return self.images.keys() <= self.blanks


@dataclass(frozen=True)
class Stager:
    keep_text: bool = False
    restore_erased: bool = False
    #: Write nothing, and look for no text.
    dry_run: bool = False
    #: Computed for key images while their pixels are at hand.
    wanted: Sequence[features.Feature] = ()
    #: By fingerprint. In a thread, give it something that does not ask the database.
    find_removal: Callable[[str], Removal | None] = removals.find

    def stage(
        self,
        opened: Opened,
        fields: Callable[[int, Frame], dict[str, Any]],
        known: Container[str] = (),
    ) -> StagedFile:
        """Stage every frame, as an image with these fields.

        `known` holds the fingerprints of pixels that need no storing.
        """
        file, text = StagedFile(de_identified(opened.header)), ClipText(opened)
        try:
            for index in range(file.header.frames):
                frame = opened.frame(index)
                self._add(file, index, frame, Image(**fields(index, frame)), text, known)
        except BaseException:
            store.discard(file.written)
            raise
        return file

    def _add(
        self,
        file: StagedFile,
        index: int,
        frame: Frame,
        image: Image,
        find_text: Callable[[Pixels], Polygons],
        known: Container[str],
    ) -> None:
        content = image.content = self._content(frame, known)
        source = removals.fingerprint(content)
        image.provenance = Provenance(source=source, header=provenance.sorting_facts(file.header))
        # Every blank slice is the same whoever it is of, so it is neither known nor erased.
        if is_blank(frame):
            file.blanks.add(index)
            is_kept = self._store(file, frame, image, find_text)
        elif not (is_kept := source in known):
            frame, is_erased = self._redacted(frame, image)
            is_known = removals.fingerprint(image.content) in known
            is_kept = is_known or (not is_erased and self._store(file, frame, image, find_text))
        if is_kept:
            file.images[index], file.contents[index] = image, content

    def _content(self, frame: Frame, known: Container[str]) -> str:
        """A frame whose window was computed may have been stored, or erased, without one."""
        if frame.display.function == "LINEAR_EXACT":
            display = replace(frame.display, window=None, function="LINEAR")
            plain = store.content_key(replace(frame, display=display))
            fingerprint = removals.fingerprint(plain)
            if fingerprint in known or self.find_removal(fingerprint):
                return plain
        return store.content_key(frame)

    def _store(
        self, file: StagedFile, frame: Frame, image: Image, find_text: Callable[[Pixels], Polygons]
    ) -> bool:
        """Mask and write a frame. Returns False if that makes it an image which was erased."""
        if self.dry_run:
            return True
        picture, header = imaging.render(frame), file.header
        keeps_text = self.keep_text and not (header.is_screen and header.shows_identity)
        if boxes := [] if keeps_text else find_text(picture):
            frame = masked(frame, boxes)
            image.content, image.provenance.masked = store.content_key(frame), boxes
            frame, is_erased = self._redacted(frame, image)
            if is_erased:
                return False
            picture = imaging.render(frame)
        store.write(image, frame, picture)
        file.written.append(image)
        if image.is_key and self.wanted:
            file.vectors += features.compute(image, picture, self.wanted)
        return True

    def _redacted(self, frame: Frame, image: Image) -> tuple[Frame, bool]:
        """Repeat what was redacted in these pixels, and say if they must stay erased."""
        is_erased, seen = False, set()
        while image.content not in seen:
            seen.add(image.content)
            removal = self.find_removal(removals.fingerprint(image.content))
            is_erased |= bool(removal and removal.erased)
            if removal and removal.boxes:
                frame, done = masked(frame, removal.boxes), image.provenance.redacted
                done += [box for box in removal.boxes if box not in done]
                image.content = store.content_key(frame)
        return frame, is_erased and not self.restore_erased


def is_blank(frame: Frame) -> bool:
    return bool(frame.pixels.min() == frame.pixels.max())


def is_written(image: Image) -> bool:
    """An image whose pixels were known, or that comes from a dry run, has no files."""
    return bool(image.dtype)


def de_identified(header: Header) -> Header:
    """Return a header that may be stored, and that groups and sorts as the file's did."""
    hashed = header.hashed(patients.keyed_hash)
    return replace(
        hashed,
        patient=header.patient and patients.pseudonym(header.patient),
        identity=frozenset(identity.hashed(header.identity, salt=hashed.study)),
    )
