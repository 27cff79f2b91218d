"""Diffusion MRI of an infarct in the territory of a middle cerebral artery."""

from dataclasses import dataclass

import numpy as np

from retrieval.demo.phantoms import head
from retrieval.demo.phantoms.canvas import Canvas, Layer, Points, both_sides, curve, oval
from retrieval.demo.phantoms.conditions import Condition
from retrieval.demo.phantoms.study import DrawnSeries, Patient, Slice, Study
from retrieval.engine.annotations import Annotation, Window
from retrieval.engine.imaging import Frame
from retrieval.engine.imaging.placement import Placement

CONDITION = Condition(
    "ischaemic stroke",
    (
        "Sudden weakness of one arm, two hours ago.",
        "Woke with a drooping face and slurred speech.",
        "Sudden clumsiness of one hand. Atrial fibrillation.",
    ),
    "A wedge of restricted diffusion in the territory of the middle cerebral artery takes in both "
    "cortex and white matter. It is **bright on DWI** and **dark on the ADC map**. No mass "
    "effect.\n\nWidened sulci and enlarged ventricles show a loss of volume.",
    "Always read DWI beside the ADC map: put the two side by side, and scroll.\n\n"
    "- [Bright on DWI and dark on ADC](#finding-diffusion) is true restriction.\n"
    "- Bright on both is *T2 shine-through*.\n\n"
    "An abscess restricts too, but keeps to no arterial territory. An infarct that does not yet "
    "show on FLAIR is probably only hours old [1].\n\n"
    "## References\n\n"
    "1. Allen LM, Hasso AN, Handwerker J, Farid H. Sequence-specific MR imaging findings that are "
    "useful in dating ischemic stroke. *RadioGraphics* 2012;32:1285–97. "
    "doi:10.1148/rg.325115760, PMID: 22977018",
    (66, 88),
    present={
        "diffusion": "Restricted diffusion",
        "sulci": "Widened sulci",
        "ventricles": "Enlarged ventricles",
    },
    absent=("Mass effect",),
    further=("cerebral atrophy",),
    differential=("brain abscess", "herpes simplex encephalitis"),
    tags=("emergency", "diffusion"),
    difficulty="moderate",
)

_FIELD_OF_VIEW_MM, _SLICE_MM = 230, 6
_LEVELS = range(-4, 5)  # upwards, from the middle of the infarct
_ATRIA_LEVEL, _SULCI_LEVEL = -2, 3
_TERRITORY = [(0.24, -0.04), (0.44, -0.27), (0.66, -0.36), (0.74, 0), (0.72, 0.34), (0.44, 0.2)]


@dataclass(frozen=True)
class _Sequence:
    """How bright each tissue is. One that has no value does not show."""

    name: str
    tissues: dict[str, float]
    study: str = ""


_FLAIR = {"scalp": 0.5, "skull": 0.05, "fluid": 0.05, "white": 0.38, "grey": 0.5}
_DWI = _Sequence(
    "DWI", {"scalp": 0.1, "skull": 0.02, "fluid": 0.06, "white": 0.34, "grey": 0.45, "infarct": 0.9}
)
_ADC = _Sequence(
    "ADC",
    {"scalp": 0.12, "skull": 0.02, "fluid": 0.92, "white": 0.36, "grey": 0.43, "infarct": 0.17},
)
_LATER = _Sequence("FLAIR", _FLAIR | {"infarct": 0.74, "cavity": 0.1}, "Six months later")


def draw(seed: int, size: int) -> Study:
    """The first patient also has a FLAIR series, and a follow-up."""
    rng = np.random.default_rng([seed, 100])
    canvas = Canvas(size * 7 // 16, rng)
    brain = _Brain(canvas)
    sequences = [_DWI, _ADC, *([_Sequence("FLAIR", _FLAIR), _LATER] if seed == 0 else [])]
    anatomy = {level: brain.tissues(level) for level in _LEVELS}
    series = [
        DrawnSeries(
            [
                Slice(
                    _frame(canvas, anatomy[level], sequence, level),
                    brain.annotations(sequence, level),
                    is_key=level == 0 and sequence in (_DWI, _ADC),
                )
                for level in _LEVELS
            ],
            sequence.name,
            sequence.study,
        )
        for sequence in sequences
    ]
    return Study(CONDITION, "cerebral", "MR", Patient.by_lot(CONDITION, rng), series)


def _frame(
    canvas: Canvas, tissues: list[tuple[str, Layer]], sequence: _Sequence, level: int
) -> Frame:
    canvas.image = np.zeros_like(canvas.image)
    for tissue, cover in tissues:
        if tissue in sequence.tissues:
            canvas.paint(cover, sequence.tissues[tissue])
    corner = -_FIELD_OF_VIEW_MM / 2
    placement = Placement(
        orientation=("L", "P"),
        origin=(corner, corner, level * _SLICE_MM),
        cosines=(1, 0, 0, 0, 1, 0),
    )
    return canvas.frame(0.018, _FIELD_OF_VIEW_MM, placement)


class _Brain:
    def __init__(self, canvas: Canvas) -> None:
        rng = canvas.rng
        self.canvas = canvas
        self.side = int(rng.choice([-1, 1]))
        self.scalp = head.scalp_of(canvas)
        self.surface = self.scalp * 0.855
        self.sulci = head.sulci_of(canvas, self.surface)
        stretch, shift = (1, rng.uniform(0.75, 1.15)), (0, rng.uniform(-0.1, 0.12))
        territory = canvas.organ(_TERRITORY, 0.025) * stretch + shift
        territory *= np.minimum(1, 1 / self._depth(territory))[:, None]
        self.territory = territory * (self.side, 1)

    def _depth(self, points: Points) -> Points:
        """1 at the surface of the brain, and 0 at its centre."""
        radii, angles = np.hypot(*self.surface.T), np.arctan2(*self.surface.T)
        return np.asarray(
            np.hypot(*points.T) / np.interp(np.arctan2(*points.T), angles, radii, period=2 * np.pi)
        )

    @staticmethod
    def _scale(level: int) -> float:
        return float(np.sqrt(1 - ((level + 2) / 12) ** 2))

    def _infarct(self, level: int) -> Points:
        outermost = self.territory[np.abs(self.territory[:, 0]).argmax()]
        extent = np.sqrt(max(0, 1 - (level / 3.4) ** 2))
        return np.asarray((outermost + (self.territory - outermost) * extent) * self._scale(level))

    @staticmethod
    def _ventricles(level: int) -> list[Points]:
        if level <= 0:
            swelling = 1.3 - 0.12 * abs(level - _ATRIA_LEVEL)
            parts = [curve(head.FRONTAL_HORN), curve(head.ATRIUM)]
            swollen = [(part - part.mean(axis=0)) * swelling + part.mean(axis=0) for part in parts]
            return [
                oval(0, 0.07, 0.025, 0.1),
                *(each for part in swollen for each in both_sides(part)),
            ]
        if level >= _SULCI_LEVEL + 1:
            return []
        body = curve(
            [(0.15, -0.33), (0.01, -0.2), (0.01, 0.15), (0.2, 0.44), (0.22, 0.3), (0.13, 0)]
        )
        return list(both_sides(body * (1.1 - 0.12 * level, 1.2 - 0.2 * level)))

    def tissues(self, level: int) -> list[tuple[str, Layer]]:
        """Return what covers each pixel, in the order of painting."""
        canvas, scale = self.canvas, self._scale(level)
        surface, infarct = self.surface * scale, self._infarct(level)
        brain = canvas.area(surface)
        sulci = [sulcus * scale + canvas.rng.normal(0, 0.008, 2) for sulcus in self.sulci]
        sulci += head.fissures_of(surface)
        dead = brain * canvas.area(infarct, blur=0.012) * (abs(level) < 4)
        cavity = canvas.area(0.7 * infarct + 0.3 * infarct.mean(axis=0), blur=0.012)
        fluid = canvas.lines(*sulci, width=0.017, blur=0.006)
        return [
            ("scalp", canvas.area(self.scalp * scale, blur=0.006)),
            ("skull", canvas.area(self.scalp * scale * 0.955)),
            ("fluid", canvas.area(surface * 1.04)),
            ("white", brain),
            ("grey", brain * canvas.lines(*sulci, surface, width=0.075, blur=0.012)),
            ("fluid", brain * 0.85 * fluid),
            ("infarct", dead * (0.9 + 0.08 * canvas.noise(14, 40) - 0.3 * fluid).clip(0, 1)),
            ("cavity", dead * cavity),
            ("fluid", canvas.area(*self._ventricles(level), blur=0.006)),
        ]

    def annotations(self, sequence: _Sequence, level: int) -> list[Annotation]:
        mark, infarct = self.canvas.annotation, self._infarct(level)
        tip = min(infarct, key=lambda point: point[1])
        arrow = np.add(tip, [(self.side * 0.06, -0.3), (0, -0.015)])
        if level == 0 and sequence is _DWI:
            return [mark("outline", infarct), mark("arrow", arrow, "diffusion", "Bright on DWI")]
        if level == 0 and sequence is _ADC:
            dark = mark("arrow", arrow, "diffusion", "Dark on ADC")
            dark["window"] = Window(level=90, width=150)
            return [mark("outline", infarct), dark]
        if level == 0 and sequence is _LATER:
            return [mark("arrow", arrow, text="A cavity is left")]
        if level == _SULCI_LEVEL and sequence is _ADC:
            mouth = min(self.sulci, key=lambda sulcus: sulcus[0] @ (self.side, 1))[0] * self._scale(
                level
            )
            return [mark("arrow", [mouth * 1.45, mouth], "sulci", "Wide sulcus")]
        if level == _ATRIA_LEVEL and sequence is _ADC:
            horn = self._ventricles(level)[1]
            ends = [each[horn[:, 0].argmax()] for each in both_sides(horn)]
            return [mark("measurement", ends, "ventricles", "Frontal horns")]
        return []
