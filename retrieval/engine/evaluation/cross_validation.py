"""`best` for the evaluation: the finder and the heads are fitted again without each fold."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrieval.engine import embedding, regions
from retrieval.engine.evaluation import report
from retrieval.engine.evaluation.collection import Block
from retrieval.engine.evaluation.progress import Progress, counted, ignore, part
from retrieval.engine.evaluation.rankers import Ranker, Source
from retrieval.engine.evaluation.scoring import Measure
from retrieval.engine.label_table import TYPE, UNKNOWN
from retrieval.engine.learning import finder, knowledge
from retrieval.engine.learning.examples import Examples
from retrieval.engine.learning.image_features import FOUND, ImageFeatures
from retrieval.engine.learning.judging import Gallery, Judgement
from retrieval.engine.learning.knowledge import Knowledge
from retrieval.engine.types import Floats, Ints, Mask, Pixels

Described: TypeAlias = dict[str, NDArray[Any]]

_MOST_CHECKED = 5_000
_CALIBRATION_BINS = 10
#: How much of the work is done once the finders are trained, and once the images are described.
_TRAINED, _DESCRIBED = 0.4, 0.9


class CrossValidated(Ranker):
    """With `regions`, a query that has an outline searches by it."""

    def __init__(
        self, source: Source, on_progress: Progress = ignore, *, regions: bool = False
    ) -> None:
        collection = source.collection
        self.source, self.regions, self.folds = source, regions, collection.folds
        self.outlines = [source.outlines(position) for position in range(len(self.folds))]
        outlined = np.array([bool(each) for each in self.outlines])
        normal = np.array([image.normal for image in collection.images])
        self.examples = Examples(collection.labels, collection.patients, outlined, normal)
        self.peaks: dict[int, tuple[float, float]] = {}
        #: By fold and name. What does not depend on a finder is one matrix that all folds share.
        self.vectors: dict[int, Described] = {fold: {} for fold in np.unique(self.folds).tolist()}
        self.finders, self.fits, self.galleries = {}, {}, {}
        with embedding.keeping_views():
            for fold, training in self._each_fold(part(on_progress, 0, _TRAINED)):
                self.finders[fold] = self._finder_without(fold, training)
            for position in counted(range(len(outlined)), part(on_progress, _TRAINED, _DESCRIBED)):
                self._describe_archived(position)
        for fold, fitting in self._each_fold(part(on_progress, _DESCRIBED, 1)):
            fitted = self.fitted(fold, self.examples, self.folds >= 0, fitting)
            self.galleries[fold], self.fits[fold] = fitted
        self.values = 2 * self.vectors[0]["look"].shape[1]

    def measure(self, block: Block) -> list[Floats]:
        return self._measure(self._archived, block)

    def describe(self, picture: Pixels) -> Described:
        return self._described(ImageFeatures(picture, (), self.finders[0]))

    def for_pictures(self, queries: Ints, pictures: Iterable[Pixels]) -> Measure:
        fresh = {}
        for position, picture in zip(queries.tolist(), pictures, strict=True):
            outlines = self.outlines[position] if self.regions else ()
            features = ImageFeatures(picture, outlines, self.finders[int(self.folds[position])])
            fresh[position] = self._described(features)
        return partial(self._measure, fresh.__getitem__)

    def judgement(self, position: int, described: Described | None = None) -> Judgement:
        """Judge an image by the fits that never saw its patient."""
        fold, vectors = int(self.folds[position]), described or self._archived(position)
        regional = self.regions and bool(self.outlines[position])
        return Judgement(self.fits[fold], self.galleries[fold], vectors.__getitem__, regional)

    def fitted(
        self, fold: int, examples: Examples, archived: Mask, on_progress: Progress = ignore
    ) -> tuple[Gallery, Knowledge]:
        """Fit the heads to the marked images that are outside a fold."""
        vectors, found = self.vectors[fold], self.finders[fold]
        rows, described = np.flatnonzero(archived & (self.folds != fold)), np.ones_like(archived)
        cases, kinds = self.source.collection.cases, examples.labels.kinds()
        gallery = Gallery(lambda name: (vectors[name], described), rows, cases, *kinds)
        rows = rows[knowledge.sample(examples.of(rows))]
        taught = examples.of(rows)
        taught.outlined[:] &= self.regions

        def vectors_of(name: str, some: Ints) -> NDArray[Any]:
            on_progress(0)  # a chance to stop between heads
            return vectors[name][rows[some]]

        return gallery, knowledge.learn(taught, found.types if found else rows[:0], vectors_of)

    def checks(self, on_progress: Progress = ignore) -> list[report.Check]:
        collection, checks = self.source.collection, []
        checked, types = collection.sample(_MOST_CHECKED), collection.names[TYPE]
        for code, name in enumerate(types):
            queries, type = checked[self.examples.types[checked] == code], name or "no type"
            checking = part(on_progress, code / len(types), (code + 1) / len(types))
            for label, start in [("pathology", 0.0), ("diagnosis", 0.5)]:
                labelled = queries[collection.labels[label][queries] != UNKNOWN]
                asking = counted(labelled.tolist(), part(checking, start, start + 0.5))
                checks += self._label_checks(asking, code, label, f"{label}, {type}")
            if peaked := [position for position in queries.tolist() if position in self.peaks]:
                hits = [regions.contains(self.outlines[p], *self.peaks[p]) for p in peaked]
                areas = [regions.to_mask(self.outlines[p], 128, 128).mean() for p in peaked]
                checks.append(_check(f"Heat map's peak in the outline: {type}", hits, areas))
        return checks

    def _label_checks(
        self, queries: Iterable[int], type: int, label: str, of: str
    ) -> list[report.Check]:
        truths, confidences, right = [], [], []
        for position in queries:
            truths.append(self.examples.labels[label][position])
            if prediction := self.judgement(position).prediction(type, label):
                confidences.append(prediction.probabilities.max())
                by_code = dict(zip(prediction.head.codes, prediction.probabilities, strict=False))
                right.append(by_code.get(truths[-1]) == confidences[-1])
        if not right:
            return []
        majority = truths == np.bincount(truths).argmax()
        error = calibration_error(np.array(confidences), np.array(right))
        return [
            _check(f"Top-1 accuracy, beside the majority class: {of}", right, majority),
            _check(f"Calibration error: {of}", [error] * len(right), None),
        ]

    def _each_fold(self, on_progress: Progress) -> list[tuple[int, Progress]]:
        count = len(self.vectors)
        return [
            (fold, part(on_progress, fold / count, (fold + 1) / count)) for fold in self.vectors
        ]

    def _finder_without(self, fold: int, on_progress: Progress) -> finder.Finder | None:
        rows = np.flatnonzero(self.folds != fold)
        rows = rows[finder.sample(self.examples.of(rows))]
        if not len(rows):
            return None
        positions, training = (
            counted(rows.tolist(), part(on_progress, 0, 0.5)),
            part(on_progress, 0.5, 1),
        )
        return finder.train(
            [embedding.view_of(self.source.picture(position)) for position in positions],
            [self.outlines[position] for position in rows],
            self.examples.of(rows),
            lambda done, total: training(done / total),
        )

    def _describe_archived(self, position: int) -> None:
        outlines = self.outlines[position]
        features = ImageFeatures(self.source.picture(position), outlines if self.regions else ())
        self._keep(position, self._described(features), self.vectors)
        for fold, found in self.finders.items():
            if found:
                pooled = features.by(found)
                self._keep(position, {name: pooled.stored(name) for name in FOUND}, [fold])
                is_held_out = fold == self.folds[position]
                if is_held_out and outlines and self.examples.types[position] in found.types:
                    self.peaks[position] = found.heat(features.view)[1]

    def _keep(self, position: int, described: Described, folds: Iterable[int]) -> None:
        stores = [self.vectors[fold] for fold in folds]
        for name, vector in described.items():
            if name not in stores[0]:
                matrix = np.zeros((len(self.folds), len(vector)), vector.dtype)
                for store in stores:
                    store[name] = matrix
            stores[0][name][position] = vector

    def _described(self, features: ImageFeatures) -> Described:
        names = ["look", "scene", *(FOUND if features.finder else ())]
        names += ["region_look"] if self.regions else []
        names += ["region"] if features.outlines else []
        return {name: features.stored(name) for name in names}

    def _archived(self, position: int) -> Described:
        vectors = self.vectors[int(self.folds[position])]
        return {name: matrix[position] for name, matrix in vectors.items()}

    def _measure(self, described: Callable[[int], Described], block: Block) -> list[Floats]:
        judgements = (self.judgement(each, described(each)) for each in block.queries.tolist())
        return [np.array([each.distances(block.candidates)[0] for each in judgements])]


def calibration_error(confidences: Floats, right: Mask) -> float:
    """Return the expected gap between the top probability and how often it is right."""
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


def _check(title: str, values: Any, chances: Any) -> report.Check:
    def percent(shares: Any) -> float:
        return round(100 * float(np.mean(shares)), 2)

    chance = None if chances is None else percent(chances)
    return {"title": title, "value": percent(values), "chance": chance, "queries": len(values)}
