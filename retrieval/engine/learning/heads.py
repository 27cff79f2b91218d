"""A head predicts one label: ridge regression on its classes, calibrated on unseen patients."""

from dataclasses import dataclass

import numpy as np

from retrieval.engine.learning import sampling
from retrieval.engine.learning.sampling import FOLDS
from retrieval.engine.types import Floats, Ints

#: In place of a fold: the model that was fitted to all of them.
ALL_FOLDS = FOLDS
LEAST_PATIENTS = 3  # for a class to be learned
_MOST_CLASSES = 100
_RIDGE = 1e-3
_INVERSE_TEMPERATURES = (0.1, 60)
#: Percentages are shown when a head gets this share of the way from chance to no errors.
_LEAST_SKILL = 0.25
_SAMPLING_SLACK = 0.02


@dataclass(frozen=True)
class Head:
    #: The values that have a class of their own, in rising order.
    codes: Ints
    #: Each class's patients. There may be one more class, the last, which pools the rarer values.
    counts: Ints
    #: The examples' mean, which also stands in for a value that is not known.
    mean: Floats
    #: (folds + 1, length + 1, classes). Model k never saw fold k; the last row is the bias.
    models: Floats
    #: Balanced accuracy on unseen patients.
    accuracy: float
    #: How often, class for class, the patients who look most alike have the same value.
    accuracy_of_looks: float = 0

    @property
    def helps_ranking(self) -> bool:
        return self.beats_chance and self.accuracy >= self.accuracy_of_looks - _SAMPLING_SLACK

    @property
    def beats_chance(self) -> bool:
        """By two standard errors."""
        chance = 1 / len(self.counts)
        error = np.sqrt(np.sum(chance * (1 - chance) / self.counts)) * chance
        return bool(self.accuracy > chance + 2 * error)

    @property
    def is_sure(self) -> bool:
        chance = 1 / len(self.counts)
        return self.beats_chance and self.accuracy >= chance + _LEAST_SKILL * (1 - chance)

    def likelihoods(self, vector: Floats, fold: int = ALL_FOLDS) -> Floats:
        """Return each class's probability, were all classes equally common."""
        model = self.models[fold]
        return _softmax(np.nan_to_num(vector - self.mean) @ model[:-1] + model[-1])

    def probabilities(self, likelihoods: Floats) -> Floats:
        """Allow for how common each class is in the archive."""
        weighted = likelihoods * self.counts
        return np.asarray(weighted / weighted.sum(axis=-1, keepdims=True), np.float32)

    @property
    def no_class(self) -> int:
        """The number after the last class's."""
        return len(self.counts)

    def classes(self, codes: Ints) -> Ints:
        """Return each value's class. A rare one gets the pooled class, or else `no_class`."""
        return _classes(self.codes, codes)


def fit(vectors: Floats, emphasis: Floats, codes: Ints, patients: Ints, folds: Ints) -> Head | None:
    """Return a head, or None if fewer than two classes have enough patients."""
    from scipy.linalg import solve

    if not len(learned := _common_values(codes, patients)):
        return None
    classes = _classes(learned, codes)
    _, counts = sampling.patients_in(patients, classes)
    counts = counts[counts >= LEAST_PATIENTS]  # even pooled, the rare values may have too few
    if len(counts) < 2:
        return None
    kept = classes < len(counts)
    vectors, classes, patients, folds = vectors[kept], classes[kept], patients[kept], folds[kept]
    truth = np.eye(len(counts), dtype=np.float32)[classes]
    weights = sampling.weights(patients, classes)

    known = weights[:, None] * ~np.isnan(vectors)
    mean = (known * np.nan_to_num(vectors)).sum(axis=0) / (known.sum(axis=0) + 1e-12)
    centred = np.nan_to_num(vectors - mean)
    spread = np.sqrt(weights @ centred**2)
    scale = np.where(spread > 1e-5, emphasis / np.linalg.norm(emphasis) / (spread + 1e-12), 0)
    inputs = np.c_[centred * scale, np.ones(len(classes), np.float32)]
    kernel = inputs @ inputs.T

    models, held_out = [], np.zeros_like(truth)
    for fold in range(FOLDS + 1):
        seen = folds != fold
        if not seen.any():
            return None
        damping = np.diag(_RIDGE / sampling.weights(patients[seen], classes[seen]))
        duals = solve(kernel[np.ix_(seen, seen)] + damping, truth[seen], assume_a="pos")
        models.append(inputs[seen].T @ duals)
        held_out[~seen] = inputs[~seen] @ models[-1]
    inverse_temperature, biases = _calibration(held_out, truth, weights, counts)
    folded_in = (inverse_temperature * np.r_[scale, 1][:, None] * np.array(models)).astype(
        np.float32
    )
    folded_in[:, -1] += biases
    accuracy = float(weights @ (held_out.argmax(axis=1) == classes))
    return Head(learned, counts, mean.astype(np.float32), folded_in, accuracy)


def _common_values(codes: Ints, patients: Ints) -> Ints:
    values, counts = sampling.patients_in(patients, codes)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
    return np.sort(values[commonest[counts[commonest] >= LEAST_PATIENTS]])


def _classes(learned: Ints, codes: Ints) -> Ints:
    places = np.searchsorted(learned, codes).clip(max=len(learned) - 1)
    return np.where(learned[places] == codes, places, len(learned))


def _calibration(
    scores: Floats, truth: Floats, weights: Floats, counts: Ints
) -> tuple[float, Floats]:
    """Return the inverse temperature and the biases that best fit the held-out scores.

    The biases undo ridge regression's leaning to the classes with more images. The targets are
    softened as in Platt (1999): a few patients without an error are no proof.
    """
    from scipy.optimize import minimize

    smoothing = 1 / (truth @ counts + 2)[:, None] / 2
    targets = truth * (1 - smoothing) + smoothing / len(counts)

    def loss_and_gradient(values: Floats) -> tuple[float, Floats]:
        probabilities = _softmax(scores * values[0] + values[1:])
        errors = weights[:, None] * (probabilities - targets)
        loss = -weights @ (targets * np.log(probabilities + 1e-12)).sum(axis=1)
        return float(loss), np.r_[np.sum(errors * scores), errors.sum(axis=0)]

    start, bounds = np.r_[5.0, 0 * counts], [_INVERSE_TEMPERATURES, *[(None, None)] * len(counts)]
    best = minimize(loss_and_gradient, start, jac=True, bounds=bounds).x
    return float(best[0]), best[1:].astype(np.float32)


def _softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True), np.float32)
