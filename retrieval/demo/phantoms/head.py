"""An axial T1-weighted MR image of the head, after contrast."""

import numpy as np

from retrieval.demo.phantoms.canvas import Canvas, Layer, Points, both_sides, curve, oval
from retrieval.demo.phantoms.conditions import Lesion

_HALF_SCALP = [(0.2, -0.93), (0.52, -0.76), (0.69, -0.36), (0.78, 0.15), (0.68, 0.62), (0.3, 0.94)]
FRONTAL_HORN = [(0.012, -0.02), (0.008, -0.2), (0.08, -0.31), (0.19, -0.35), (0.08, -0.16)]
ATRIUM = [(0.07, 0.17), (0.19, 0.2), (0.25, 0.33), (0.21, 0.48), (0.17, 0.3)]
_FLUID, _GREY_MATTER, _WHITE_MATTER = 0.11, 0.35, 0.47


def draw(canvas: Canvas, lesion: Lesion) -> list[Points]:
    scalp = scalp_of(canvas)
    for scale, brightness in ((1, 0.4), (0.985, 0.8), (0.952, 0.08), (0.925, 0.33), (0.9, 0.07)):
        canvas.paint(canvas.area(scalp * scale), brightness * (1 + 0.13 * canvas.noise(12, 60)))
    surface = scalp * 0.865
    brain = canvas.area(surface)
    _brain(canvas, surface, brain)
    edges = [] if lesion == "normal" else [_tumour(canvas, surface, brain, lesion)]
    canvas.image *= 1 + 0.04 * canvas.noise(3)
    return edges


def scalp_of(canvas: Canvas) -> Points:
    half = np.array(_HALF_SCALP)
    return canvas.organ(np.vstack([half, half[::-1] * (-1, 1)]), 0.008)


def fissures_of(surface: Points) -> list[Points]:
    front, back = surface[:, 1].min(), surface[:, 1].max()
    return [np.array([(0, front), (0, -0.42)]), np.array([(0, 0.36), (0, back)])]


def sulci_of(canvas: Canvas, surface: Points) -> list[Points]:
    rng = canvas.rng
    sulci = [
        canvas.wander(start, np.arctan2(-start[1], -start[0]), rng.uniform(0.08, 0.24), 0.45)
        for start in surface[::3]
    ]
    sulci += [canvas.wander(s[20], rng.uniform(0, 7), 0.07, 0.4) for s in sulci[::2]]
    sulci += [
        canvas.wander((0, y), heading, 0.1, 0.4)
        for y in (-0.64, -0.5, 0.46, 0.6)
        for heading in (0, np.pi)
    ]
    sulci += both_sides(curve([(0.6, -0.16), (0.42, -0.16), (0.45, 0), (0.42, 0.12)], closed=False))
    return sulci


def _brain(canvas: Canvas, surface: Points, brain: Layer) -> None:
    rng = canvas.rng
    front, back = surface[:, 1].min(), surface[:, 1].max()
    fissures = fissures_of(surface)
    sulci = sulci_of(canvas, surface)
    canvas.paint(brain, _WHITE_MATTER + 0.012 * canvas.noise(10, 50))
    cortex = canvas.lines(*sulci, *fissures, surface, width=0.06, blur=0.009)
    canvas.paint(brain * cortex, _GREY_MATTER)
    for nucleus in (oval(0.11, 0.09, 0.09, 0.13), oval(0.27, -0.08, 0.06, 0.15, -0.2)):
        canvas.paint(canvas.area(*both_sides(nucleus), blur=0.014), 0.4)
    canvas.paint(canvas.area(*both_sides(oval(0.14, -0.2, 0.05, 0.08, 0.4)), blur=0.01), 0.37)
    depth = (0.7 + 0.25 * canvas.noise(20)).clip(0, 1)
    canvas.paint(brain * depth * canvas.lines(*sulci, width=0.009, blur=0.004), _FLUID)
    canvas.paint(canvas.lines(*fissures, width=0.018, blur=0.004), _FLUID)
    canvas.paint(canvas.lines(*fissures, width=0.003), 0.55)
    size = rng.uniform(0.85, 1.1)
    ventricles = [*both_sides(canvas.organ(FRONTAL_HORN)), *both_sides(canvas.organ(ATRIUM))]
    ventricles.append(oval(0, 0.07, 0.012, 0.09))
    canvas.paint(canvas.area(*(v * size for v in ventricles), blur=0.005), _FLUID)
    plexus = both_sides(oval(0.18, 0.26, 0.012, 0.045, -0.6) * size)
    sinuses = oval(0, back - 0.01, 0.035, 0.028), oval(0, front, 0.016, 0.016)
    canvas.paint(canvas.area(*plexus, *sinuses, blur=0.006), 0.72)


def _tumour(canvas: Canvas, surface: Points, brain: Layer, lesion: Lesion) -> Points:
    rng = canvas.rng
    base = rng.choice(surface[np.abs(surface[:, 0]) > 0.3])
    radius = rng.uniform(0.12, 0.18)
    spiculated = lesion == "spiculated"
    x, y = base * (0.58 if spiculated else 1 - 0.8 * radius / np.hypot(*base))
    edge = canvas.mass(x, y, radius, spiculated=spiculated, spike=0.27)
    oedema = canvas.area(canvas.mass(x, y, radius * 1.6, spiculated=False), blur=0.03)
    canvas.paint(brain * oedema * (0.9 if spiculated else 0.4), 0.27)
    if spiculated:
        canvas.paint(brain * canvas.area(edge, blur=0.007), 0.76 + 0.09 * canvas.noise(30, 70))
        core = canvas.area(canvas.mass(x, y, radius * 0.58, spiculated=False), blur=0.012)
        canvas.paint(core, 0.22 + 0.05 * canvas.noise(40))
    else:
        dural_tail = canvas.lines(surface, width=0.018) * canvas.blurred(oedema, 0.05)
        canvas.paint(dural_tail, 0.95)
        inside_skull = canvas.area(surface * 1.03)
        canvas.paint(inside_skull * canvas.area(edge, blur=0.004), 0.8 + 0.025 * canvas.noise(60))
    return edge
