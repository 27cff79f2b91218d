import numpy as np
import pytest
from scipy import ndimage

from retrieval.demo.phantoms import KINDS, draw
from retrieval.demo.phantoms.catalogue import STUDIES
from retrieval.engine import regions
from retrieval.engine.annotations import outlines_in


def test_a_seed_always_gives_the_same_phantom_and_another_seed_does_not():
    first, again, other = (draw("head", "smooth", seed, size=64) for seed in (1, 1, 2))
    assert np.array_equal(first.pixels, again.pixels)
    assert first.outlines == again.outlines
    assert not np.array_equal(first.pixels, other.pixels)


@pytest.mark.parametrize(("region", "lesion"), KINDS)
def test_labels_and_outlines_follow_the_lesion(region, lesion):
    phantom = draw(region, lesion, size=64)
    assert (phantom.pixels.shape, phantom.pixels.dtype) == ((64, 64), np.uint8)
    assert phantom.tumour == bool(phantom.outlines) == (lesion != "normal")
    assert phantom.pathology == {"smooth": "benign", "spiculated": "malignant"}.get(lesion)


@pytest.mark.parametrize(("region", "lesion"), [kind for kind in KINDS if kind[1] != "normal"])
@pytest.mark.parametrize("seed", range(3))
def test_the_outline_lies_on_something_that_stands_out(region, lesion, seed):
    phantom = draw(region, lesion, seed, size=192)
    inside = regions.to_mask(phantom.outlines, 192, 192)
    around = ndimage.binary_dilation(inside, iterations=6) & ~inside
    assert abs(phantom.pixels[inside].mean() - phantom.pixels[around].mean()) > 20


@pytest.mark.parametrize(
    ("kind", "sign"), [("head-stroke", 1), ("chest-pneumonia", 1), ("chest-pneumothorax", -1)]
)
@pytest.mark.parametrize("seed", range(1, 4))
def test_an_infarct_and_a_consolidation_are_bright_and_free_air_is_dark(kind, sign, seed):
    (key,) = [each for each in STUDIES[kind](seed, 256).series[0].slices if each.is_key]
    pixels = key.frame.pixels
    inside = regions.to_mask(outlines_in(key.annotations), *pixels.shape)
    assert sign * (pixels[inside].mean() - pixels[inside[:, ::-1]].mean()) > 10
