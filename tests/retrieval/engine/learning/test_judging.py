"""Learning and ranking on archives of made-up vectors, in which each diagnosis is a cloud."""

import numpy as np
import pytest

from retrieval.engine.evaluation.cross_validation import calibration_error
from retrieval.engine.label_table import UNKNOWN, LabelTable
from retrieval.engine.learning import knowledge, looks
from retrieval.engine.learning.examples import Examples
from retrieval.engine.learning.judging import Gallery, Judgement
from retrieval.engine.ranking import Feedback

WIDTH = 48


class Clouds:
    """One image for each patient. Only a sixth of a vector depends on the diagnosis."""

    def __init__(self, diagnoses, signal=1.0, labelled=True):
        self.random = np.random.default_rng(0)
        self.centres = self.random.normal(0, signal, (1000, WIDTH)) * (np.arange(WIDTH) < 8)
        self.diagnoses = np.array(diagnoses)
        self.rows = rows = np.arange(len(diagnoses))
        self.scenes = np.array([self.scene(each) for each in diagnoses])
        self.looks = np.array([look_of(scene) for scene in self.scenes])
        codes = np.where(labelled, self.diagnoses + 1, UNKNOWN)
        labels = LabelTable(type=np.ones_like(rows), diagnosis=codes)
        examples = Examples(labels, rows, outlined=rows < 0, normal=rows < 0)
        vectors = {"scene": self.scenes, "look": self.looks}
        learned = knowledge.learn(examples, [], lambda name, at: vectors[name][at])
        self.knowledge = knowledge.Knowledge.from_bytes(learned.to_bytes())
        self.gallery = Gallery(lambda _: (self.looks, rows >= 0), rows, rows, *labels.kinds())

    def scene(self, diagnosis):
        return self.centres[diagnosis] + self.random.normal(size=WIDTH) + 4

    def judged(self, scene):
        return Judgement(self.knowledge, self.gallery, {"scene": scene, "look": look_of(scene)}.get)

    def hits(self, top=5):
        """Return how often new patients' first hits are right, for `best` and for `looks`."""
        right = []
        for diagnosis in self.random.choice(self.diagnoses, 300):
            judgement = self.judged(self.scene(diagnosis))
            lists = np.array([judgement.distances(self.rows)[0], judgement.by_look])
            right.append((self.diagnoses[lists.argsort()[:, :top]] == diagnosis).mean(axis=1))
        return np.mean(right, axis=0)


def look_of(scene):
    return looks.packed(scene / np.linalg.norm(scene))


def test_learning_beats_looks_where_there_is_something_to_learn():
    best, by_look = Clouds([0, 1, 2] * 60).hits()
    assert best > by_look + 0.1


@pytest.mark.parametrize(
    "archive",
    [
        pytest.param(lambda: Clouds([0] * 30), id="one class"),
        pytest.param(lambda: Clouds([*range(300), *range(150)], 2), id="hundreds of rare ones"),
        pytest.param(lambda: Clouds([0, 1] * 30 + [*range(2, 200)], 2), id="a long tail"),
        pytest.param(lambda: Clouds([*range(40)] * 4, 2), id="many small classes"),
        pytest.param(lambda: Clouds([0, 1, 2] * 30, labelled=False), id="no labels"),
        pytest.param(lambda: Clouds([0, 1] * 60, labelled=np.arange(120) < 40), id="some labels"),
    ],
)
def test_best_is_no_worse_than_looks_on_odd_archives(archive):
    best, by_look = archive().hits()
    assert best >= by_look - 0.005


def test_a_rare_diagnosis_that_looks_just_like_the_query_comes_first():
    archive = Clouds([0, 1] * 40 + [7])
    archive.scenes[-1] = archive.scene(0)  # the head will be sure of the common diagnosis
    archive.looks[-1] = look_of(archive.scenes[-1])
    judgement = archive.judged(archive.scenes[-1] + archive.random.normal(0, 0.4, WIDTH))
    assert judgement.distances(archive.rows)[0].argmin() == judgement.original == 80


def test_rare_diagnoses_share_one_class_once_they_have_three_patients():
    for rare, classes in [([5, 6], 2), ([5, 6, 7], 3)]:
        archive = Clouds([0, 1] * 20 + rare)
        head = archive.judged(archive.scene(0)).prediction(1, "diagnosis").head
        assert (head.codes.tolist(), head.no_class) == ([1, 2], classes)
        assert head.classes(np.array([2, 6, 99])).tolist() == [1, 2, 2]


def test_probabilities_hold_on_new_patients():
    archive = Clouds([0, 1, 2] * 100, signal=0.6)
    truths = np.array([0, 1, 2] * 300)
    predictions = [
        archive.judged(archive.scene(truth)).prediction(1, "diagnosis") for truth in truths
    ]
    chances = np.array([each.probabilities for each in predictions])
    assert predictions[0].head.is_sure
    assert calibration_error(chances.max(axis=1), chances.argmax(axis=1) == truths) < 0.06


def test_labels_that_do_not_show_in_the_images_are_not_trusted():
    archive = Clouds([0, 1, 2] * 40, signal=0)
    assert not archive.judged(archive.scene(0)).prediction(1, "diagnosis").head.is_sure


def test_a_query_far_from_every_image_is_unfamiliar():
    archive = Clouds([0, 1] * 20)
    assert not archive.judged(archive.scene(0)).is_unfamiliar
    assert archive.judged(archive.random.normal(size=WIDTH)).is_unfamiliar


def test_liking_a_case_brings_its_diagnosis_forward():
    archive = Clouds([0, 1] * 40)
    judgement = archive.judged(archive.centres[0] + 4)

    def first(**feedback):
        return set(
            archive.diagnoses[
                judgement.distances(archive.rows, Feedback(**feedback))[0].argsort()[:5]
            ]
        )

    assert first() == {0}
    assert first(liked=np.array([1])) == {1}
    assert first(disliked=np.arange(0, 16, 2)) == {1}


def test_calibration_error_is_the_gap_within_each_band():
    sureness, right = np.array([0.95, 0.95, 0.55, 0.55]), np.array([True, True, False, False])
    assert calibration_error(sureness, right) == pytest.approx((0.05 + 0.55) / 2)


def test_distances_in_8_bits_are_cosine_distances():
    vectors = np.random.default_rng(0).normal(size=(20, 384))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    matrix, rows = np.array([looks.packed(vector) for vector in vectors]), np.array([5, 0, 19])
    found = looks.distances(matrix[0], matrix, rows)
    np.testing.assert_allclose(found, 1 - vectors[rows] @ vectors[0], atol=0.005)
