import numpy as np

from retrieval.demo.phantoms import draw
from retrieval.engine.evaluation.collection import Collection, Labelled
from retrieval.engine.evaluation.cross_validation import CrossValidated
from retrieval.engine.evaluation.rankers import Source
from retrieval.engine.learning import finder


class Phantoms(Source):
    def __init__(self):
        self.drawn = [
            draw("head", kind, s, 96) for s in range(8) for kind in ("smooth", "spiculated")
        ]
        labels = [
            Labelled(number, number, each.type, "yes", each.pathology)
            for number, each in enumerate(self.drawn)
        ]
        super().__init__(Collection(labels))

    def picture(self, position):
        return self.drawn[position].pixels

    def outlines(self, position):
        return self.drawn[position].outlines


def test_nothing_is_learned_from_the_fold_that_asks(tiny_model, monkeypatch):
    taught, train = [], finder.train
    monkeypatch.setattr(
        finder, "train", lambda *given: taught.append(given[2].patients) or train(*given)
    )
    source = Phantoms()
    method = CrossValidated(source, regions=True)
    for fold, patients in enumerate(taught):
        others = set(np.flatnonzero(source.collection.folds != fold))
        assert set(patients) == set(method.fits[fold].folds) == others
    assert len(taught) == 5

    block = next(source.collection.blocks(np.arange(16), ["alone"]))
    afresh = method.for_pictures(block.queries, map(source.picture, block.queries))
    np.testing.assert_array_equal(afresh(block), method.measure(block))
    titles = [check["title"].split(":")[0].split(",")[0] for check in method.checks()]
    assert titles == ["Top-1 accuracy", "Calibration error", "Heat map's peak in the outline"]
