"""Image to top 10 over 100,000 images, beside each peer."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks import peer
from benchmarks.quality.learning import Manifest
from benchmarks.timing import Row, side_by_side
from retrieval.engine import embedding, ranking
from retrieval.engine.descriptors.prepare import as_rgb
from retrieval.engine.embedding import graph, runtime
from retrieval.engine.learning import finder, knowledge, looks
from retrieval.engine.learning.examples import Examples
from retrieval.engine.learning.image_features import ImageFeatures
from retrieval.engine.learning.judging import Gallery, Judgement
from retrieval.engine.types import Pixels

ARCHIVE_SIZE = 100_000
REAL_IMAGES = 200  # the archive is these, over and over, with noise
IMAGES_A_CASE = 4


def run(cases: Path) -> Iterable[Row]:
    model = peer.pretrained(embedding.fetch())
    source = Manifest(cases)
    sample = source.collection.balanced_sample(REAL_IMAGES)
    pictures = [source.picture(position) for position in sample]
    yield _agreement(model, pictures[::20])

    collection = source.collection
    seen = [ImageFeatures(p, source.outlines(at)) for p, at in zip(pictures, sample, strict=True)]
    outlined, none = np.array([bool(each.outlines) for each in seen]), sample < 0
    examples = Examples(collection.labels.of(sample), collection.patients[sample], outlined, none)
    taught = finder.sample(examples)
    views, outlines = [seen[at].view for at in taught], [seen[at].outlines for at in taught]
    found = finder.train(views, outlines, examples.of(taught))
    seen = [each.by(found) for each in seen]

    def vectors(name: str, rows: Any) -> Any:
        return np.array([seen[row].stored(name) for row in rows])

    learned = knowledge.learn(replace(examples, outlined=none), found.types, vectors)
    random, rows = np.random.default_rng(0), np.arange(ARCHIVE_SIZE)
    originals = rows // IMAGES_A_CASE % len(sample)
    matrices = {}
    for name in ("look", "lesion_look"):
        real = vectors(name, range(len(sample))).clip(-120, 120)
        matrices[name] = real[originals] + random.integers(-4, 5, (len(rows), real.shape[1]), "i1")
    everywhere, groups = rows >= 0, rows // IMAGES_A_CASE
    gallery = Gallery(
        lambda name: (matrices[name], everywhere),
        rows,
        groups,
        *examples.labels.of(originals).kinds(),
    )

    def by_looks(picture: Pixels) -> object:
        distances = looks.distances(ImageFeatures(picture).look, matrices["look"], rows)
        return ranking.top_cases([distances], groups, 10)

    def by_best(picture: Pixels) -> object:
        judgement = Judgement(learned, gallery, ImageFeatures(picture, (), found).stored)
        return judgement.original, ranking.top_cases([judgement.distances(rows)[0]], groups, 10)

    def by_peer(name: str) -> Callable[[Pixels], object]:
        embed = peer.embedder(name, embedding.fetch())
        index = peer.index_of(name, matrices["look"].astype(np.float32))
        return lambda picture: index.search(
            embed(_batch(runtime.square(picture, runtime.WHOLE))), 10
        )

    queries = [pictures[at] for at in taught]
    rivals = [_in_turn(each, queries) for each in (by_looks, by_best, *map(by_peer, peer.NAMES))]
    looks_seconds, best_seconds, *theirs = side_by_side(*rivals, repeats=60, pause=0.05)
    size = matrices["look"].shape[1]
    work = f"Image to top 10 of {ARCHIVE_SIZE:,}"
    note = f"with the finder and a second look; {2 * size} bytes an image"
    for name, seconds in zip(peer.NAMES.values(), theirs, strict=True):
        yield Row(f"{work}, looks", looks_seconds, name, seconds, 3, f"{size} bytes an image")
        yield Row(f"{work}, best", best_seconds, name, seconds, 2, note)


def _in_turn(search: Callable[[Pixels], object], queries: list[Pixels]) -> Callable[[], object]:
    pictures = cycle(queries)
    return lambda: search(next(pictures))


def _batch(pixels: Pixels) -> Any:
    return np.ascontiguousarray(peer.normalised(as_rgb(pixels))[None])


def _agreement(model: Any, pictures: list[Pixels]) -> Row:
    """Fail unless our graph, before and after quantising, gives the reference's tokens."""
    import onnxruntime  # after the engine, which turns its telemetry off

    layers = graph.tapped_layers(model.config.num_hidden_layers)
    exact = graph.build(embedding.fetch(), runtime.GRIDS, quantised=False)
    unquantised = onnxruntime.InferenceSession(exact)

    def reference(pixels: Pixels) -> Any:
        with torch.inference_mode():
            states = model(
                torch.from_numpy(_batch(pixels)), output_hidden_states=True
            ).hidden_states
            return np.hstack([model.layernorm(states[layer])[0] for layer in layers])

    squares = [runtime.square(picture, grid) for grid in runtime.GRIDS for picture in pictures]
    theirs = np.vstack([reference(pixels) for pixels in squares])
    floats = np.vstack([unquantised.run(None, runtime.inputs(each))[0][0] for each in squares])
    ours = np.vstack([runtime.tokens_of(pixels) for pixels in squares])
    error = np.abs(floats - theirs).max() / np.abs(theirs).max()
    norms = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    cosine = np.mean((ours * theirs).sum(axis=1) / norms)
    if error > 1e-3 or cosine < 0.97:
        raise AssertionError(f"The graph differs from transformers: {error=}, {cosine=}.")
    seconds = side_by_side(partial(runtime.tokens_of, squares[0]), partial(reference, squares[0]))
    note = (
        f"{max(layers)} of {model.config.num_hidden_layers} layers; largest relative error "
        f"{error:.0e} in float32, mean cosine {cosine:.3f} in int8"
    )
    return Row("One pass of the model", seconds[0], "transformers", seconds[1], note=note)
