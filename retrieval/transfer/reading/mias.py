"""Reads the Info.txt of mini-MIAS (Suckling et al., 1994), as published."""

import re
from dataclasses import dataclass

import numpy as np

from retrieval.engine.errors import Refusal
from retrieval.engine.regions import Polygons
from retrieval.transfer.reading.listing import ListedCase, Listing, Row
from retrieval.transfer.reading.text import as_text

_CREDIT = "mini-MIAS, Suckling et al. 1994"
_TISSUES = {"F": "Fatty", "G": "Fatty-glandular", "D": "Dense-glandular"}
#: Where an image shows several classes, the first of these among the most severe names it.
_CLASSES = {
    "SPIC": "spiculated mass",
    "CIRC": "circumscribed mass",
    "MISC": "ill-defined mass",
    "ARCH": "architectural distortion",
    "CALC": "calcification",
    "ASYM": "asymmetry",
    "NORM": "normal breast",
}
_SEVERITIES = {"M": "malignant", "B": "benign"}
_DATA_ROW = re.compile(r"mdb(\d{3})\w{0,2}\s+([A-Z])\s+([A-Z]{4})\b(.*)", re.IGNORECASE)
_CIRCLE = re.compile(r"(\d{1,5})\s+(\d{1,5})\s+(\d{1,5})(?!\S)")


@dataclass(frozen=True)
class _Finding:
    line: int
    tissue: str
    kind: str
    severity: str
    outlines: Polygons


def read_mias(name: str, data: bytes) -> Listing:
    listing = Listing(name)
    images: dict[int, list[_Finding]] = {}
    for line, text in enumerate(as_text(data).splitlines(), 1):
        if match := _DATA_ROW.match(text.strip().upper()):
            try:
                finding = _finding(line, match[2], match[3], match[4])
            except Refusal as refusal:
                listing.complain(line, str(refusal))
            else:
                images.setdefault(int(match[1]), []).append(finding)
    listing.cases = [_case(number, findings) for number, findings in images.items()]
    return listing


def _finding(line: int, tissue: str, kind: str, rest: str) -> _Finding:
    if tissue not in _TISSUES:
        raise Refusal("The tissue must be F, G or D.")
    if kind not in _CLASSES:
        raise Refusal(f"The class must be one of {', '.join(_CLASSES)}.")
    if kind == "NORM":
        return _Finding(line, tissue, kind, "", [])
    severity, *words = rest.split() or [""]
    if severity not in _SEVERITIES:
        raise Refusal("An abnormality needs its severity, B or M.")
    circle = _CIRCLE.match(" ".join(words))
    outlines = [_circle(*map(int, circle.groups()))] if circle and int(circle[3]) else []
    return _Finding(line, tissue, kind, severity, outlines)


def _circle(x: int, y: int, radius: int) -> list[list[float]]:
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    return [[x + radius * float(np.cos(a)), y + radius * float(np.sin(a))] for a in angles]


def _case(number: int, findings: list[_Finding]) -> ListedCase:
    worst = min(
        findings, key=lambda f: (["M", "B", ""].index(f.severity), [*_CLASSES].index(f.kind))
    )
    seen = dict.fromkeys(f"{_CLASSES[f.kind].capitalize()}." for f in findings if f.severity)
    values = {
        "case": f"mias-{number:03}",
        "patient": f"mias-patient-{(number + 1) // 2}",
        "type": "mammogram",
        "modality": "MG",
        "tumour": bool(worst.severity),
        "diagnosis": _CLASSES[worst.kind],
        "findings": " ".join([f"{_TISSUES[worst.tissue]} tissue.", *seen]),
        "credit": _CREDIT,
    }
    if worst.severity:
        values["pathology"] = _SEVERITIES[worst.severity]
    image = {
        "file": f"mdb{number:03}.pgm",
        "outline": [outline for finding in findings for outline in finding.outlines],
        "from_bottom": True,
    }
    return ListedCase(values, {f"mdb{number:03}.pgm": Row(findings[0].line, image)})
