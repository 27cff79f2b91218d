"""The lesion finder: a small network that scores each quarter of each patch.

A hidden layer reads one patch's tokens, and the output reads 3 × 3 patches of that layer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.engine import regions
from retrieval.engine.embedding import Spool, View
from retrieval.engine.learning import sampling
from retrieval.engine.learning.examples import Examples
from retrieval.engine.types import Floats, Ints, Outlines, Polygon

LEAST_PATIENTS = 8  # with outlines, for a type to be learned
MOST_EXAMPLES = 1500

_HIDDEN = 32
_BATCH, _EPOCHS, _LEAST_STEPS, _WARM_UP_STEPS, _REPORT_EVERY = 8, 8, 200, 20, 25
_LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 3e-3, 1.0, 0.1
_BETA_1, _BETA_2 = 0.9, 0.99
_SMOOTHING = 1.2  # cells
_EDGE, _EDGE_SMOOTHING = 0.4, 0.8  # a lesion ends at this share of its peak
_HEAT_SIDE = 128


class Network(NamedTuple):
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats


@dataclass(frozen=True)
class Finder:
    network: Network
    #: The image types that it was shown.
    types: Ints

    def probabilities(self, view: View) -> Floats:
        """Return (2 × grid, 2 × grid): how likely each cell of the view is to be lesion."""
        _, scores = _forward(self.network, view.patches[None])
        grid = len(view.levels)
        quarters = _sigmoid(scores).reshape(grid, grid, 2, 2)
        return quarters.swapaxes(1, 2).reshape(2 * grid, 2 * grid)

    def heat(self, view: View) -> tuple[Floats, tuple[float, float]]:
        """Return a square map of the whole image, from 0 to 1, and its peak as fractions (x, y)."""
        probabilities = cv2.GaussianBlur(self.probabilities(view), (0, 0), _SMOOTHING)
        left, top, right, bottom = view.window
        across, down = np.array([right - left, bottom - top]) * _HEAT_SIDE / len(probabilities)
        shift = np.array([left, top]) * _HEAT_SIDE + (np.array([across, down]) - 1) / 2
        placing = np.c_[np.diag([across, down]), shift]
        heat = cv2.warpAffine(probabilities, placing, (_HEAT_SIDE,) * 2, flags=cv2.INTER_CUBIC)
        y, x = (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5) / _HEAT_SIDE
        return np.asarray(heat.clip(0, 1), np.float32), (float(x), float(y))


def extent(view: View, probabilities: Floats) -> Polygon:
    """Return the box around the likeliest lesion, in fractions of the image."""
    smooth = cv2.GaussianBlur(probabilities, (0, 0), _EDGE_SMOOTHING)
    _, parts = cv2.connectedComponents((smooth >= _EDGE * smooth.max()).astype(np.uint8))
    cells = cv2.boundingRect((parts == parts.flat[smooth.argmax()]).astype(np.uint8))
    left, top, right, bottom = view.window
    x, y, width, height = np.multiply(cells, [right - left, bottom - top] * 2) / len(probabilities)
    return regions.box(left + x, top + y, width, height)


def sample(examples: Examples) -> Ints:
    """Return the rows to learn from: outlined and normal ones, of types with enough outlines.

    Any other image may well show a lesion that nobody has drawn round, so it teaches nothing.
    """
    outlined = examples.of(examples.outlined)
    types, counts = sampling.patients_in(outlined.patients, outlined.types)
    is_learned = np.isin(examples.types, types[counts >= LEAST_PATIENTS])
    rows = np.flatnonzero(is_learned & (examples.outlined | examples.normal))
    classes = 2 * examples.types[rows] + examples.outlined[rows]
    return rows[sampling.balanced(examples.patients[rows], classes, MOST_EXAMPLES)]


def train(
    views: Sequence[View] | Spool,
    outlines: Sequence[Outlines],
    examples: Examples,
    report: Callable[[int, int], object] = lambda done, total: None,
) -> Finder:
    """Learn both how much of each cell is lesion and which cell is likeliest.

    The optimiser is AdamW (Loshchilov and Hutter, 2019).
    """
    random = np.random.default_rng(0)
    targets = np.array([_target(views[at], each) for at, each in enumerate(outlines)])
    shares = sampling.weights(examples.patients, np.zeros_like(examples.types)).astype(np.float64)
    batches = max(_EPOCHS * len(views) // _BATCH, _LEAST_STEPS)
    drawn = random.choice(len(views), (batches, _BATCH), p=shares / shares.sum())
    seen = np.array([views[each].patches for each in drawn[:5].ravel().tolist()])
    mean, spread = seen.mean(axis=(0, 1, 2)), seen.std(axis=(0, 1, 2))[:, None] + 1e-6

    def on_raw_tokens(network: Network) -> Network:
        """The weights are those of standardised tokens; adapting them is the cheaper way round."""
        hidden = network.hidden / spread
        return network._replace(hidden=hidden, hidden_bias=network.hidden_bias - mean @ hidden)

    network = _initial(len(mean), random)
    first_moments, second_moments = ([np.zeros_like(part) for part in network] for _ in range(2))
    for step, batch in enumerate(drawn, start=1):
        if step % _REPORT_EVERY == 0:
            report(step, batches)
        patches = np.array([views[each].patches for each in batch])
        gradients = _gradients(on_raw_tokens(network), patches, targets[batch], random)
        gradients = gradients._replace(
            hidden=(gradients.hidden - np.outer(mean, gradients.hidden_bias)) / spread
        )
        rate = _LEARNING_RATE * min(step / _WARM_UP_STEPS, 1) * (1 - step / (batches + 1))
        for part, gradient, first_moment, second_moment in zip(
            network, gradients, first_moments, second_moments, strict=True
        ):
            first_moment += (1 - _BETA_1) * (gradient - first_moment)
            second_moment += (1 - _BETA_2) * (gradient**2 - second_moment)
            scale = np.sqrt(second_moment / (1 - _BETA_2**step)) + 1e-8
            part -= rate * (first_moment / (1 - _BETA_1**step) / scale + _WEIGHT_DECAY * part)
    return Finder(on_raw_tokens(network), np.unique(examples.types))


def _target(view: View, outlines: Outlines) -> Floats:
    grid = len(view.levels)
    quarters = view.covered(outlines, 2 * grid).reshape(grid, 2, grid, 2)
    return quarters.swapaxes(1, 2).reshape(grid, grid, 4)


def _initial(width: int, random: np.random.Generator) -> Network:
    def matrix(inputs: int, outputs: int) -> Floats:
        return random.normal(0, 0.5 / inputs**0.5, (inputs, outputs)).astype(np.float32)

    rare = np.full(4, -3, np.float32)
    return Network(matrix(width, _HIDDEN), np.zeros(_HIDDEN, "f4"), matrix(9 * _HIDDEN, 4), rare)


def _forward(
    network: Network, patches: Floats, kept: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return the hidden layer and the scores, for (images, grid, grid, width) patches."""
    hidden = np.maximum(_times(patches, network.hidden) + network.hidden_bias, 0)
    if kept is not None:
        hidden *= kept
    return hidden, _times(_neighbours(hidden), network.output) + network.output_bias


def _gradients(
    network: Network, patches: Floats, targets: Floats, random: np.random.Generator
) -> Network:
    kept = (random.random((*patches.shape[:3], _HIDDEN)) > _DROPOUT).astype(np.float32)
    kept /= 1 - _DROPOUT
    hidden, scores = _forward(network, patches, kept)
    cells = (1, 2, 3)
    odds = np.exp(scores - scores.max(axis=cells, keepdims=True))
    areas = targets.sum(axis=cells, keepdims=True)
    of_peak = (areas > 0) * (odds / odds.sum(axis=cells, keepdims=True) - targets / (areas + 1e-9))
    errors = (of_peak + (_sigmoid(scores) - targets) / 32) / len(patches)
    # Back through a convolution is a convolution with the kernel turned half round.
    turned = network.output.reshape(9, _HIDDEN, 4)[::-1].swapaxes(1, 2).reshape(-1, _HIDDEN)
    hidden_errors = _times(_neighbours(errors), turned) * (hidden > 0) * kept

    def of_layer(inputs: Floats, errors: Floats) -> tuple[Floats, Floats]:
        flat = errors.reshape(-1, errors.shape[-1])
        return (flat.T @ inputs.reshape(len(flat), -1)).T, flat.sum(axis=0)

    return Network(*of_layer(patches, hidden_errors), *of_layer(_neighbours(hidden), errors))


def _times(values: Floats, matrix: Floats) -> Floats:
    return (values.reshape(-1, len(matrix)) @ matrix).reshape(*values.shape[:-1], -1)


def _neighbours(values: Floats) -> Floats:
    grid = values.shape[1]
    padded = np.pad(values, ((0, 0), (1, 1), (1, 1), (0, 0)))
    shifted = [padded[:, y : y + grid, x : x + grid] for y in range(3) for x in range(3)]
    return np.concatenate(shifted, axis=-1)


def _sigmoid(scores: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(scores / 2), np.float32)
