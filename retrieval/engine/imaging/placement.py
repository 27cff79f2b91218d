"""Where a frame lies in the patient."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Placement:
    """A field is blank where the file did not say. None of them identifies a patient."""

    #: "left", "right" or "both".
    side: str = ""
    #: The projection, such as "CC" or "PA".
    view: str = ""
    #: The patient's directions at the image's right and bottom edges, such as ("L", "P").
    orientation: tuple[str, ...] = ()
    #: The first pixel's centre, in millimetres towards the patient's left, back and head.
    origin: tuple[float, ...] = ()
    #: The direction cosines of a row, then of a column, on the same axes.
    cosines: tuple[float, ...] = ()

    def to_json(self) -> dict[str, Any]:
        known = {name: value for name, value in asdict(self).items() if value}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in known.items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in stored.items()
        }
        return cls(**fields)
