"""Print the figures of docs/learned-search.md: `python -m benchmarks.quality.learning CASES`."""

import csv
import hashlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import skimage.data

from retrieval.engine import imaging, ranking, regions
from retrieval.engine.descriptors.prepare import as_grey
from retrieval.engine.evaluation.collection import LABELS, Collection, Labelled
from retrieval.engine.evaluation.cross_validation import CrossValidated
from retrieval.engine.evaluation.rankers import Source
from retrieval.engine.label_table import TYPE, UNKNOWN, LabelTable
from retrieval.engine.learning.image_features import ImageFeatures
from retrieval.engine.learning.judging import Judgement
from retrieval.engine.learning.sampling import balanced, turns
from retrieval.engine.ranking import NO_FEEDBACK, Feedback
from retrieval.engine.types import Floats, Ints, Mask, Outlines, Pixels

DIAGNOSIS = "diagnosis"
TASKS = [("cerebral", DIAGNOSIS), ("breast ultrasound", "pathology")]
PHOTOGRAPHS = ("astronaut", "camera", "chelsea", "coffee", "coins", "moon", "page", "text")
COPIED = 100

Ranker = Callable[[Judgement, Ints, Feedback], Floats]
RANKERS: dict[str, Ranker] = {
    "looks": lambda judged, rows, feedback: judged.looks_like(
        "region_look" if judged.regional else "look", rows, feedback
    ),
    "best": lambda judged, rows, feedback: judged.distances(rows, feedback)[0],
}


def _turned(picture: Pixels) -> cv2.typing.MatLike:
    height, width = picture.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 5, 1)
    return cv2.warpAffine(picture, turn, (width, height))


ALTERATIONS: dict[str, Callable[[Pixels], object]] = {
    "mirrored": lambda picture: cv2.flip(picture, 1),
    "turned by 5°": _turned,
    "half the size": lambda p: cv2.resize(p, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "JPEG at quality 30": lambda p: cv2.imdecode(cv2.imencode(".jpg", p, [1, 30])[1], -1),
    "letterboxed": lambda p: cv2.copyMakeBorder(p, 40, 40, 160, 160, cv2.BORDER_CONSTANT),
}


class Manifest(Source):
    def __init__(self, folder: Path, rows: list[dict[str, str]] | None = None) -> None:
        with (folder / "cases.csv").open(encoding="utf-8") as manifest:
            self.folder, self.rows = folder, rows or list(csv.DictReader(manifest))
        labels = [Labelled(*itemgetter("case", "patient", *LABELS)(row)) for row in self.rows]
        super().__init__(Collection(labels))
        #: The brain and breast patients that took no part in any choice of method or setting.
        self.reserved = np.array([int(row["patient"].split("-")[1]) % 4 == 0 for row in self.rows])

    def picture(self, position: int, column: str = "file") -> Pixels:
        data = (self.folder / self.rows[position][column]).read_bytes()
        return imaging.render(imaging.decode_key(data)[0])

    def outlines(self, position: int) -> Outlines:
        row = self.rows[position]
        if row["mask"]:
            return regions.from_mask(as_grey(self.picture(position, "mask")) > 0)
        if not row["outline"]:
            return []
        parts = [part.replace(";", " ").split() for part in row["outline"].split("|")]
        polygons = [np.array(part, float).reshape(-1, 2).tolist() for part in parts]
        return regions.from_pixels(polygons, *self.picture(position).shape[1::-1])


class Trial:
    def __init__(self, source: Manifest, method: CrossValidated) -> None:
        self.source, self.method, self.labels = source, method, source.collection.labels
        self.types = source.collection.names[TYPE]
        self.cases = source.collection.cases

    def queries(self, type: str, label: str) -> Ints:
        of_type = self.labels[TYPE] == self.types.index(type)
        return np.flatnonzero(of_type & (self.labels[label] != UNKNOWN))

    def candidates(self, query: int, judged: Judgement, label: str) -> Ints:
        """Combination 2, unless the type itself is what must be found."""
        stage = "alone" if label == TYPE else "combination-2"
        return self.source.collection.strained(judged.gallery.rows, query, stage)

    def top(
        self,
        ranker: Ranker,
        judged: Judgement,
        rows: Ints,
        count: int = 10,
        marks: Feedback = NO_FEEDBACK,
    ) -> Ints:
        distances = ranker(judged, rows, marks)
        return np.asarray(rows[ranking.top_cases([distances], self.cases[rows], count).positions])

    def precisions(
        self, queries: Ints, label: str, ranker: Ranker, judge: Callable[[int], Judgement]
    ) -> Floats:
        found = []
        for query in queries.tolist():
            rows = self.candidates(query, judged := judge(query), label)
            hits = self.top(ranker, judged, rows)
            found.append(np.mean(self.labels[label][hits] == self.labels[label][query]))
        return np.array(found, np.float32)

    def macro(self, values: Floats, queries: Ints, label: str) -> str:
        classes = self.labels[label][queries]
        return f"{100 * np.mean([values[classes == each].mean() for each in set(classes)]):.1f}"

    def described(self, position: int, picture: Pixels, region: Outlines = ()) -> Judgement:
        features = ImageFeatures(
            picture, region, self.method.finders[int(self.method.folds[position])]
        )
        return replace(
            self.method.judgement(position), vector=features.stored, regional=bool(region)
        )

    def whole(self, position: int) -> Judgement:
        return replace(self.method.judgement(position), regional=False)

    def boxed(self, position: int) -> Judgement:
        left, top, right, bottom = regions.bounds(self.method.outlines[position])
        box = regions.box(left, top, right - left, bottom - top)
        return self.described(position, self.source.picture(position), [box])

    def retrieval(self) -> Iterator[str]:
        outlined, everything = self.method.judgement, np.arange(len(self.cases))
        for name, ranker in RANKERS.items():
            found = self.precisions(everything, TYPE, ranker, self.whole)
            yield f"{name}, by type with no strainer: {self.macro(found, everything, TYPE)}"
            for query, judge in [("whole", self.whole), ("box", self.boxed), ("outline", outlined)]:
                for type, label in TASKS if (name, query) != ("looks", "box") else ():
                    queries = self.queries(type, label)
                    found = self.precisions(queries, label, ranker, judge)
                    kept = self.source.reserved[queries]
                    yield (
                        f"{name}, {query}, {type}: {self.macro(found, queries, label)}; "
                        f"reserved patients {self.macro(found[kept], queries[kept], label)}"
                    )

    def steps(self) -> Iterator[str]:
        """What `best` scores without each step of `Judgement.distances`."""
        omissions: dict[str, Callable[..., Floats]] = {
            "with_marked_region": lambda look, *_: look,
            "with_found_lesion": lambda look, *_: look,
            "label_penalties": lambda _, present, __: np.zeros(len(present), np.float32),
            "with_lookalikes_promoted": lambda total, *_: total,
        }
        for step, stand_in in omissions.items():
            judge = self.method.judgement if step == "with_marked_region" else self.whole
            with mock.patch.object(Judgement, step, staticmethod(stand_in)):
                for type, label in [*TASKS, ("breast ultrasound", DIAGNOSIS)]:
                    queries = self.queries(type, label)
                    found = self.precisions(queries, label, RANKERS["best"], judge)
                    yield f"without {step}, {type} by {label}: {self.macro(found, queries, label)}"

    def copies(self) -> Iterator[str]:
        kept, patients = np.flatnonzero(self.source.reserved), self.source.collection.patients
        originals = kept[balanced(patients[kept], self.labels[TYPE][kept], COPIED)].tolist()
        rows = np.arange(len(self.cases))
        for name, alter in ALTERATIONS.items():
            first = third = 0
            for original in originals:
                judged = self.described(original, np.asarray(alter(self.source.picture(original))))
                # The archive now holds the original, though the heads never saw it.
                judged.gallery = replace(judged.gallery, rows=rows)
                own = self.cases[original]
                first += own in self.cases[self.top(RANKERS["looks"], judged, rows, 1)]
                third += own in self.cases[self.top(RANKERS["best"], judged, rows, 3)]
            yield f"{name}: first by looks {first}, in the top three by best {third} of {COPIED}"

    def feedback(self) -> Iterator[str]:
        """The first five hits are marked by their labels, and then left out of the scoring."""

        def round_of(query: int, label: str, method: str) -> list[float]:
            rows = self.candidates(query, judged := self.whole(query), label)
            right = self.labels[label] == self.labels[label][query]
            marked = self.top(RANKERS[method], judged, rows, 5)
            rest = rows[~np.isin(self.cases[rows], self.cases[marked])]
            rounds = NO_FEEDBACK, Feedback(marked[right[marked]], marked[~right[marked]])
            return [right[self.top(RANKERS[method], judged, rest, 10, m)].mean() for m in rounds]

        for type, label in TASKS:
            queries = self.queries(type, label)
            for method in RANKERS:
                rounds = np.array([round_of(query, label, method) for query in queries.tolist()])
                before, after = (self.macro(found, queries, label) for found in rounds.T)
                yield f"feedback, {method}, {type}: from {before} to {after}"

    def within(self, archived: Mask, labelled: Mask | None = None) -> Callable[[int], Judgement]:
        """Judge by heads fitted to a part of the archive. The finders stay as they were."""
        labels = LabelTable(self.labels)
        if labelled is not None:
            for label in ("pathology", DIAGNOSIS):
                labels[label] = np.where(labelled, labels[label], UNKNOWN)
        examples = replace(self.method.examples, labels=labels)
        fitted = {
            fold: self.method.fitted(fold, examples, archived) for fold in self.method.vectors
        }

        def judge(query: int) -> Judgement:
            gallery, knowledge = fitted[int(self.method.folds[query])]
            return replace(self.whole(query), gallery=gallery, knowledge=knowledge)

        return judge

    def odd_archives(self) -> Iterator[str]:
        patients = self.source.collection.patients
        firsts = np.unique(patients, return_index=True)[1]
        turn = turns(self.labels[DIAGNOSIS][firsts])[patients]
        for name, type, judge in [
            ("two patients a diagnosis", "cerebral", self.within(turn < 2)),
            ("eight patients a diagnosis", "cerebral", self.within(turn < 8)),
            ("a fifth labelled", "cerebral", self.within(turn >= 0, turn % 5 == 0)),
            ("mostly rare diagnoses", "breast ultrasound", self.whole),
        ]:
            queries = self.queries(type, DIAGNOSIS)
            shares: dict[str, list[float]] = {method: [] for method in RANKERS}
            for query in queries.tolist():
                rows = self.candidates(query, judged := judge(query), DIAGNOSIS)
                for method, ranker in RANKERS.items():
                    hits = self.labels[DIAGNOSIS][self.top(ranker, judged, rows, 3)]
                    shares[method].append(np.mean(hits == self.labels[DIAGNOSIS][query]))
            means = [f"{m} {100 * np.mean(found):.1f}" for m, found in shares.items()]
            yield f"{name}, {type}, P@3 by diagnosis: {', '.join(means)}"

    def strangers(self) -> Iterator[str]:
        cerebral, brain = self.types.index("cerebral"), self.queries("cerebral", DIAGNOSIS)
        for code in np.unique(self.labels[DIAGNOSIS][brain]):
            queries = np.flatnonzero(self.labels[DIAGNOSIS] == code)
            judge = self.within(self.labels[DIAGNOSIS] != code)
            made = [judge(query).prediction(cerebral, DIAGNOSIS) for query in queries.tolist()]
            tops = [each.probabilities.max() for each in made if each and each.weight == 1]
            yield (
                f"without {self.source.rows[queries[0]]['diagnosis']}: no differential for "
                f"{1 - len(tops) / len(queries):.0%}; median top probability {np.median(tops):.0%}"
            )
        for code, type in enumerate(self.types[1:], start=1):
            asking = np.flatnonzero(self.labels[TYPE] == code).tolist()
            judge = self.within(self.labels[TYPE] != code)
            absent, held = ([j(q).is_unfamiliar for q in asking] for j in (judge, self.whole))
            yield f"{type}, unfamiliar: {np.mean(absent):.0%} without it, {np.mean(held):.1%} with"
        photographs = [self.described(0, getattr(skimage.data, name)()) for name in PHOTOGRAPHS]
        count = sum(judged.is_unfamiliar for judged in photographs)
        yield f"photographs, unfamiliar: {count} of {len(photographs)}"

    def checks(self) -> Iterator[str]:
        self.method.regions = False
        yield from (str(check) for check in self.method.checks())
        self.method.regions = True


def other_folds(source: Manifest) -> Iterator[str]:
    """The breast collection is small enough for its figures to hang on how patients are dealt."""
    type, label = TASKS[1]
    rows = [row for row in source.rows if row["type"] == type]
    for seed in range(1, 7):
        rows.sort(key=lambda row: hashlib.md5(f"{seed}{row['patient']}".encode()).digest())
        part = Manifest(source.folder, rows)
        trial = Trial(part, CrossValidated(part, regions=True))
        queries = trial.queries(type, label)
        whole, outlined = (
            trial.macro(trial.precisions(queries, label, RANKERS["best"], judge), queries, label)
            for judge in (trial.whole, trial.method.judgement)
        )
        yield f"best, {type} alone, dealing {seed}: whole {whole}, outline {outlined}"


def main(folder: Path) -> None:
    source = Manifest(folder)
    trial = Trial(source, CrossValidated(source, regions=True))
    parts = [trial.retrieval, trial.steps, trial.checks, trial.copies, trial.feedback]
    for part in [*parts, trial.odd_archives, trial.strangers]:
        for line in part():
            print(line, flush=True)
    print(*other_folds(source), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
