import numpy as np
import pytest

from retrieval.engine import metrics, ranking
from retrieval.engine.evaluation import collection as collection_module
from retrieval.engine.evaluation.collection import STAGES, Collection, Labelled
from retrieval.engine.evaluation.scoring import score
from retrieval.engine.evaluation.summary import Summary

KINDS = [
    ("brain", "yes", "", "glioma"),
    ("brain", "yes", "", "meningioma"),
    ("brain", "no", "", "stroke"),
    ("brain", "", "", ""),
    ("chest", "yes", "", "glioma"),
]


def mixed_collection():
    """Thirty patients with two cases each, and three images to a case, in no order."""
    cases = np.random.default_rng(0).permutation(np.repeat(np.arange(60), 3)).tolist()
    return Collection([Labelled(case, case // 2, *KINDS[case % 5]) for case in cases])


def scores_of(collection, tables, relevance="diagnosis", stage="alone", top=3):
    def measure(block):
        return [table[np.ix_(block.queries, block.candidates)] for table in tables]

    queries = np.arange(len(collection.images))
    found = score(collection, measure, queries, stages=[stage], relevances=[relevance], top=top)
    return found.get((stage, relevance))


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("lists", [1, 3])
def test_blocks_give_what_a_search_for_each_query_would(stage, lists, monkeypatch):
    monkeypatch.setattr(collection_module, "_BLOCK_CELLS", 1)
    collection = mixed_collection()
    images = collection.images
    tables = np.random.default_rng(1).integers(40, size=(lists, 180, 180)).astype(np.float32)
    scores = scores_of(collection, tables, stage=stage)

    assert sorted(scores.queries) == [n for n, image in enumerate(images) if image.diagnosis]
    for query, measures, first in zip(scores.queries, scores.measures, scores.hits, strict=True):
        asking = images[query]
        passed = [
            other
            for other in range(len(images))
            if collection.folds[other] != collection.folds[query]
            and all(getattr(images[other], name) == getattr(asking, name) for name in STAGES[stage])
        ]
        hits = ranking.top_cases(tables[:, query, passed], collection.cases[passed], 999)
        ranked = [passed[position] for position in hits.positions]
        relevant = [[images[other][2:] == asking[2:] for other in ranked]]
        assert measures == pytest.approx(metrics.measure(np.array(relevant), 3)[0])
        assert first.tolist() == ranked[:3]


def test_no_query_meets_its_own_patient():
    collection = mixed_collection()
    for block in collection.blocks(np.arange(180), STAGES):
        assert not np.isin(
            collection.patients[block.queries], collection.patients[block.candidates]
        ).any()
    assert np.bincount(collection.folds).tolist() == [36] * 5


def test_one_patient_cannot_be_scored():
    collection = Collection([Labelled(case, "same", *KINDS[0]) for case in range(4)])
    assert scores_of(collection, np.zeros((1, 4, 4), np.float32)) is None


def test_a_label_that_the_query_lacks_strains_nothing():
    collection = mixed_collection()
    unknown = np.flatnonzero([not image.tumour for image in collection.images])
    for block in collection.blocks(unknown, ["combination-2"]):
        assert {collection.images[n][2:6] for n in block.candidates} == set(KINDS[:4])


def test_classes_count_equally_in_the_macro_average_and_queries_in_the_overall():
    collection = Collection([Labelled(n, n, "common" if n < 15 else "rare") for n in range(20)])
    always_common = np.tile(np.arange(20, dtype=np.float32), (1, 20, 1))
    summary = Summary(collection, scores_of(collection, always_common, "type"), "type")

    assert summary.macro()["measures"]["precision"] == {
        "value": 50, "low": 50, "high": 50, "chance": 50,
    }  # fmt: skip
    assert summary.overall()["measures"]["precision"]["value"] == 75
    assert summary.overall()["majority"] == 75
    assert summary.confusion() == [
        {"truth": "common", "answer": "common", "queries": 15},
        {"truth": "rare", "answer": "common", "queries": 5},
    ]
    assert [miss["query"]["label"] for miss in summary.worst(str)] == ["rare"] * 5


def test_copies_of_an_image_do_not_narrow_the_interval():
    table = np.random.default_rng(0).random((40, 40), dtype=np.float32)

    def figure(copies):
        cases = np.repeat(np.arange(40), copies)
        collection = Collection([Labelled(n, n, "ab"[n % 2]) for n in cases.tolist()])
        scores = scores_of(collection, [table[np.ix_(cases, cases)]], "type")
        return Summary(collection, scores, "type").macro()["measures"]["precision"]

    single = figure(1)
    assert single["low"] + 3 < single["value"] < single["high"] - 3
    assert figure(6) == pytest.approx(single, abs=0.02)


def test_a_balanced_sample_takes_types_and_patients_in_turn():
    images = [Labelled(n, n // 20, "common") for n in range(100)]
    images += [Labelled(n, n, "rare") for n in range(100, 105)]
    sample = Collection(images).balanced_sample(10)
    assert len({images[position].patient for position in sample}) == 10
