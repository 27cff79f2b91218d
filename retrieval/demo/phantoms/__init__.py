"""Synthetic radiology images with known lesions, for the demo archive and the tests."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from retrieval.demo.phantoms import abdomen, breast, chest, head
from retrieval.demo.phantoms.canvas import Canvas, Points
from retrieval.demo.phantoms.conditions import CONDITIONS, Condition, Lesion, Region
from retrieval.demo.phantoms.study import Patient
from retrieval.engine.imaging.placement import Placement
from retrieval.engine.regions import Polygons
from retrieval.engine.types import Pixels

__all__ = ["KINDS", "Lesion", "Phantom", "Region", "draw"]

KINDS = tuple(CONDITIONS)


@dataclass(frozen=True)
class _Examination:
    anatomy: Callable[[Canvas, Lesion], list[Points]]
    type: str
    modality: str
    field_of_view_mm: float
    grain: float
    sway: float
    placement: Placement


_AXIAL = Placement(orientation=("L", "P"))
_LEFT_OBLIQUE = Placement(side="left", view="MLO", orientation=("A", "FR"))
_EXAMINATIONS: dict[Region, _Examination] = {
    "head": _Examination(head.draw, "cerebral", "MR", 220, 0.014, 0.05, _AXIAL),
    "chest": _Examination(
        chest.draw,
        "thoracic",
        "DX",
        chest.FIELD_OF_VIEW_MM,
        chest.GRAIN,
        chest.SWAY,
        chest.PLACEMENT,
    ),
    "abdomen": _Examination(abdomen.draw, "abdominal", "CT", 380, 0.022, 0.04, _AXIAL),
    "breast": _Examination(breast.draw, "mammogram", "MG", 200, 0.01, 0.04, _LEFT_OBLIQUE),
}
_PATHOLOGY: dict[Lesion, str | None] = {"smooth": "benign", "spiculated": "malignant"}


@dataclass(frozen=True, eq=False)
class Phantom:
    pixels: Pixels
    outlines: Polygons
    spacing: tuple[float, float]
    placement: Placement
    type: str
    modality: str
    tumour: bool
    pathology: str | None
    condition: Condition
    age: int
    sex: str
    history: str

    def png(self) -> bytes:
        file = io.BytesIO()
        Image.fromarray(self.pixels).save(file, "PNG", compress_level=1)
        return file.getvalue()


def draw(region: Region, lesion: Lesion = "normal", seed: int = 0, size: int = 512) -> Phantom:
    """Return a (size, size) grey phantom. The same arguments always give the same one."""
    examination, condition = _EXAMINATIONS[region], CONDITIONS[region, lesion]
    rng = np.random.default_rng([seed, KINDS.index((region, lesion))])
    canvas = Canvas(size, rng, sway=examination.sway)
    edges = examination.anatomy(canvas, lesion)
    pixel_mm = examination.field_of_view_mm / size
    pixels = canvas.developed(examination.grain)
    patient = Patient.by_lot(condition, rng)
    return Phantom(
        pixels=pixels,
        outlines=canvas.outlines(*edges),
        spacing=(pixel_mm, pixel_mm),
        placement=examination.placement,
        type=examination.type,
        modality=examination.modality,
        tumour=lesion != "normal",
        pathology=_PATHOLOGY.get(lesion),
        condition=condition,
        age=patient.age,
        sex=patient.sex,
        history=patient.history,
    )
