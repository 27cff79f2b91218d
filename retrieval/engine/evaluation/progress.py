"""Telling how far a long piece of work has got."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeAlias, TypeVar

#: Told the share of the work that is done. It may raise, to stop the work.
Progress: TypeAlias = Callable[[float], object]

T = TypeVar("T")


def ignore(share: float) -> None:
    pass


def part(whole: Progress, start: float, end: float) -> Progress:
    """Return the progress of a step that takes the whole from `start` to `end`."""
    return lambda share: whole(start + share * (end - start))


def counted(items: Collection[T], on_progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        on_progress(done / len(items))
        yield item
