"""A frontal radiograph of the chest. Shadows add up, as they do on film."""

import numpy as np

from retrieval.demo.phantoms.canvas import Canvas, Layer, Points, both_sides, curve, oval
from retrieval.demo.phantoms.conditions import Lesion
from retrieval.engine.imaging.placement import Placement

FIELD_OF_VIEW_MM, GRAIN, SWAY = 380, 0.008, 0.025
PLACEMENT = Placement(view="PA", orientation=("L", "F"))
_HALF_BODY = [
    *[(0.25, -1.4), (0.24, -0.94), (0.6, -0.86), (1.3, -0.8), (1.4, -0.2)],
    *[(0.93, -0.34), (0.92, 0.3), (0.9, 1), (0.9, 1.5)],
]
_LUNG = [
    *[(0.1, -0.72), (0.26, -0.83), (0.52, -0.64), (0.7, -0.2), (0.77, 0.35), (0.8, 0.74)],
    *[(0.77, 0.76), (0.66, 0.52), (0.38, 0.44), (0.1, 0.56), (0.08, 0.4), (0.11, -0.2)],
]
_HEART = [
    *[(-0.12, -0.5), (0.1, -0.5), (0.16, -0.16), (0.32, 0.08), (0.5, 0.42), (0.4, 0.64)],
    *[(-0.2, 0.62), (-0.27, 0.3), (-0.16, -0.02)],
]


def body_and_lungs(canvas: Canvas) -> tuple[tuple[Points, Points], Layer]:
    """Return the edges of the right and the left lung, and what they cover."""
    half = np.array(_HALF_BODY)
    body = canvas.area(canvas.organ(np.vstack([half, half[::-1] * (-1, 1)])), blur=0.03)
    canvas.paint(body, 0.3 + 0.015 * canvas.noise(5))
    canvas.image += 0.2 * canvas.area(oval(0, 0.4, 0.84, 1.35), blur=0.07)
    canvas.image += 0.2 * canvas.area(oval(0, 1, 0.8, 0.6), blur=0.1)
    right, left = canvas.organ(_LUNG) * (-1, 0.97), canvas.organ(_LUNG) * (1, 1.03)
    lungs = canvas.area(right, left, blur=0.012)
    canvas.paint(lungs, 0.37 - 0.26 * canvas.blurred(lungs, 0.09) + 0.012 * canvas.noise(40, 90))
    return (right, left), lungs


def vessels(canvas: Canvas, lungs: Layer) -> None:
    for side in (-1, 1):
        headings = np.pi / 2 - side * np.array([0.3, 0.55, 0.9, 1.5, 2.2, 2.7])
        tree = canvas.vessels((side * 0.19, -0.1), headings, 0.18, 0.026, forks=4)
        hilum = canvas.area(oval(side * 0.2, -0.07, 0.06, 0.15, -side * 0.3), blur=0.03)
        canvas.image += lungs * (0.11 * canvas.blurred(tree, 0.006) + 0.12 * hilum)


def heart_and_bones(canvas: Canvas, lungs: Layer) -> None:
    rng = canvas.rng
    heart = canvas.organ(_HEART) * (rng.uniform(0.98, 1.18), 1)
    mediastinum = canvas.area(heart, oval(0.1, -0.38, 0.1, 0.1), blur=0.012)
    canvas.paint(0.88 * mediastinum, 0.52 + 0.18 * canvas.area(oval(0, 0.5, 0.4, 0.7), blur=0.12))
    _bones(canvas, lungs * (1 - 0.85 * mediastinum))
    trachea = np.array([(0, -1.1), (-0.01, -0.3)])
    canvas.image -= 0.14 * canvas.lines(trachea, width=0.07, blur=0.012)
    canvas.image -= 0.17 * canvas.area(oval(0.42, 0.68, rng.uniform(0.08, 0.15), 0.06), blur=0.025)


def draw(canvas: Canvas, lesion: Lesion) -> list[Points]:
    rng = canvas.rng
    _, lungs = body_and_lungs(canvas)
    vessels(canvas, lungs)
    heart_and_bones(canvas, lungs)
    if lesion == "normal":
        return []
    spiculated = lesion == "spiculated"
    x = rng.choice([-1, 1]) * rng.uniform(0.4, 0.48)
    y = rng.uniform(-0.45, -0.2) if spiculated else rng.uniform(-0.2, 0.25 if x < 0 else 0)
    edge = canvas.mass(x, y, rng.uniform(0.085, 0.125), spiculated=spiculated)
    canvas.image += 0.2 * canvas.area(edge, blur=0.006) + 0.2 * canvas.area(edge, blur=0.03)
    return [edge]


def _bones(canvas: Canvas, lungs: Layer) -> None:
    behind: list[Points] = []
    in_front: list[Points] = []
    for number, reach in enumerate((0.36, 0.52, 0.63, 0.7, 0.75, 0.78, 0.8, 0.82, 0.83, 0.82)):
        y = -0.78 + 0.142 * number + canvas.rng.normal(0, 0.005)
        back = [(0.08, y), (reach * 0.5, y - 0.07), (reach, y + 0.07), (reach + 0.02, y + 0.22)]
        front = [back[-1], (reach * 0.85, y + 0.36), (reach * 0.45, y + 0.46)]
        behind += both_sides(curve(back, closed=False))
        in_front += both_sides(curve(front, closed=False))
    ribs = canvas.lines(*behind, width=0.052, blur=0.005)
    ribs -= 0.3 * canvas.lines(*behind, width=0.026, blur=0.007)
    ribs += 0.35 * canvas.lines(*in_front[:14], width=0.056, blur=0.012)
    canvas.image += ribs * (0.022 + 0.085 * canvas.blurred(lungs, 0.04))
    clavicle = curve([(0.1, -0.58), (0.35, -0.63), (0.6, -0.75), (0.86, -0.76)], closed=False)
    canvas.image += 0.12 * canvas.lines(*both_sides(clavicle), width=0.05, blur=0.006)
    canvas.image += 0.14 * canvas.area(*both_sides(oval(1, -0.6, 0.13, 0.14)), blur=0.012)
    scapula = curve([(0.62, -0.68), (0.92, -0.68), (0.82, -0.3), (0.68, 0), (0.6, -0.3)])
    canvas.image += 0.045 * canvas.area(*both_sides(scapula), blur=0.008)
    block = curve([(-1, -1), (0, -0.9), (1, -1), (0.85, 0), (1, 1), (0, 0.9), (-1, 1), (-0.85, 0)])
    vertebrae = [block * (0.09, 0.052) + (0, y) for y in np.arange(-1.1, 1.2, 0.118)]
    canvas.image += 0.05 * canvas.area(*vertebrae, blur=0.009)
    canvas.image += 0.08 * canvas.area(oval(0, 0, 0.11, 2), blur=0.03)
