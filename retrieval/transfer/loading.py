"""Decodes, stores and describes the files of one row. Uses no database, so suits threads."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from retrieval.archive import features
from retrieval.archive import images as store
from retrieval.engine import imaging
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import limits
from retrieval.engine.types import Outlines
from retrieval.intake.masking import steady_text, without_text
from retrieval.models import Image, Vector
from retrieval.transfer.reading.folders import Folder
from retrieval.transfer.reading.lesions import outlines_of
from retrieval.transfer.reading.listing import ListedCase, Row


@dataclass
class Loaded:
    row: Row
    header: imaging.Header
    #: One for each frame. Those that the case has had before have no files, and are never saved.
    images: list[Image] = field(default_factory=list)
    staged: list[Image] = field(default_factory=list)
    vectors: list[Vector] = field(default_factory=list)
    #: For each image whose text was masked, by token: its content before that.
    unmasked: dict[UUID, str] = field(default_factory=dict)


def key_files(case: ListedCase) -> set[str]:
    """Return the files that are searched: as marked, else all but the plain slices of a stack."""
    rows = {name: row.values for name, row in case.rows.items()}
    if any(values.get("key") for values in rows.values()):
        return {name for name, values in rows.items() if values.get("key")}
    stacks: dict[object, list[str]] = {}
    for name, values in rows.items():
        if "key" not in values:
            stacks.setdefault(values.get("stack", (name,)), []).append(name)
    keys = set()
    for names in stacks.values():
        outlined = {name for name in names if rows[name].keys() & {"outline", "mask"}}
        keys |= outlined or {names[imaging.key_index(len(names))]}
    return keys


@dataclass(frozen=True)
class Loader:
    folder: Folder
    #: Computed while the pixels are at hand.
    wanted: Sequence[features.Feature]
    dry_run: bool
    mask_text: bool

    def load(
        self, row: Row, is_key: bool, known: Container[str], by_pixels: bool
    ) -> Loaded | Refusal:
        """`known` holds the contents that need no storing.

        `by_pixels` says that they are other cases' too, so that one frame of many proves nothing.
        """
        loaded = None
        try:
            with self.folder.open(row.values["file"]) as file:
                opened = imaging.open_image(file)
                loaded = Loaded(row, opened.header)
                known = () if by_pixels and opened.header.frames > 1 else known
                steady = steady_text(opened) if self.mask_text else []
                for index in range(opened.header.frames):
                    described = index == imaging.key_index(opened.header.frames)
                    frame = _as_listed(opened.frame(index), row.values)
                    fields = {
                        "is_key": described and is_key,
                        "caption": row.values.get("caption", "") if described else "",
                        "outlines": outlines_of(row.values, self.folder, frame)
                        if described
                        else [],
                    }
                    self._add(loaded, frame, fields, known, steady)
        except BaseException as fault:
            store.discard(loaded.staged if loaded else ())
            if isinstance(fault, Refusal):
                return Refusal(str(fault))  # the original's traceback would keep the pixels alive
            raise
        return loaded

    def _add(
        self,
        loaded: Loaded,
        frame: imaging.Frame,
        fields: dict[str, Any],
        known: Container[str],
        steady: Outlines,
    ) -> None:
        if self.dry_run or known:
            content = store.content_key(frame)
            if self.dry_run or content in known:
                loaded.images.append(Image(content=content, **fields))
                return
        kept, had_text = without_text(frame, steady) if self.mask_text else (frame, False)
        picture = imaging.render(kept)
        image = store.stage(kept, picture, **fields)
        if had_text:
            loaded.unmasked[image.token] = store.content_key(frame)
        loaded.images.append(image)
        loaded.staged.append(image)
        if image.is_key:
            loaded.vectors += features.compute(image, picture, self.wanted)


def _as_listed(frame: imaging.Frame, values: dict[str, Any]) -> imaging.Frame:
    """Give a frame what an export lists beside it, because a PNG or a TIFF cannot hold it."""
    if "samples" in values and frame.pixels.ndim == 2:
        frame = replace(frame, pixels=frame.pixels.astype(values["samples"]))
    if "display" in values:
        frame = replace(frame, display=imaging.Display.from_json(values["display"]))
        limits.check_size(*frame.size)
    return replace(frame, spacing=values.get("spacing", frame.spacing))
