"""What tells the frames of a series apart: place, contrast and time (PS3.3 C.7.6.16, C.8.4.8)."""

import re
from collections.abc import Iterator, MutableSequence

from pydicom import Dataset

from retrieval.engine.imaging.dicom import geometry, tags
from retrieval.engine.imaging.header import Slice

_COMPONENTS = {
    "magnitude": {"M", "MAGNITUDE"},
    "phase": {"P", "PHASE", "VELOCITY"},
    "real": {"R", "REAL"},
    "imaginary": {"I", "IMAGINARY"},
    "water": {"W", "WATER"},
    "fat": {"F", "FAT"},
    "in phase": {"IP", "IN_PHASE"},
    "opposed phase": {"OP", "OPP_PHASE", "OUT_OF_PHASE"},
    "ADC": {"ADC"},
    "label": {"LABEL"},
    "control": {"CONTROL"},
    "localiser": {"LOCALIZER"},
}
_PRIVATE_B_VALUES = (
    (0x0019, 0x0C, "SIEMENS MR HEADER"),
    (0x0043, 0x39, "GEMS_PARM_01"),
    (0x2001, 0x03, "Philips Imaging DD 001"),
)
_GE_B_VALUE_OFFSET = 10**9
# Nuclear medicine lists, for each of these, a number for every frame.
_VECTORS = {
    "EnergyWindowVector": "window",
    "DetectorVector": "detector",
    "RotationVector": "rotation",
    "RRIntervalVector": "interval",
}
_TIME = re.compile(r"(?:\d{8})?(\d\d)(\d\d)(\d\d(?:\.\d+)?)(?:[+-]\d{4})?")


def slice_of(dataset: Dataset, index: int) -> Slice:
    content = tags.functional_group(dataset, index, "FrameContentSequence")
    passes = (
        tags.number(content, "TemporalPositionIndex")
        or tags.number(dataset, "TemporalPositionIdentifier"),
        tags.number(content, "StackID"),
        tags.number(dataset, "AcquisitionNumber"),
    )
    when = tags.text(content, "FrameAcquisitionDateTime") or tags.text(dataset, "AcquisitionTime")
    clock = _TIME.fullmatch(when)
    return Slice(
        *_place(dataset, index),
        contrast=tuple(_contrast(dataset, index)),
        passes=passes,
        time=3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3]) if clock else 0,
        heartbeat=_heartbeat(dataset, index),
    )


def _place(dataset: Dataset, index: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
    origin, cosines = geometry.plane(dataset, index)
    if not origin:
        depth = _listed(dataset, "SliceVector", index) or tags.number(dataset, "SliceLocation")
        return (0, 0, depth), ()
    cosines = cosines or (1, 0, 0, 0, 1, 0)
    row_gap, column_gap = geometry.spacing(dataset, index) or (0, 0)
    across = column_gap * tags.number(dataset, "Columns") / 2
    down = row_gap * tags.number(dataset, "Rows") / 2
    centre = (origin[axis] + across * cosines[axis] + down * cosines[3 + axis] for axis in range(3))
    return tuple(round(x, 4) for x in centre), tuple(round(x, 6) for x in geometry.normal(cosines))


def _contrast(dataset: Dataset, index: int) -> Iterator[str]:
    modality = tags.text(dataset, "Modality")
    if (b_value := _b_value(dataset, index)) is not None:
        yield f"b={b_value}"
    if modality == "MR":
        kind = tags.functional_group(dataset, index, "MRImageFrameTypeSequence")
        keywords = ("FrameType", "ImageType", "ComplexImageComponent")
        stated = {word for keyword in keywords for word in tags.text(kind, keyword).split()}
        yield from (name for name, marks in _COMPONENTS.items() if marks & stated)
    echo = tags.functional_group(dataset, index, "MREchoSequence")
    if number := tags.number(dataset, "EchoNumbers"):
        yield f"echo {number:g}"
    elif time := tags.number(echo, "EffectiveEchoTime") or tags.number(dataset, "EchoTime"):
        yield f"TE {time:.3g}"
    if modality == "NM":
        for keyword, name in _VECTORS.items():
            if number := _listed(dataset, keyword, index):
                yield f"{name} {number:g}"


def _b_value(dataset: Dataset, index: int) -> int | None:
    diffusion = tags.functional_group(dataset, index, "MRDiffusionSequence")
    stated = tags.numbers(diffusion, "DiffusionBValue")
    if not stated and tags.text(dataset, "Modality") == "MR":
        private = (tags.private_number(dataset, *place) for place in _PRIVATE_B_VALUES)
        stated = [found % _GE_B_VALUE_OFFSET for found in private if found is not None]
    return round(stated[0]) if stated and 0 <= stated[0] < 100_000 else None


def _heartbeat(dataset: Dataset, index: int) -> float | None:
    gating = tags.functional_group(dataset, index, "CardiacSynchronizationSequence")
    stated = tags.numbers(gating, "NominalCardiacTriggerDelayTime")
    # Some makers keep the time since a contrast injection in Trigger Time too.
    if not stated and tags.number(dataset, "CardiacNumberOfImages") > 1:
        stated = tags.numbers(dataset, "TriggerTime")
    return stated[0] if stated else _listed(dataset, "TimeSlotVector", index) or None


def _listed(dataset: Dataset, keyword: str, index: int) -> float:
    vector = tags.value(dataset, keyword)
    found = vector[index] if isinstance(vector, MutableSequence) and index < len(vector) else 0
    return found if isinstance(found, int) else 0
