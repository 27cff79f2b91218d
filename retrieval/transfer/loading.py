"""Gives a row's file to intake, with what the row says. Uses no database, so suits threads."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import Any

from retrieval.engine import annotations, imaging
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import grouping, limits
from retrieval.engine.imaging.decoding import Opened
from retrieval.intake.staging import StagedFile, Stager
from retrieval.transfer.reading import description
from retrieval.transfer.reading.folders import Folder
from retrieval.transfer.reading.lesions import outlines_of
from retrieval.transfer.reading.listing import ListedCase, Row


@dataclass
class Loaded:
    row: Row
    file: StagedFile
    #: The header's name and numbers, not hashed.
    identity: frozenset[str] = field(repr=False)
    #: Why the row's `annotations` were passed over, if they were.
    bad_annotations: str = ""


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
        marked = {name for name in names if rows[name].keys() & {"outline", "mask", "annotations"}}
        keys |= marked or {names[imaging.key_index(len(names))]}
    return keys


@dataclass(frozen=True)
class Loader:
    folder: Folder
    stager: Stager
    is_export: bool

    def load(
        self, row: Row, is_key: bool, known: Container[str], by_pixels: bool
    ) -> Loaded | Refusal:
        """`known` holds the pixels that need no storing.

        `by_pixels` says that they are other cases' too, so that one frame of many proves nothing.
        """
        try:
            with self.folder.open(row.values["file"]) as file:
                opened = _Listed(imaging.open_image(file), row.values, self._is_exported(row))
                known = () if by_pixels and opened.header.frames > 1 else known
                return self._stage(row, opened, is_key, known)
        except Refusal as refusal:
            return Refusal(str(refusal))  # the original's traceback would keep the pixels alive

    def _is_exported(self, row: Row) -> bool:
        return self.is_export and description.is_image_name(row.values["file"])

    def _stage(self, row: Row, opened: Opened, is_key: bool, known: Container[str]) -> Loaded:
        header, values = opened.header, row.values
        (study,) = grouping.arrange([(None, header)])
        # A row speaks of the middle of its file's longest stack.
        stacks = sorted((stack.frames for stack in study.stacks), key=len, reverse=True)
        middles = [frames[imaging.key_index(len(frames))][1] for frames in stacks]
        try:
            marks, fault = annotations.checked(values.get("annotations", [])), ""
        except Refusal as refusal:
            marks, fault = [], str(refusal)

        def fields(index: int, frame: imaging.Frame) -> dict[str, Any]:
            given: dict[str, Any] = {"is_key": is_key and index in middles and not header.is_screen}
            if index == middles[0]:
                outlines = outlines_of(values, self.folder, frame)
                # An export has each outline twice, and `outline` is the one that people edit.
                overrules = (outlines or self.is_export) and outlines != annotations.outlines_in(
                    marks
                )
                given["annotations"] = (
                    annotations.with_outlines(marks, outlines) if overrules else marks
                )
                given["caption"] = values.get("caption", "")
            return given

        stager = replace(self.stager, keep_text=True) if self._is_exported(row) else self.stager
        return Loaded(row, stager.stage(opened, fields, known), header.identity, fault)


class _Listed:
    """A file whose frames are given what its row lists, because a PNG or a TIFF cannot hold it."""

    def __init__(self, opened: Opened, values: dict[str, Any], is_exported: bool) -> None:
        self.header, self._opened = opened.header, opened
        self._values = {"display": {}} | values if is_exported else values

    def frame(self, index: int) -> imaging.Frame:
        frame, values = self._opened.frame(index), self._values
        if "samples" in values and frame.pixels.ndim == 2:
            frame = replace(frame, pixels=frame.pixels.astype(values["samples"]))
        if "display" in values:
            frame = replace(frame, display=imaging.Display.from_json(values["display"]))
            limits.check_size(*frame.size)
        placement = frame.placement
        if "placement" in values:
            placement = imaging.Placement.from_json(values["placement"])
        stated = {name: values[name] for name in ("side", "view") if name in values}
        spacing = values.get("spacing", frame.spacing)
        return replace(frame, spacing=spacing, placement=replace(placement, **stated))
