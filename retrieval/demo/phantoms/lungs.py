"""Chest radiographs of a pneumothorax and of a pneumonia."""

import numpy as np

from retrieval.demo.phantoms import chest
from retrieval.demo.phantoms.canvas import Canvas, Points
from retrieval.demo.phantoms.conditions import Condition
from retrieval.demo.phantoms.study import DrawnSeries, Patient, Slice, Study
from retrieval.engine.annotations import Annotation, Window

PNEUMOTHORAX = Condition(
    "pneumothorax",
    (
        "Sudden chest pain on one side.",
        "Breathless since this morning.",
        "Breathless after a fall.",
    ),
    "A thin pleural line runs parallel to the chest wall, with absent lung markings beyond it. "
    "No mediastinal shift.",
    "Look for **a line**, not an edge: a skin fold has only an edge, and vessels run beyond it.\n\n"
    "Then look at the mediastinum. If it is pushed away, think of *tension*, and tell the "
    "clinician at once.",
    (18, 45),
    present={"pleura": "Pleural line", "markings": "Absent lung markings"},
    absent=("Mediastinal shift",),
    differential=("tension pneumothorax",),
    tags=("emergency", "pleura"),
    difficulty="moderate",
)
PNEUMONIA = Condition(
    "pneumonia",
    (
        "Fever and a cough for four days.",
        "Cough for two weeks.",
        "Chest pain on one side, and fever.",
    ),
    "An area of consolidation with an ill-defined margin holds an air bronchogram. No pleural "
    "effusion.",
    "Pus fills the air spaces but not the bronchi, which show as [dark branches]"
    "(#finding-bronchogram). The lung keeps its volume, which it loses in collapse.\n\n"
    "In an older smoker, repeat the radiograph after treatment: a cancer can hide behind it.",
    (30, 85),
    present={"consolidation": "Consolidation", "bronchogram": "Air bronchogram"},
    absent=("Pleural effusion",),
    differential=("lobar collapse", "lung adenocarcinoma"),
    tags=("infection",),
    difficulty="easy",
)


def pneumothorax(seed: int, size: int) -> Study:
    canvas = Canvas(size, np.random.default_rng([seed, 101]), sway=chest.SWAY)
    side = int(canvas.rng.choice([-1, 1]))
    shapes, lungs = chest.body_and_lungs(canvas)
    cavity = shapes[side > 0]
    hinge = np.array([side * 0.08, 0.5])
    lung = hinge + (cavity - hinge) * canvas.rng.uniform((0.62, 0.76), (0.76, 0.86))
    air = canvas.area(cavity, blur=0.012) * (1 - canvas.area(lung, blur=0.004))
    air *= canvas.area(_strip(side * 0.17, side * 1.5), blur=0.02)
    chest.vessels(canvas, lungs * (1 - air))
    canvas.paint(0.8 * air * canvas.blurred(lungs, 0.03), 0.05)
    canvas.image += 0.12 * lungs * canvas.lines(lung[4:44], width=0.007, blur=0.003)
    chest.heart_and_bones(canvas, lungs)
    tip, beyond = lung[18], (lung[27] + cavity[27]) / 2
    line = canvas.annotation(
        "arrow", [np.add(tip, (side * 0.26, -0.2)), tip], "pleura", "Pleural line"
    )
    line["window"] = Window(level=65, width=130)
    crescent = np.vstack([cavity[4:35], np.add(lung[34:3:-1], (side * 0.03, -0.02))])
    annotations = [
        canvas.annotation("outline", crescent, "markings"),
        line,
        canvas.annotation("label", [beyond], "markings", "Air"),
    ]
    return _study(PNEUMOTHORAX, canvas, annotations)


def pneumonia(seed: int, size: int) -> Study:
    rng = np.random.default_rng([seed, 102])
    canvas = Canvas(size, rng, sway=chest.SWAY)
    _, lungs = chest.body_and_lungs(canvas)
    chest.vessels(canvas, lungs)
    side = int(rng.choice([-1, 1]))
    x, y = side * rng.uniform(0.46, 0.5), rng.uniform(-0.05, 0.22 if side < 0 else 0.05)
    edge = canvas.mass(x, y, rng.uniform(0.19, 0.23), spiculated=False)
    root, heading = np.array([x - side * 0.2, y - 0.08]), np.pi / 2 - side * 1.2
    trunk = canvas.wander(root, heading, 0.17, 0.08)
    branches = canvas.vessels(trunk[-1], heading + np.array([-0.5, 0.5]), 0.1, 0.014, forks=1)
    bronchi = np.maximum(branches, canvas.lines(trunk, width=0.018, blur=0.004))
    patchy = (0.85 + 0.14 * canvas.noise(18, 45)).clip(0, 1) * (1 - 0.7 * bronchi)
    canvas.paint(lungs * canvas.area(edge, blur=0.045) * patchy, 0.56)
    chest.heart_and_bones(canvas, lungs)
    arrow = [trunk[-1] + (side * 0.1, -0.42), trunk[-1] + (0, -0.015)]
    annotations = [
        canvas.annotation("outline", edge, "consolidation"),
        canvas.annotation("arrow", arrow, "bronchogram", "Air bronchogram"),
    ]
    return _study(PNEUMONIA, canvas, annotations)


def _strip(left: float, right: float) -> Points:
    return np.array([(left, -1.5), (right, -1.5), (right, 1.5), (left, 1.5)])


def _study(condition: Condition, canvas: Canvas, annotations: list[Annotation]) -> Study:
    frame = canvas.frame(chest.GRAIN, chest.FIELD_OF_VIEW_MM, chest.PLACEMENT)
    series = [DrawnSeries([Slice(frame, annotations)])]
    return Study(condition, "thoracic", "DX", Patient.by_lot(condition, canvas.rng), series)
