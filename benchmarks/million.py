"""The index alone: the top ten cases among a million images' vectors."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import faiss
import numpy as np

from benchmarks.timing import Row, side_by_side
from retrieval.engine import descriptors, distances, ranking
from retrieval.engine.learning import looks

SIZE, WIDTH = 1_000_000, 384


def run(cases: Path) -> Iterable[Row]:
    random, rows = np.random.default_rng(0), np.arange(SIZE)
    groups = rows // 4
    matrix = random.integers(-40, 41, (SIZE, WIDTH), np.int8)
    # Both of FAISS's 8-bit scans, since which is the faster depends on the processor.
    indexes = [
        faiss.index_factory(WIDTH, codes, faiss.METRIC_INNER_PRODUCT)
        for codes in ("SQ8", "SQ8_direct_signed")
    ]
    for index in indexes:
        index.train(matrix[:10_000].astype(np.float32))
        index.add(matrix.astype(np.float32))
    ours, *theirs = side_by_side(
        lambda: ranking.top_cases([looks.distances(matrix[0], matrix, rows)], groups, 10),
        *(partial(index.search, matrix[:1].astype(np.float32), 10) for index in indexes),
    )
    note = f"{matrix.nbytes / 1e6:.0f} MB; the slower FAISS scan took {1000 * max(theirs):.0f} ms"
    yield Row(f"looks over {SIZE:,} vectors", ours, "8-bit FAISS", min(theirs), 2, note)
    indexes.clear()

    blank = np.zeros((64, 64), np.uint8)
    strainers = [
        (descriptors.get(name).distance, random.random((SIZE, len(vector)), np.float32))
        for name, vector in descriptors.describe(ranking.CONFIGURATIONS["C7"], blank).items()
    ]

    def by_c7() -> object:
        lists = [distances.scan(name, stored[0], stored, rows) for name, stored in strainers]
        return ranking.top_cases(lists, groups, 10)

    note = f"{sum(stored.nbytes for _, stored in strainers) / 1e6:,.0f} MB"
    yield Row(f"C7 over {SIZE:,} vectors", side_by_side(by_c7)[0], note=note)
