from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """The default size stays well within the parameters that one SQL query may have."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
