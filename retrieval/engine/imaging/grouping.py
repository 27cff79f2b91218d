"""Sort loose files into studies and stacks, holding their headers but never their pixels."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Generic, TypeVar

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import limits, volumes, zips
from retrieval.engine.imaging.decoding import key_index, open_image
from retrieval.engine.imaging.header import Header, Slice, merged
from retrieval.engine.imaging.zips import Source

__all__ = ["Grouping", "Source", "Stack", "Study", "arrange", "group", "sources"]

#: Whatever stands for a file: a `Source`, or a row that holds its de-identified frames.
File = TypeVar("File")

_WORKBOOKS = (".xlsx", ".xlsm", ".ods")  # zips, but not of images
_RAW_TWIN = "The file is the raw (“for processing”) twin of another image of its study."


@dataclass
class Stack(Generic[File]):
    """One image of a case: a lone frame, a cine, or the slices of one volume."""

    #: In order: each frame's file, and its index for `Opened.frame`.
    frames: list[tuple[File, int]]
    #: Each of those files once.
    files: list[tuple[File, Header]]
    #: Such as "MR axial b=1000" or "left CC", and never from a file's own text. It may be blank.
    name: str

    @property
    def header(self) -> Header:
        return self.files[0][1]

    @property
    def key_index(self) -> int | None:
        """Which of `frames` starts as the key image. A screen has none."""
        return None if self.header.is_screen else key_index(len(self.frames))


@dataclass
class Study(Generic[File]):
    """One case. `key` is empty for a picture that belongs to no study; hash it before storing."""

    key: str = field(repr=False)
    stacks: list[Stack[File]]
    #: Files that came a second time, and are in no stack.
    repeats: list[File] = field(default_factory=list)
    #: Other files that are in no stack, each with the reason.
    left_out: list[tuple[File, str]] = field(default_factory=list)

    @property
    def header(self) -> Header:
        return merged([header for stack in self.stacks for _, header in stack.files])

    @property
    def identity(self) -> frozenset[str]:
        return self.header.identity


@dataclass
class Grouping:
    studies: list[Study[Source]]
    #: File names, each with the reason: `NotAnImage` for a stray, another refusal for a failure.
    skipped: list[tuple[str, Refusal]]


def group(files: Iterable[Source]) -> Grouping:
    read: list[tuple[Source, Header]] = []
    skipped: list[tuple[str, Refusal]] = []
    identities: dict[frozenset[str], frozenset[str]] = {}  # one copy for a patient's many files
    for source in files:
        try:
            with source.open() as file:
                header = open_image(file).header
        except Refusal as refusal:
            skipped.append((source.name, refusal.with_traceback(None)))
        else:
            identity = identities.setdefault(header.identity, header.identity)
            read.append((source, replace(header, identity=identity)))
    studies = arrange(read)
    for study in studies:
        skipped += [(source.name, limits.NotAnImage(why)) for source, why in study.left_out]
    return Grouping(studies, skipped)


def arrange(files: Iterable[tuple[File, Header]]) -> list[Study[File]]:
    """Group by study, then by series and volume. The order given matters only among equals."""
    studies: dict[str | int, list[tuple[File, Header]]] = {}
    for number, (file, header) in enumerate(files):
        # Two patients never share a case, even if an anonymiser gave them one study number.
        key = (header.study and f"{header.patient} {header.study}") or number
        studies.setdefault(key, []).append((file, header))
    return [_study(key if isinstance(key, str) else "", each) for key, each in studies.items()]


def _study(key: str, files: list[tuple[File, Header]]) -> Study[File]:
    study: Study[File] = Study(key, [])
    processed = {(h.modality, h.side, h.view) for _, h in files if not h.is_raw}
    series: dict[str | int, list[tuple[File, Header]]] = {}
    seen = set()
    files.sort(key=lambda each: (each[1].series_number, each[1].instance_number, each[1].instance))
    for number, (file, header) in enumerate(files):
        # Some anonymisers give all files one identifier, so that alone proves nothing.
        is_placed = header.instance_number or any(any(each.centre) for each in header.slices)
        likeness = header.stack, header.instance, header.instance_number, header.slices
        if header.is_raw and (header.modality, header.side, header.view) in processed:
            study.left_out.append((file, _RAW_TWIN))
        elif header.stack and header.instance and is_placed and likeness in seen:
            study.repeats.append(file)
        else:
            seen.add(likeness)
            series.setdefault(header.stack or number, []).append((file, header))
    study.stacks = [stack for each in series.values() for stack in _stacks(each)]
    return study


def _stacks(files: list[tuple[File, Header]]) -> Iterator[Stack[File]]:
    first = files[0][1]
    places = [(at, index) for at, (_, h) in enumerate(files) for index in range(h.frames)]
    slices = [each for _, header in files for each in header.slices or [Slice()] * header.frames]
    for volume in volumes.split(slices, first.modality, one_file=len(files) == 1):
        for start in range(0, len(volume.order), limits.MAX_FRAMES):
            members = [places[n] for n in volume.order[start : start + limits.MAX_FRAMES]]
            yield Stack(
                [(files[at][0], index) for at, index in members],
                [files[at] for at in dict.fromkeys(at for at, _ in members)],
                _name(first, volume.words),
            )


def _name(header: Header, words: tuple[str, ...]) -> str:
    if header.is_screen:
        return "screen capture"
    side = "bilateral" if header.side == "both" else header.side
    parts = (side, header.view) if header.view else (side, header.modality, *words)
    return " ".join(filter(None, parts))


@contextmanager
def sources(paths: Iterable[Path]) -> Iterator[Iterator[Source]]:
    """Give every file in these files, folders and zips. They can be opened until the block ends."""
    with ExitStack() as archives:
        yield (source for path in paths for source in _walk(path, archives))


def _walk(path: Path, archives: ExitStack) -> Iterator[Source]:
    if path.is_dir():
        for folder, subfolders, names in os.walk(path):  # does not follow links to folders
            subfolders.sort()
            for name in sorted(names):
                yield from _walk(Path(folder, name), archives)
        return
    try:
        with _open(path) as file:
            zipped = zips.is_zip(file)
        if zipped and path.suffix.casefold() not in _WORKBOOKS:
            for member in zips.members(archives.enter_context(zips.open_zip(path))):
                yield replace(member, name=f"{path}/{member.name}")
            return
    except Refusal as refusal:
        yield Source(str(path), partial(_refuse, refusal))
    else:
        yield Source(str(path), partial(_open, path))


def _open(path: Path) -> IO[bytes]:
    try:
        if path.is_file():  # opening a pipe would block
            return path.open("rb")
    except OSError:
        raise Refusal("The file cannot be read. Check its permissions.") from None
    raise Refusal("There is no such file.")


def _refuse(refusal: Refusal) -> IO[bytes]:
    raise refusal
