"""Works out what each path holds, and lists it with the right reader."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import grouping, zips
from retrieval.transfer.reading import filenames
from retrieval.transfer.reading.answers import Reading
from retrieval.transfer.reading.folders import DiskFolder, Folder, PackedFolder
from retrieval.transfer.reading.labels import FolderNames
from retrieval.transfer.reading.listing import Listing
from retrieval.transfer.reading.loose import read_loose
from retrieval.transfer.reading.tabulated import read_tables

__all__ = ["Collection", "Reading", "survey", "survey_paths"]

_MIAS = "info.txt"


@dataclass(frozen=True)
class Collection:
    listing: Listing
    folder: Folder


@contextmanager
def survey_paths(paths: Sequence[Path], reading: Reading) -> Iterator[list[Collection]]:
    """List manifests, folders, zips and images. Their files can be read until the block ends."""
    for number, path in enumerate(paths, 1):
        if not path.exists():
            raise Refusal(f"{path if len(paths) == 1 else f'Path {number}'} does not exist.")
    with ExitStack() as stack:
        collections: list[Collection] = []
        folders, loose = [], []
        for path in paths:
            if path.is_dir():
                if not (listed := _manifests(DiskFolder(path), reading)[0]):
                    folders.append(path.resolve())
                collections += listed
            elif path.suffix.casefold() == ".zip":
                archive = stack.enter_context(zips.open_zip(path))
                collections += survey(path.name, PackedFolder(zips.members(archive)), reading)
            elif path.suffix.casefold() in (*filenames.TABLES, ".txt"):
                collections += _named_table(path, reading)
            else:
                loose.append(path)
        if folders:  # read as one, since each may be a diagnosis, or a series of one study
            above = Path(os.path.commonpath(folders))
            if reading.folder_names == "diagnoses":
                above = above.parent  # a lone folder may be the diagnosis itself
            files = PackedFolder(stack.enter_context(grouping.sources(folders)), under=str(above))
            collections += survey(above.name, files, reading)
        if loose:
            files = PackedFolder(stack.enter_context(grouping.sources(loose)))
            # Files named one by one come with whatever folders lead to them.
            names: FolderNames = "diagnoses" if reading.folder_names == "diagnoses" else "ignore"
            collections += survey("files", files, replace(reading, folder_names=names))
        # Labelled cases go first, in case another path leads to the same images.
        yield sorted(collections, key=lambda each: not any(c.line for c in each.listing.cases))


def survey(name: str, folder: Folder, reading: Reading) -> list[Collection]:
    collections, unread = _manifests(folder, reading)
    return collections or [
        Collection(read_loose(name, folder, reading.folder_names, unread), folder)
    ]


def _manifests(folder: Folder, reading: Reading) -> tuple[list[Collection], dict[str, str]]:
    """Read the tables of each subfolder that has some, and is not under another that has.

    Also returns why each other table was not read.
    """
    found: dict[str, Collection] = {}
    unread: dict[str, str] = {}
    for home, names in _tables(folder):
        if any(_is_under(names[0], other) or _is_under(other, home) for other in found):
            unread |= dict.fromkeys(names, "This table was not read: another is the manifest.")
            continue
        subfolder, prefix = folder.inside(home), home and f"{home}/"
        files = [name.removeprefix(prefix) for name in names]
        listing, causes = read_tables(subfolder, files, reading)
        unread |= {prefix + file: cause for file, cause in causes.items()}
        if listing:
            found[home] = Collection(listing, subfolder)
    if found:
        listing = next(iter(found.values())).listing
        for name, cause in unread.items():
            listing.skip([name], cause)
        outside = (name for name in folder.names if not any(_is_under(name, f) for f in found))
        strays = [name for name in outside if name not in unread]
        listing.skip(strays, "It lies outside the manifest's folder.")
    return list(found.values()), unread


def _tables(folder: Folder) -> list[tuple[str, list[str]]]:
    """Return each subfolder's tables, with the nearest folder at or above it that has images."""
    tables: dict[str, list[str]] = {}
    for name in folder.names:
        if filenames.is_table(name) or posixpath.basename(name).casefold() == _MIAS:
            tables.setdefault(posixpath.dirname(name), []).append(name)
    with_images = {""}
    for above in {*map(posixpath.dirname, folder.images)} if tables else ():
        while above not in with_images:
            with_images.add(above)
            above = posixpath.dirname(above).rstrip("/")
    homes = []
    for above in sorted(tables, key=lambda each: (each not in with_images, _depth(each))):
        home = above
        while home not in with_images:
            home = posixpath.dirname(home).rstrip("/")
        homes.append((home, tables[above]))
    return homes


def _depth(folder: str) -> int:
    return folder.count("/") + bool(folder)


def _is_under(name: str, folder: str) -> bool:
    return not folder or name.startswith(f"{folder}/")


def _named_table(path: Path, reading: Reading) -> list[Collection]:
    folder = DiskFolder(path.resolve().parent)
    listing, _ = read_tables(folder, [path.resolve().name], reading, named=True)
    return [Collection(listing, folder)] if listing else []
