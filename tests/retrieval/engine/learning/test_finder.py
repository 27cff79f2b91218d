import numpy as np
import pytest

from retrieval.engine import regions
from retrieval.engine.embedding import View
from retrieval.engine.label_table import LabelTable
from retrieval.engine.learning import finder
from retrieval.engine.learning.examples import Examples

WINDOW = (0.2, 0.0, 1.0, 0.5)


def planted(random):
    """Return noise with one channel raised in a block of patches, and the block's outline."""
    levels = random.integers(-20, 20, (8, 8, 6)).astype(np.int8)
    x, y = random.integers(0, 7, 2)
    levels[y : y + 2, x : x + 2, 3] += 60
    view = View(WINDOW, np.zeros(6, "f4"), levels, np.full(6, 0.1, "f4"))
    return view, [regions.box(0.2 + x / 10, y / 16, 0.2, 0.125)]


def test_it_finds_planted_lesions_in_new_images():
    random = np.random.default_rng(0)
    views, outlines = zip(*(planted(random) for _ in range(30)), strict=True)
    rows = np.arange(30)
    examples = Examples(LabelTable(type=0 * rows), rows, outlined=rows >= 0, normal=rows < 0)
    trained = finder.train(views, outlines, examples)
    for view, truth in (planted(random) for _ in range(10)):
        heat, peak = trained.heat(view)
        assert regions.contains(truth, *peak)
        assert not heat[72:].any()  # outside the view


def test_the_gradient_is_that_of_the_loss(monkeypatch):
    monkeypatch.setattr(finder, "_DROPOUT", 0)
    random = np.random.default_rng(0)
    network = finder.Network(*(part.astype(float) for part in finder._initial(5, random)))
    patches, targets = random.normal(size=(2, 4, 4, 5)), random.random((2, 4, 4, 4))
    targets[1] = 0  # a normal image

    def loss():
        scores = finder._forward(network, patches)[1]
        peak = np.log(np.exp(scores[0]).sum()) - np.average(scores[0], weights=targets[0])
        return (peak + (np.logaddexp(0, scores) - targets * scores).sum() / 32) / 2

    gradients = finder._gradients(network, patches, targets, random)
    for part, gradient in zip(network, gradients, strict=True):
        before = loss()
        part.flat[3] += 1e-6
        assert (loss() - before) / 1e-6 == pytest.approx(gradient.flat[3], abs=1e-4)


def test_it_learns_from_types_with_enough_outlines_and_from_their_normals():
    types = np.array([1] * 10 + [2] * 8)
    outlined = np.array([True] * 8 + [False, False] + [True] * 7 + [False])
    normal = np.isin(np.arange(18), [9, 17])
    examples = Examples(LabelTable(type=types), np.arange(18), outlined, normal)
    assert finder.sample(examples).tolist() == [*range(8), 9]
