"""Split the frames of one series into its volumes, and put each in order.

A series often holds several: b-values, echoes, contrast phases, time points, a localiser. They
show as positions that come more than once, or as passes over the same stretch of the body.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from retrieval.engine.imaging.header import Slice

_PLANES = ("sagittal", "coronal", "axial")
_SAME_PLACE = 0.2  # millimetres at most: a table never returns to quite the same position
_FEWEST_TURNING = 4  # three directions are a localiser
_FEWEST_IN_A_PASS = 3


@dataclass(frozen=True)
class Volume:
    #: Indices into the slices that were split, in the order in which they are shown.
    order: list[int]
    #: What it is, such as ("axial", "b=1000").
    words: tuple[str, ...]


class _Frame(NamedTuple):
    number: int
    slice: Slice
    #: Millimetres along the normal. Frames at one place have exactly the same.
    depth: float


def split(slices: Sequence[Slice], modality: str, *, one_file: bool) -> list[Volume]:
    """`slices` come in the order of their instance and frame numbers."""
    frames = [_Frame(number, each, 0) for number, each in enumerate(slices)]
    if _is_turning(slices):
        return [
            Volume([frame.number for frame in part], ("rotating", *words))
            for words, part in _by_contrast(frames)
        ]
    volumes = []
    for facing in _parts(frames, lambda frame: _plane(frame.slice)):
        plane = _plane(facing[0].slice)
        for contrast, alike in _by_contrast(_measured(facing)):
            for when, part in _in_time(alike, may_interleave=modality != "CT"):
                order = _ordered(part, keep_reversed=one_file)
                volumes.append(Volume(order, tuple(filter(None, (plane, *contrast, when)))))
    return volumes


def _parts(frames: Iterable[_Frame], key: Callable[[_Frame], Hashable]) -> list[list[_Frame]]:
    parts: dict[Hashable, list[_Frame]] = {}
    for frame in frames:
        parts.setdefault(key(frame), []).append(frame)
    return list(parts.values())


def _plane(each: Slice) -> str:
    sizes = [round(abs(cosine), 2) for cosine in each.normal]
    return _PLANES[sizes.index(max(sizes))] if sizes else ""


def _is_turning(slices: Sequence[Slice]) -> bool:
    """Does each view face a little further round than the last, as in a rotating projection?"""
    normals = list(dict.fromkeys(each.normal for each in slices))
    if len(normals) < _FEWEST_TURNING or () in normals:
        return False
    if len(normals) < 0.4 * len({(each.normal, each.centre) for each in slices}):
        return False  # blocks of parallel slices, as through the discs of a spine
    cosines = np.abs(np.sum(np.multiply(normals[1:], normals[:-1]), axis=1)).clip(0, 1)
    turns = np.degrees(np.arccos(cosines))
    return bool(turns.sum() > 40 and np.median(turns) < 50)


def _measured(frames: list[_Frame]) -> list[_Frame]:
    """Give each frame its depth, along the normal that most of them have."""
    ((normal, _),) = Counter(frame.slice.normal for frame in frames).most_common(1)
    depths = np.dot([frame.slice.centre for frame in frames], normal or (0, 0, 1)).round(3)
    places = np.unique(depths)
    if len(places) > 1:
        gaps = np.diff(places)
        tolerance = np.clip(np.percentile(gaps, 90) / 10, 0.005, _SAME_PLACE)
        places = places[np.r_[True, gaps > tolerance]]
    depths = places[np.searchsorted(places, depths, side="right") - 1]
    return [f._replace(depth=depth) for f, depth in zip(frames, depths.tolist(), strict=True)]


def _by_contrast(frames: list[_Frame]) -> Iterator[tuple[list[str], list[_Frame]]]:
    """Name each part by what sets it apart, and by what a reader always wants to know."""
    parts = _parts(frames, lambda frame: frame.slice.contrast)
    if len(parts) == len(frames) == _places(frames) > 1:  # a value that drifts from slice to slice
        yield [], frames
        return
    shared = set.intersection(*(set(part[0].slice.contrast) for part in parts))
    for part in parts:
        words = part[0].slice.contrast
        yield [word for word in words if word not in shared or _is_telling(word)], part


def _is_telling(word: str) -> bool:
    return word == "ADC" or (word.startswith("b=") and word != "b=0")


def _places(frames: list[_Frame]) -> int:
    return len({frame.depth for frame in frames})


def _in_time(frames: list[_Frame], may_interleave: bool) -> list[tuple[str, list[_Frame]]]:
    if _places(frames) == 1:
        return [("", frames)]
    beats = {frame.slice.heartbeat for frame in frames}
    if None not in beats and len(beats) > 1 and len(frames) >= 2 * _places(frames):
        cines = _parts(sorted(frames, key=lambda frame: frame.depth), lambda frame: frame.depth)
        return [(f"cine {number}", cine) for number, cine in enumerate(cines, 1)]
    passes = _passes(frames, may_interleave)
    if len(passes) == 1:
        return [("", frames)]
    return [(f"{number} of {len(passes)}", each) for number, each in enumerate(passes, 1)]


def _passes(frames: list[_Frame], may_interleave: bool) -> list[list[_Frame]]:
    """Split by the first thing that gives passes which each visit a place once."""
    visits = max(Counter(frame.depth for frame in frames).values())
    is_even = visits == 1 and _is_even(frames)
    if is_even and may_interleave:  # MR takes the odd slices, and then the even
        return [frames]
    candidates = list(_as_numbered(frames))
    if not is_even:
        candidates.append(_sweeps(frames))
    for parts in candidates:
        if len(parts) < 2 or any(_places(part) < len(part) for part in parts):
            continue
        if len(parts) == visits or _overlap(parts):
            return parts
    seen: Counter[float] = Counter()
    by_visit: list[list[_Frame]] = [[] for _ in range(visits)]
    for frame in sorted(frames, key=_when):
        by_visit[seen[frame.depth]].append(frame)
        seen[frame.depth] += 1
    return by_visit


def _as_numbered(frames: list[_Frame]) -> Iterator[list[list[_Frame]]]:
    columns = zip(*((*frame.slice.passes, frame.slice.time) for frame in frames), strict=False)
    for column in columns:
        parts: dict[float, list[_Frame]] = {value: [] for value in sorted(set(column))}
        for value, frame in zip(column, frames, strict=True):
            parts[value].append(frame)
        yield list(parts.values())


def _sweeps(frames: list[_Frame]) -> list[list[_Frame]]:
    """Cut the frames, as they are numbered, wherever they stop moving one way."""
    sweeps = [[frames[0]]]
    for last, frame in pairwise(frames):
        sweep, step = sweeps[-1], frame.depth - last.depth
        if step and (len(sweep) == 1 or step * (last.depth - sweep[0].depth) > 0):
            sweep.append(frame)
        else:
            sweeps.append([frame])
    return sweeps


def _is_even(frames: list[_Frame]) -> bool:
    gaps = np.diff(sorted(frame.depth for frame in frames))
    return bool(np.mean(np.isclose(gaps, np.median(gaps), rtol=0.1)) >= 0.7)


def _overlap(parts: list[list[_Frame]]) -> bool:
    """Does each part cover much the same stretch as the longest, rather than follow on from it?"""
    if min(map(len, parts)) < _FEWEST_IN_A_PASS:
        return False
    spans = [(min(f.depth for f in part), max(f.depth for f in part)) for part in parts]
    low, high = max(spans, key=lambda span: span[1] - span[0])
    return all(min(high, end) - max(low, start) > (end - start) / 2 for start, end in spans)


def _when(frame: _Frame) -> tuple[Any, ...]:
    each = frame.slice
    # Frames with no position may be slices, which are not always taken in order.
    return each.heartbeat or 0, (each.passes, each.time) if each.normal else (), frame.number


def _ordered(frames: list[_Frame], keep_reversed: bool) -> list[int]:
    ordered = sorted(frames, key=lambda frame: (frame.depth, _when(frame)))
    numbers = [frame.number for frame in ordered]
    # A file that holds its slices in order, either way, is shown as its maker meant.
    is_reversed = numbers == sorted(numbers, reverse=True) and _places(frames) > 1
    return numbers[::-1] if keep_reversed and is_reversed else numbers
