"""Where a frame lies in the patient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

_DIRECTIONS = ("RL", "AP", "FH")  # each axis's negative and positive end
_LEAST_OBLIQUE = 0.35  # about 20 degrees


@dataclass(frozen=True)
class Placement:
    """A field is blank where the file did not say. None of them identifies a patient."""

    #: "left", "right" or "both".
    side: str = ""
    #: The projection, such as "CC" or "PA".
    view: str = ""
    #: The patient's directions at the image's right and bottom edges, such as ("L", "P").
    #: The letters are L, R, A, P, H and F, and an oblique direction has several.
    orientation: tuple[str, ...] = ()
    #: The first pixel's centre, in millimetres towards the patient's left, back and head.
    origin: tuple[float, ...] = ()
    #: The direction cosines of a row, then of a column, on the same axes.
    cosines: tuple[float, ...] = ()
    #: An ultrasound's regions: left, top, right and bottom in fractions of the image, then the
    #: millimetres between rows and between columns. Those are 0 in an M-mode or Doppler strip.
    scales: tuple[tuple[float, ...], ...] = ()

    def spacing_at(
        self, points: Sequence[Sequence[float]], spacing: Sequence[float] | None
    ) -> Sequence[float] | None:
        """Return the spacing that holds between points, given in fractions, or None if none does.

        `spacing` is the frame's own, which holds everywhere unless the frame has regions.
        """
        if not self.scales:
            return spacing
        found = set()
        for left, top, right, bottom, *scale in self.scales:
            inside = [left <= x <= right and top <= y <= bottom for x, y in points]
            if any(inside) and not all(scale):
                return None
            if all(inside):
                found.add(tuple(scale))
        return found.pop() if len(found) == 1 else None

    def to_json(self) -> dict[str, Any]:
        return {name: _nested(value, list) for name, value in vars(self).items() if value}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{name: _nested(value, tuple) for name, value in stored.items()})


def _nested(value: Any, kind: type) -> Any:
    return kind(_nested(each, kind) for each in value) if isinstance(value, list | tuple) else value


def letters(direction: Sequence[float]) -> str:
    """Name a direction, such as "L", or "LP" if it is oblique: the stronger letter comes first."""
    axes = sorted(range(3), key=lambda axis: -abs(direction[axis]))
    strong = (axis for axis in axes if abs(direction[axis]) > _LEAST_OBLIQUE)
    return "".join(_DIRECTIONS[axis][direction[axis] > 0] for axis in strong)
