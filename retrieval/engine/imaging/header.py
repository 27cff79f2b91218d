"""What a file says about its image."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

OLDEST_AGE = 90  # stands for "90 or more": greater ages are rare enough to identify a person


class Slice(NamedTuple):
    """What sorts one frame into a stack."""

    #: Millimetres towards the patient's left, back and head.
    centre: tuple[float, ...] = (0, 0, 0)
    #: Empty if the file does not say which way the frame faces.
    normal: tuple[float, ...] = ()
    #: What the frame shows, in our own words, such as "b=1000" or "echo 2".
    contrast: tuple[str, ...] = ()
    #: Numbers that may tell one pass over the body from the next, the most trusted first.
    passes: tuple[float, ...] = ()
    #: When it was taken, in seconds. Only differences within a study have a meaning.
    time: float = 0
    #: Where it falls in a heartbeat, if it belongs to a cardiac cine.
    heartbeat: float | None = None


@dataclass(frozen=True)
class Header:
    """The first group of fields is the allow-list. The rest is never shown, and stored hashed.

    Headers are stored as JSON, so a field may be added, with a blank default, but not renamed.
    """

    #: "DICOM", "PNG", "JPEG" and so on.
    format: str
    frames: int = 1
    modality: str = ""
    age: int | None = None
    sex: str = ""
    body_part: str = ""
    #: The archive's type that the modality and body part imply, such as "cerebral".
    case_type: str = ""
    #: As in `Placement`.
    side: str = ""
    view: str = ""
    #: The file declares that its pixels show who the patient is.
    shows_identity: bool = False
    #: A capture of a workstation's screen, which is never a key image.
    is_screen: bool = False
    #: A detector's unprocessed image, "for processing".
    is_raw: bool = False

    patient: str = field(default="", repr=False)
    #: The name, patient number and accession number, as `identity.phrases` would find them.
    identity: frozenset[str] = field(default=frozenset(), repr=False)
    study: str = field(default="", repr=False)
    #: Equal for files that may share a stack, and empty for a file that stands alone.
    stack: str = field(default="", repr=False)
    #: Equal for files whose positions can be compared, and empty if the file has no position.
    frame_of_reference: str = field(default="", repr=False)
    instance: str = field(default="", repr=False)
    series_number: int = field(default=0, repr=False)
    instance_number: int = field(default=0, repr=False)
    #: One for each frame, or none if the file says nothing of its frames.
    slices: tuple[Slice, ...] = field(default=(), repr=False)

    def hashed(self, keyed_hash: Callable[[str], str]) -> Self:
        """Hide the identifiers and the time of day, in a way that `arrange` does not notice.

        `patient` and `identity` are left to the caller.
        """

        def hidden(text: str) -> str:
            return text and keyed_hash(f"{self.patient} {text}")

        shift = zlib.crc32(hidden(f"time {self.study}").encode())
        return replace(
            self,
            study=hidden(self.study),
            stack=hidden(self.stack),
            frame_of_reference=hidden(self.frame_of_reference),
            instance=hidden(self.instance),
            slices=tuple(s._replace(time=s.time and s.time + shift) for s in self.slices),
        )

    def to_json(self) -> dict[str, Any]:
        slices = [each._asdict() for each in self.slices]
        return vars(self) | {"identity": sorted(self.identity), "slices": slices}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        restored: dict[str, Any] = {
            "identity": frozenset(stored.get("identity", ())),
            "slices": tuple(Slice(**_tuples(each)) for each in stored.get("slices", ())),
        }
        return cls(**_tuples(stored) | restored)


def _tuples(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}


def merged(headers: Sequence[Header]) -> Header:
    """Return a case's first header, with its blanks filled from the others and all identities."""
    known = {
        name: fact
        for header in reversed(headers)
        for name in ("patient", "modality", "age", "sex", "body_part", "case_type")
        if (fact := getattr(header, name)) not in ("", None)
    }
    identity = frozenset().union(*{header.identity for header in headers})
    return replace(headers[0], identity=identity, **known)
