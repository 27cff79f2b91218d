"""T, C and F of one image, and a C7 search of 100,000, beside the usual library calls."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel

from benchmarks.timing import Row, side_by_side
from retrieval.engine import descriptors, distances, ranking
from retrieval.engine.descriptors import gabor, prepare
from retrieval.engine.descriptors.strainers import high_threshold
from retrieval.engine.types import Floats, Ints, Pixels

NAMES = ranking.CONFIGURATIONS["C7"]
ARCHIVE_SIZE = 100_000
FILTERS = [
    (frequency, np.pi * step / gabor.ORIENTATIONS)
    for frequency in gabor.FREQUENCIES
    for step in range(gabor.ORIENTATIONS)
]


def run(cases: Path) -> Iterable[Row]:
    paths = sorted(cases.rglob("*.jpg"))[::10]
    images = [np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), np.uint8) for path in paths]
    yield from _describing(prepare.resized(images[0], 256))
    yield _searching(images)


def _describing(image: Pixels) -> Iterable[Row]:
    kernels = [gabor.kernel(*each).astype(np.complex64) for each in FILTERS]
    parts = [(kernel.real.copy(), kernel.imag.copy()) for kernel in kernels]

    def ours() -> object:
        return descriptors.describe(NAMES, image)

    def by_opencv() -> None:
        scaled = image.astype(np.float32) / 255
        for pair in parts:
            real, imaginary = (cv2.filter2D(scaled, -1, part) for part in pair)
            cv2.meanStdDev(cv2.magnitude(real, imaginary))
        cv2.calcHist([image], [0], None, [256], [0, 256])
        for level, rule in ((0, cv2.THRESH_OTSU), (high_threshold(), cv2.THRESH_BINARY)):
            cv2.HuMoments(cv2.moments(cv2.threshold(image, level, 1, rule)[1], True))

    work = "T, C and F of one image at 256²"
    seconds, peer = side_by_side(ours, by_opencv)
    yield Row(work, seconds, "OpenCV filter2D, calcHist, HuMoments", peer, target=8)


def _searching(images: list[Pixels]) -> Row:
    """The archive is made of random blends of real vectors, so that the lists are related."""
    query, *described = (descriptors.describe(NAMES, image) for image in images)
    random = np.random.default_rng(0)
    first, second = random.integers(len(described), size=(2, ARCHIVE_SIZE))
    share = random.random((ARCHIVE_SIZE, 1), dtype=np.float32)
    real = {name: np.array([vectors[name] for vectors in described]) for name in NAMES}
    archive = {name: share * real[name][first] + (1 - share) * real[name][second] for name in NAMES}
    groups = np.arange(ARCHIVE_SIZE) // 4

    def ours() -> Ints:
        lists = [distances.scan(descriptors.get(n).distance, query[n], archive[n]) for n in NAMES]
        return ranking.top_cases(lists, groups, 10).positions

    def paired(name: str) -> Floats:
        squares = np.square(archive[name] - query[name])
        return np.asarray(np.sqrt(squares[:, ::2] + squares[:, 1::2]).sum(axis=1))

    def by_numpy() -> Ints:
        chi_square = -additive_chi2_kernel(query["histogram"][None], archive["histogram"])[0]
        ranks = ranking.all_ranks(np.array([paired("texture"), chi_square, paired("shape")]))
        order = np.argsort(ranking.places(ranks))[:1000]
        return order[np.sort(np.unique(groups[order], return_index=True)[1])[:10]]

    seconds, peer = side_by_side(ours, by_numpy)
    note = f"{len(np.intersect1d(ours(), by_numpy()))} of 10 hits in common"
    return Row("C7 over 100,000 images", seconds, "NumPy and scikit-learn", peer, 5, note)
