"""Print the tables of docs/descriptors.md: `python -m benchmarks.quality.descriptors CASES`."""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

from retrieval.engine import descriptors, imaging, ranking
from retrieval.engine.descriptors import prepare, registry
from retrieval.engine.evaluation.collection import LABELS, Collection, Labelled
from retrieval.engine.evaluation.compare import Plan, compare
from retrieval.engine.evaluation.rankers import Source
from retrieval.engine.evaluation.report import Figure, Report
from retrieval.engine.types import Pixels

SLICES = 3
_COLUMNS = ("case", "patient", *LABELS)
#: The first three are listed as C1 to C3, and the last needs a model.
LEFT_OUT = ("texture", "histogram", "shape", "embedding")
#: Each claim is judged under its own paper's distance, and LMeQEP's paper uses d1.
FOR_CLAIMS = ("lbp:d1",)
NOISE_CURVES = ("msnrritxp", "lbp", "lbdp", "C1", "pseudo-zernike")


class Sample(Source):
    """A manifest's cases, each with up to `SLICES` evenly spread images, at the working size."""

    def __init__(self, folder: Path) -> None:
        cases = defaultdict(list)
        with (folder / "cases.csv").open(encoding="utf-8") as manifest:
            for row in csv.DictReader(manifest):
                cases[row["case"]].append(row)
        rows = [
            case[part[len(part) // 2]]
            for case in cases.values()
            for part in np.array_split(range(len(case)), min(SLICES, len(case)))
        ]
        self.pictures = [_small(folder / row["file"]) for row in rows]
        labels = [Labelled(*(row[field] for field in _COLUMNS)) for row in rows]
        super().__init__(Collection(labels))

    def picture(self, position: int) -> Pixels:
        return self.pictures[position]


def _small(path: Path) -> Pixels:
    frame = imaging.decode(path.read_bytes()).frames[0]
    return prepare.resized(imaging.render(frame), registry.WORKING_SIDE)


def measure(folder: Path) -> Report:
    others = [name for name in descriptors.names() if name not in LEFT_OUT]
    methods = [*ranking.CONFIGURATIONS, *sorted([*others, *FOR_CLAIMS])]
    return compare(Sample(folder), Plan(methods, degradations=["noise"]))


def _precisions(report: Report, method: str) -> list[Figure]:
    results = {(r["stage"], r["relevance"]): r for r in report["results"] if r["method"] == method}
    tasks = (
        results["alone", "type"]["macro"],
        results["combination-2", "diagnosis"]["types"]["cerebral"],
        results["combination-2", "pathology"]["types"]["breast ultrasound"],
    )
    return [task["measures"]["precision"] for task in tasks]


def _under_noise(report: Report, method: str) -> list[Figure]:
    return next(
        curve["precision"]
        for curve in report["robustness"]
        if (curve["method"], curve["stage"], curve["relevance"]) == (method, "alone", "type")
    )


def tables(report: Report) -> Iterator[str]:
    yield "| Method | Values | Type | Brain diagnosis | Breast pathology | Type, clean → noisy |"
    yield "|---|--:|---|---|---|---|"
    chances = [*_precisions(report, "C1"), _under_noise(report, "C1")[0]]
    yield "| *chance* | | " + " | ".join(f"{figure['chance']:.1f}" for figure in chances) + " |"
    for facts in report["methods"]:
        method = facts["method"]
        cells = [
            "{value:.1f} ({low:.0f}–{high:.0f})".format(**f) for f in _precisions(report, method)
        ]
        clean, *noisy = (figure["value"] for figure in _under_noise(report, method))
        cells.append(f"{clean:.1f} → {fmean(noisy):.1f}")
        yield f"| `{method}` | {facts['values']:,} | {' | '.join(cells)} |"
    levels = report["robustness"][0]["levels"]
    yield "\n| σ | " + " | ".join(map(str, levels)) + " |\n|---" + "|--:" * len(levels) + "|"
    for method in NOISE_CURVES:
        cells = [f"{figure['value']:.1f}" for figure in _under_noise(report, method)]
        yield f"| `{method}` | {' | '.join(cells)} |"
    yield "\n| Relevant | Strainers | OAP | Chance |\n|---|---|--:|--:|"
    for overall in sorted(report["oap"], key=lambda overall: overall["relevance"]):
        # Straining by type leaves nothing of another type.
        if overall["chance"] < 100 and not overall["type"]:
            yield "| {relevance} | {stage} | {value:.1f} | {chance:.1f} |".format(**overall)
    yield "\n{images} images, {cases} cases, {patients} patients".format(**report)


if __name__ == "__main__":
    print(*tables(measure(Path(sys.argv[1]))), sep="\n")
