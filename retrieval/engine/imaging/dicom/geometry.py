"""Where a DICOM frame lies in the patient, and at what scale (PS3.3 C.7.6.2 and C.8.5.5)."""

import math
import re

from pydicom import Dataset

from retrieval.engine.imaging.dicom import tags
from retrieval.engine.imaging.placement import Placement, letters

_SIDES = {"L": "left", "R": "right", "B": "both", "LEFT": "left", "RIGHT": "right"}
# Each view, with its meaning in CID 4010 or 4014 and its code in SNOMED CT and SNOMED RT.
_VIEWS = {
    "CC": "craniocaudal 399162004 r10242",
    "MLO": "mediolateraloblique 399368009 r10226",
    "ML": "mediolateral 399260004 r10224",
    "LM": "lateromedial 399352003 r10228",
    "LMO": "lateromedialoblique 399099002 r10230",
    "FB": "caudocranial caudocranialfrombelow 399196006 r10244",
    "SIO": "superolateraltoinferomedialoblique 399188001 r102d0",
    "ISO": "inferomedialtosuperolateraloblique 441555000 r40aaa",
    "XCC": "exaggeratedcraniocaudal 399265009 r102cf",
    "XCCL": "craniocaudalexaggeratedlaterally 399192008 r1024a",
    "XCCM": "craniocaudalexaggeratedmedially 399101009 r1024b",
    "AP": "anteroposterior 399348003 r10206",
    "PA": "posteroanterior 272479007 r10214",
    "lateral": "lat ll rl leftlateral rightlateral",
    "decubitus": "lld rld",
    "oblique": "obl llo rlo lao rao lpo rpo",
}
_VIEW_NAMES = {
    name: view for view, names in _VIEWS.items() for name in (view.lower(), *names.split())
}
_CENTIMETRES = 3  # the code for an ultrasound region's units


def placement(dataset: Dataset, index: int) -> Placement:
    origin, cosines = plane(dataset, index)
    if cosines:
        orientation: tuple[str, ...] = letters(cosines[:3]), letters(cosines[3:])
    else:
        orientation = _stated_orientation(dataset, index)
    if tags.text(dataset, "AnatomicalOrientationType") == "QUADRUPED":  # whose letters differ
        orientation = ()
    return Placement(
        side(dataset, index), view(dataset), orientation, origin, cosines, _scales(dataset)
    )


def plane(dataset: Dataset, index: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return a frame's origin and direction cosines. Each is empty if it is absent or unsound."""
    position = tags.functional_group(dataset, index, "PlanePositionSequence")
    orientation = tags.functional_group(dataset, index, "PlaneOrientationSequence")
    origin = tags.numbers(position, "ImagePositionPatient")
    cosines = tags.numbers(orientation, "ImageOrientationPatient")
    is_sound = len(cosines) == 6 and math.isclose(math.hypot(*normal(cosines)), 1, abs_tol=0.05)
    is_near = len(origin) == 3 and math.hypot(*origin) < 1e9
    return tuple(origin if is_near else ()), tuple(cosines if is_sound else ())


def normal(cosines: list[float] | tuple[float, ...]) -> tuple[float, ...]:
    a, b, c, x, y, z = cosines
    return b * z - c * y, c * x - a * z, a * y - b * x


def side(dataset: Dataset, index: int) -> str:
    anatomy = tags.functional_group(dataset, index, "FrameAnatomySequence")
    stated = (
        tags.text(anatomy, "FrameLaterality")
        or tags.text(dataset, "ImageLaterality")
        or tags.text(dataset, "Laterality")
    )
    return _SIDES.get(stated.upper(), "")


def view(dataset: Dataset) -> str:
    stated = [tags.text(dataset, "ViewPosition")]
    for code in tags.items(dataset, "ViewCodeSequence"):
        stated += tags.text(code, "CodeMeaning"), tags.text(code, "CodeValue")
    names = (re.sub("[^a-z0-9]", "", each.lower()) for each in stated)
    return next((_VIEW_NAMES[name] for name in names if name in _VIEW_NAMES), "")


def _stated_orientation(dataset: Dataset, index: int) -> tuple[str, ...]:
    holder = tags.functional_group(dataset, index, "PatientOrientationInFrameSequence")
    stated = tags.text(holder, "PatientOrientation").upper()
    return tuple(stated.split()) if re.fullmatch("[LRAPHF]{1,3} [LRAPHF]{1,3}", stated) else ()


def spacing(dataset: Dataset, index: int) -> tuple[float, float] | None:
    measures = tags.functional_group(dataset, index, "PixelMeasuresSequence")
    detector = tags.functional_group(dataset, index, "FramePixelDataPropertiesSequence")
    found = (
        tags.numbers(measures, "PixelSpacing")
        or tags.numbers(detector, "ImagerPixelSpacing")
        or _agreed_scale(dataset)
    )
    return (found[0], found[1]) if len(found) == 2 and min(found) > 0 else None


def _agreed_scale(dataset: Dataset) -> tuple[float, ...]:
    scales = {_scale(each) for each in tags.items(dataset, "SequenceOfUltrasoundRegions")}
    scales.discard((0, 0))
    return scales.pop() if len(scales) == 1 else ()


def _scale(region: Dataset) -> tuple[float, ...]:
    if any(tags.number(region, f"PhysicalUnits{a}Direction") != _CENTIMETRES for a in "YX"):
        return 0, 0
    return tuple(round(10 * abs(tags.number(region, f"PhysicalDelta{a}")), 6) for a in "YX")


def _scales(dataset: Dataset) -> tuple[tuple[float, ...], ...]:
    scales = []
    for region in tags.items(dataset, "SequenceOfUltrasoundRegions"):
        # A colour bar or an ECG trace lies over the picture, and does not change its scale.
        if not any(_scale(region)) and tags.number(region, "RegionSpatialFormat") not in (2, 3):
            continue
        width, height = tags.number(dataset, "Columns"), tags.number(dataset, "Rows")
        edges = (
            tags.number(region, "RegionLocationMinX0") / width,
            tags.number(region, "RegionLocationMinY0") / height,
            (tags.number(region, "RegionLocationMaxX1", width) + 1) / width,
            (tags.number(region, "RegionLocationMaxY1", height) + 1) / height,
        )
        scales.append((*(round(min(edge, 1), 5) for edge in edges), *_scale(region)))
    return tuple(scales)
