"""Each kind of case in the demo archive, by name, and how to draw one from a seed and a size."""

from collections.abc import Callable
from functools import partial

from retrieval.demo.phantoms import KINDS, Lesion, Region, draw, lungs, stroke, wrist
from retrieval.demo.phantoms.study import DrawnSeries, Patient, Slice, Study
from retrieval.engine.annotations import Annotation
from retrieval.engine.imaging import Frame

SIZE = 512


def _single_image(region: Region, lesion: Lesion, seed: int, size: int) -> Study:
    phantom = draw(region, lesion, seed, size)
    frame = Frame(phantom.pixels, spacing=phantom.spacing, placement=phantom.placement)
    annotations = [
        Annotation(kind="outline", points=outline, finding="lesion") for outline in phantom.outlines
    ]
    return Study(
        phantom.condition,
        phantom.type,
        phantom.modality,
        Patient(phantom.age, phantom.sex, phantom.history),
        [DrawnSeries([Slice(frame, annotations)])],
        phantom.pathology or "",
    )


STUDIES: dict[str, Callable[[int, int], Study]] = {
    "head-stroke": stroke.draw,
    "chest-pneumothorax": lungs.pneumothorax,
    "chest-pneumonia": lungs.pneumonia,
    "wrist-fracture": wrist.fracture,
    "wrist-normal": wrist.normal,
    **{f"{region}-{lesion}": partial(_single_image, region, lesion) for region, lesion in KINDS},
}
