"""A frontal radiograph of the right wrist, whole or with a broken radius."""

import numpy as np

from retrieval.demo.phantoms.canvas import Canvas, Layer, curve, oval, turned
from retrieval.demo.phantoms.conditions import Condition
from retrieval.demo.phantoms.study import DrawnSeries, Patient, Slice, Study
from retrieval.engine.annotations import Annotation
from retrieval.engine.imaging.placement import Placement

_HISTORIES = ("Fell on an outstretched hand.", "A painful wrist after slipping on ice.")
NORMAL = Condition(
    "normal",
    _HISTORIES,
    "Each cortex is smooth and unbroken, and the carpal bones are evenly spaced. No fracture.",
    "Trace the edge of every bone. A scaphoid fracture may not show at first, so a wrist that is "
    "tender in the snuffbox needs more imaging.",
    absent=("Fracture",),
    tags=("trauma",),
)
FRACTURE = Condition(
    "distal radius fracture",
    _HISTORIES,
    "A fracture line crosses the distal radius, with a cortical step on the side of the thumb. "
    "No extension into the joint.",
    "Trace each cortex, and stop at any step. Then say:\n\n"
    "1. whether [the line](#finding-line) reaches the joint;\n"
    "2. whether the radius is shortened;\n"
    "3. which way the fragment tilts, which needs a **lateral view**.",
    (50, 85),
    present={"line": "Fracture line", "step": "Cortical step"},
    absent=("Extension into the joint",),
    tags=("trauma",),
    difficulty="easy",
)

_SKIN = [
    *[(-0.5, 1.6), (-0.46, 0.7), (-0.47, 0.1), (-0.62, -0.25), (-0.98, -0.7), (-1.1, -1.5)],
    *[(0.72, -1.6), (0.62, -0.7), (0.5, -0.1), (0.48, 0.6), (0.54, 1.6)],
]
_RADIUS = [
    *[(-0.25, 1.6), (-0.24, 0.8), (-0.29, 0.42), (-0.39, 0.17), (-0.38, -0.03), (-0.34, -0.03)],
    *[
        (-0.15, 0.1),
        (0.11, 0.11),
        (0.13, 0.14),
        (0.11, 0.27),
        (0, 0.48),
        (-0.03, 0.85),
        (-0.04, 1.6),
    ],
]
_ULNA = [
    *[(0.15, 1.6), (0.17, 0.7), (0.2, 0.36), (0.12, 0.24), (0.15, 0.14), (0.31, 0.16)],
    *[(0.33, 0.04), (0.38, 0.06), (0.39, 0.25), (0.33, 0.42), (0.32, 0.8), (0.33, 1.6)],
]
#: The centre, half width, half height and tilt of each.
_CARPALS = [
    (-0.2, -0.08, 0.16, 0.075, 0.85),
    (0.03, 0, 0.105, 0.078, 0),
    (0.22, -0.09, 0.105, 0.07, -0.7),
    (-0.02, -0.24, 0.08, 0.15, 0),
    (0.16, -0.28, 0.08, 0.115, 0.35),
    (-0.19, -0.32, 0.07, 0.075, 0),
    (-0.33, -0.3, 0.085, 0.08, 0.5),
]
#: Where each begins, and how far it leans.
_METACARPALS = [
    (-0.41, -0.37, -0.62),
    (-0.19, -0.41, -0.14),
    (-0.02, -0.41, 0),
    (0.13, -0.41, 0.11),
    (0.27, -0.38, 0.24),
]
_HALF_METACARPAL = [
    (0.07, 0),
    (0.085, -0.08),
    (0.04, -0.22),
    (0.04, -0.5),
    (0.085, -0.7),
    (0.05, -0.8),
]
_PLACEMENT = Placement(side="right", view="PA")


def normal(seed: int, size: int) -> Study:
    canvas = Canvas(size, np.random.default_rng([seed, 103]))
    _draw(canvas, canvas.area(canvas.organ(_RADIUS, 0.006)))
    return _study(NORMAL, canvas, [])


def fracture(seed: int, size: int) -> Study:
    rng = np.random.default_rng([seed, 104])
    canvas = Canvas(size, rng)
    radius = canvas.organ(_RADIUS, 0.006)
    level = rng.uniform(0.28, 0.36)
    heights = level + np.linspace(-1, 1, 14) * rng.uniform(-0.04, 0.04) + rng.normal(0, 0.011, 14)
    line = np.column_stack([np.linspace(-0.45, 0.16, 14), heights])
    fragment = canvas.area(np.vstack([line, [(0.5, -0.5), (-0.8, -0.5)]]))
    slipped = np.add(radius, (-rng.uniform(0.025, 0.04), 0.005))
    bone = fragment * canvas.area(slipped) + (1 - fragment) * canvas.area(radius)
    _draw(canvas, bone)
    canvas.image += 0.1 * bone * canvas.lines(np.add(line, (0, 0.025)), width=0.035, blur=0.01)
    canvas.paint(0.8 * bone * canvas.lines(line, width=0.016, blur=0.004), 0.27)

    outer = slipped[slipped[:, 0] < -0.2]
    step = outer[np.abs(outer[:, 1] - heights[2]).argmin()]
    around = canvas.annotation("box", [(-0.44, level - 0.11), (0.14, level + 0.11)], "line")
    arrow = canvas.annotation("arrow", [np.add(step, (-0.18, 0.3)), step], "step", "Cortical step")
    return _study(FRACTURE, canvas, [around, arrow])


def _draw(canvas: Canvas, radius: Layer) -> None:
    rng = canvas.rng
    limb = canvas.area(canvas.organ(_SKIN), blur=0.008)
    canvas.image += 0.03 + limb * (0.06 + 0.17 * canvas.blurred(limb, 0.1))
    carpals = [
        curve(rng.normal(oval(x, y, 1.2 * across, 1.2 * down, tilt)[::6], 0.006))
        for x, y, across, down, tilt in _CARPALS
    ]
    half = np.array(_HALF_METACARPAL)
    shaft = curve(np.vstack([half, half[::-1] * (-1, 1)]))
    metacarpals = [
        np.add(turned(shaft, rng.normal(lean, 0.02)), (x, y)) for x, y, lean in _METACARPALS
    ]
    trabeculae = 0.2 + 0.014 * canvas.noise(60, 150, 220)
    others = [canvas.organ(_ULNA, 0.005), *carpals, *metacarpals]
    # Alternate bones are drawn apart, so that the shadows of neighbours add up.
    for bones in (radius, canvas.area(*others[::2]), canvas.area(*others[1::2])):
        cortex = 1 - canvas.blurred(bones, 0.018)
        canvas.image += bones * (trabeculae + 0.5 * cortex)


def _study(condition: Condition, canvas: Canvas, annotations: list[Annotation]) -> Study:
    series = [DrawnSeries([Slice(canvas.frame(0.008, 130, _PLACEMENT), annotations)])]
    return Study(condition, "musculoskeletal", "DX", Patient.by_lot(condition, canvas.rng), series)
