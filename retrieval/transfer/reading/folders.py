"""Sets of files, on disk or in a zip. A name can only ever reach a file inside its set."""

import os
import posixpath
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging.zips import Source
from retrieval.transfer.reading import filenames, tables
from retrieval.transfer.reading.filenames import loosely

Opening = AbstractContextManager[IO[bytes]]
#: The Cancer Imaging Archive's tables give such names, and its downloads have others.
_RENAMED_ON_DOWNLOAD = re.compile(r"00000\d\.dcm")


def _is_clutter(name: str) -> bool:
    """Is it one of the files that operating systems and spreadsheets leave about?"""
    last = posixpath.basename(name).casefold()
    return (
        last.startswith(("._", "~$", ".~lock"))
        or last in (".ds_store", "thumbs.db", "desktop.ini")
        or "__MACOSX/" in name
    )


class Folder(ABC):
    @abstractmethod
    def _all_names(self) -> Iterable[str]: ...

    @abstractmethod
    def has(self, name: str) -> bool: ...

    @abstractmethod
    def _open(self, name: str) -> Opening: ...

    @abstractmethod
    def inside(self, subfolder: str) -> "Folder": ...

    @cached_property
    def names(self) -> list[str]:
        return sorted(name for name in self._all_names() if not _is_clutter(name))

    @cached_property
    def images(self) -> list[str]:
        return [name for name in self.names if filenames.may_be_image(name)]

    def images_beside(self, names: Iterable[str]) -> list[str]:
        """Return the images at the top and in these files' folders."""
        folders = {"", *map(posixpath.dirname, names)}
        return [name for name in self.images if posixpath.dirname(name) in folders]

    def at(self, name: str) -> list[str]:
        """Return the files at this path, if letter case and the extension are left loose."""
        if self.has(name):
            return [name]
        matches = self._by_loose_name.get(loosely(name), [])
        return [match for match in matches if filenames.may_be_image(match)] or matches

    def find(self, name: str) -> list[str]:
        """Return the files that a table may mean: at this path, or else in any subfolder."""
        if matches := self.at(name) or self._by_ending.get(loosely(name)):
            return matches
        first, *rest = name.split("/")
        if rest and _RENAMED_ON_DOWNLOAD.fullmatch(rest[-1]):
            held = (self._by_series.get(folder) for folder in reversed([first, *rest[:-1]]))
            if matches := next(filter(None, held), []):
                return matches
        if loosely(first) not in self._subfolders:  # the path may start above this folder
            for start in range(len(rest) - 1):
                if matches := self.at("/".join(rest[start:])):
                    return matches
        return []

    def open(self, name: str) -> Opening:
        matches = self.find(name)
        if len(matches) > 1:
            raise Refusal("Several files fit this name. Write it with its folder and extension.")
        if not matches:
            raise Refusal("The file was not found in the manifest's folder.")
        return self._open(matches[0])

    def source(self, name: str) -> Source:
        return Source(name, partial(self.open, name))

    def read_text_file(self, name: str) -> bytes:
        with self.open(name) as file:
            tables.check_size(file.seek(0, os.SEEK_END))
            file.seek(0)
            return file.read()

    @cached_property
    def _by_loose_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name in self.names:
            for form in {name, posixpath.splitext(name)[0]}:
                index[loosely(form)].append(name)
        return index

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name in self.images:
            parts = loosely(name).split("/")
            endings = {"/".join(parts[start:]) for start in range(len(parts))}
            endings |= {*map(filenames.without_image_extension, endings)}
            # Some tables give only the serial number that a long name starts with.
            for ending in endings.union(re.findall(r"^(\d{6,})_", parts[-1])):
                index[ending].append(name)
        return index

    @cached_property
    def _by_series(self) -> dict[str, list[str]]:
        """Index images by each folder above them whose name is long enough to be unique."""
        index = defaultdict(list)
        for name in self.images:
            for folder in re.findall(r"([^/]{20,})/", name):
                index[folder].append(name)
        return index

    @cached_property
    def _subfolders(self) -> set[str]:
        return {loosely(part) for name in self.names for part in name.split("/")[:-1]}


class DiskFolder(Folder):
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def inside(self, subfolder: str) -> Folder:
        return DiskFolder(self.root / subfolder) if subfolder else self

    def _all_names(self) -> Iterable[str]:
        for folder, _, names in os.walk(self.root):
            above = Path(folder).relative_to(self.root)
            yield from ((above / name).as_posix() for name in names)

    def images_beside(self, names: Iterable[str]) -> list[str]:
        # A manifest may lie at the top of a vast tree, which is not worth walking.
        return sorted(
            name
            for folder in {"", *map(posixpath.dirname, names)}
            for file in next(os.walk(self.root / folder), ("", [], []))[2]
            if filenames.may_be_image(name := posixpath.join(folder, file))
            and not _is_clutter(name)
        )

    def has(self, name: str) -> bool:
        return os.path.isfile(self.root / name)  # noqa: PTH113 - Path's raises on too long a name

    def _open(self, name: str) -> Opening:
        if not self.has(name):
            raise Refusal("This is not a regular file.")
        path = (self.root / name).resolve()
        if not path.is_relative_to(self.root):
            raise Refusal("The file is a link to a place outside the manifest's folder.")
        try:
            return path.open("rb")
        except OSError:
            raise Refusal("The file cannot be read. Check its permissions.") from None


class PackedFolder(Folder):
    """Files that are known only as sources: a zip's entries, or an upload's parts."""

    def __init__(self, sources: Iterable[Source], under: str = "") -> None:
        named = ((posixpath.normpath(source.name.replace("\\", "/")), source) for source in sources)
        prefix = under and posixpath.normpath(under.replace("\\", "/")).rstrip("/") + "/"
        self._sources = {
            name.removeprefix(prefix): source for name, source in named if name.startswith(prefix)
        }

    def inside(self, subfolder: str) -> Folder:
        renamed = (Source(name, source.open) for name, source in self._sources.items())
        return PackedFolder(renamed, subfolder) if subfolder else self

    def _all_names(self) -> Iterable[str]:
        return self._sources

    def has(self, name: str) -> bool:
        return name in self._sources

    def _open(self, name: str) -> Opening:
        return self._sources[name].open()
