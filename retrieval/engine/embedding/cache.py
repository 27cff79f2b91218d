"""Keeping tokens for the length of a job, so that its images go through the model only once."""

import hashlib
import io
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrieval.engine.types import Pixels

Arrays: TypeAlias = list[NDArray[Any]]

_MOST_BYTES = 1 << 30

_file: IO[bytes] | None = None
_places: dict[bytes, tuple[int, int, int]] = {}
_lock = threading.Lock()


@contextmanager
def keeping_views() -> Iterator[None]:
    """Keep what the model sees in a nameless temporary file, until that or the disk is full."""
    if _file is not None:
        yield
        return
    with tempfile.TemporaryFile(buffering=0) as file:
        _switch_to(file)
        try:
            yield
        finally:
            _switch_to(None)


def remembered(pixels: Pixels, compute: Callable[[Pixels], Arrays]) -> Arrays:
    if _file is None:
        return compute(pixels)
    key = hashlib.sha256(pixels.data).digest()
    if (arrays := _taken(key)) is None:
        _put(key, arrays := compute(pixels))
    return arrays


def _switch_to(file: IO[bytes] | None) -> None:
    global _file
    with _lock:
        _file = file
        _places.clear()


def _taken(key: bytes) -> Arrays | None:
    with _lock:
        if _file is None or key not in _places:
            return None
        start, length, count = _places[key]
        _file.seek(start)
        stream = io.BytesIO(_file.read(length))
    return [np.load(stream) for _ in range(count)]


def _put(key: bytes, arrays: Arrays) -> None:
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array)
    with _lock, suppress(OSError):
        if _file is None or (start := _file.seek(0, io.SEEK_END)) > _MOST_BYTES:
            return
        if _file.write(stream.getvalue()) == stream.tell():
            _places[key] = start, stream.tell(), len(arrays)
