"""A search's results as plain data, for `search --json` and the API."""

from typing import Any

from retrieval.index.probe import Probe
from retrieval.search import service
from retrieval.search.results import Hit, Results


def as_json(probe: Probe | None, results: Results, *, with_references: bool) -> dict[str, Any]:
    """Students are never shown a case's reference, so they get its id in its place."""
    reading = service.read(probe, user=None) if probe and results.method == "best" else None
    lesion = None
    if probe and reading and reading.peak:
        height, width = probe.picture.shape[:2]
        lesion = {"x": int(reading.peak[0] * width), "y": int(reading.peak[1] * height)}
    return {
        "method": results.method or None,
        "candidates": results.candidates,
        "results": [_hit(hit, with_references) for hit in results.hits],
        "differential": [
            {"diagnosis": each.label, "probability": round(each.probability, 4)}
            for each in results.opinion.differential
            if each.probability is not None
        ],
        "lesion": lesion,
        "nature": {each.label: round(each.probability or 0, 4) for each in results.opinion.nature},
        "caveats": results.opinion.caveats,
        "recognised_type": reading.type.name if reading and reading.type else None,
        "unfamiliar": bool(reading and reading.unfamiliar),
    }


def _hit(hit: Hit, with_reference: bool) -> dict[str, Any]:
    case = hit.case
    return {
        "case": case.reference if with_reference else str(case.token),
        "distance": None if hit.distance is None else round(hit.distance, 6),
        "type": case.type.name if case.type else None,
        "tumour": case.tumour_label,
        "pathology": case.pathology or None,
        "diagnosis": case.diagnosis.name if case.diagnosis else None,
        "id": str(case.token),
        "image": str(hit.image.token),
    }
