"""Read zip files within limits. Entries are never unpacked by name, so none can land anywhere."""

import io
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import copyfileobj
from typing import IO

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import limits

_ENCRYPTED = 1
_IN_MEMORY_BYTES = 256 * 1024**2
_DIRECTORY_BYTES_FOR_AN_ENTRY = 200


@dataclass(frozen=True)
class Source:
    """A file that can be opened again and again. Its name may identify: never store or log it."""

    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]


def is_zip(file: IO[bytes]) -> bool:
    file.seek(0)
    start = file.read(132)
    file.seek(0)
    return start.startswith((b"PK\3\4", b"PK\5\6")) and not start.endswith(b"DICM")


def open_zip(file: Path | IO[bytes]) -> zipfile.ZipFile:
    """Open a zip whose number of entries and unpacked size are within the limits."""
    too_many = limits.TooLarge(
        f"The zip has more than {limits.MAX_ZIP_ENTRIES:,} entries. Split it into several."
    )
    try:
        if _directory_bytes(file) > limits.MAX_ZIP_ENTRIES * _DIRECTORY_BYTES_FOR_AN_ENTRY:
            raise too_many
        try:  # macOS and Linux write names in UTF-8 without the flag that says so
            archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(file)
    except Refusal:
        raise
    except (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error):
        raise limits.Damaged("The zip is truncated or damaged. Make or copy it again.") from None
    entries = archive.infolist()
    if len(entries) > limits.MAX_ZIP_ENTRIES:
        archive.close()
        raise too_many
    if sum(entry.file_size for entry in entries) > limits.MAX_ZIP_BYTES:
        archive.close()
        raise limits.TooLarge(
            f"The zip unpacks to more than {limits.MAX_ZIP_BYTES >> 30} GB. Split it into several."
        )
    return archive


def members(archive: zipfile.ZipFile) -> Iterator[Source]:
    for entry in archive.infolist():
        if not entry.is_dir():
            yield Source(entry.filename, partial(open_member, archive, entry))


@contextmanager
def open_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    """Give an entry as a seekable file: in memory or, if large, in a file that has no name."""
    limits.check_bytes(entry.file_size)
    if entry.flag_bits & _ENCRYPTED:
        raise Refusal("The zip has a password. Unpack it, and add its files instead.")
    # zipfile bounds what it unpacks at a time for these two methods only.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refusal("The zip uses an unusual compression. Unpack it, and add its files instead.")
    with io.BytesIO() if entry.file_size <= _IN_MEMORY_BYTES else tempfile.TemporaryFile() as copy:
        try:
            with archive.open(entry) as packed:
                copyfileobj(packed, copy, 2**20)
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError):
            raise limits.Damaged("This entry of the zip is damaged. Make the zip again.") from None
        copy.seek(0)
        yield copy


def _directory_bytes(file: Path | IO[bytes]) -> int:
    """The size of the list of entries, which zipfile reads whole before anything can be counted."""
    if isinstance(file, Path):
        with file.open("rb") as opened:
            return _directory_bytes(opened)
    file.seek(max(0, file.seek(0, io.SEEK_END) - 2**17))
    tail = file.read()
    for mark, layout in ((b"PK\6\6", "<40xQ"), (b"PK\5\6", "<12xI")):
        if (at := tail.rfind(mark)) >= 0 and (
            mark == b"PK\5\6" or tail[at + 56 :][:4] == b"PK\6\7"
        ):
            return int(struct.unpack_from(layout, tail, at)[0])
    return 0
