import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retrieval.demo.phantoms import draw
from retrieval.engine import embedding, regions
from retrieval.engine.learning import looks
from retrieval.engine.learning.image_features import SHAPE_MEASURES, ImageFeatures

NOISE = np.random.default_rng(0).integers(0, 256, (100, 200), np.uint8)


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_a_letterbox_is_cut_away(tiny_model, shade):
    boxed = embedding.view_of(np.pad(NOISE, ((50, 50), (0, 200)), constant_values=shade))
    assert boxed.window == (0, 0.25, 0.5, 0.75)
    assert (boxed.levels == embedding.view_of(NOISE).levels).all()


def test_a_caption_is_cut_away_and_a_second_object_is_not(tiny_model):
    picture = np.zeros((200, 500), np.uint8)
    picture[50:150, 50:250] = picture[50:150, 275:475] = NOISE
    picture[185:195, 0:80] = NOISE[:10, :80]
    assert embedding.view_of(picture).window == (0.1, 0.25, 0.95, 0.75)


def test_outlines_are_placed_within_the_view(tiny_model):
    view = embedding.view_of(np.pad(NOISE, ((0, 0), (200, 0))))
    covered = view.covered([regions.box(0.5, 0, 0.25, 0.5)], 2)
    np.testing.assert_allclose(covered, [[1, 0], [0, 0]], atol=0.07)


def test_a_close_up_at_the_edge_stays_inside_the_image(tiny_model):
    view = embedding.close_up(NOISE, [regions.box(0.8, 0, 0.2, 0.2)])
    assert view.window == (0.7, 0, 1, 0.6)


def test_a_kept_view_is_the_same_view(tiny_model):
    with embedding.keeping_views():
        first, again = embedding.view_of(NOISE), embedding.view_of(NOISE)
    assert (first.patches == again.patches).all()
    assert (first.class_token == again.class_token).all()


@settings(
    max_examples=20,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.integers(1, 600), st.integers(1, 600), st.integers(1, 256), st.floats(1e-4, 0.5))
def test_any_image_and_region_give_finite_vectors(tiny_model, height, width, shades, side):
    picture = np.random.default_rng(0).integers(0, shades, (height, width), np.uint8)
    sight = ImageFeatures(picture, [[*regions.box(0.5, 0.5, side, side), [0.5, 0.5]]])
    assert np.linalg.norm(sight.embedding) == pytest.approx(1, abs=1e-4)
    assert np.isfinite(sight.stored("region")[:-SHAPE_MEASURES]).all()
    assert not np.isinf(sight.stored("region")).any()


def test_a_box_says_nothing_of_shape_and_an_outline_does(tiny_model):
    def shape(picture, outlines):
        return ImageFeatures(picture, outlines).region[-SHAPE_MEASURES:]

    smooth, spiky = (draw("breast", lesion, size=256) for lesion in ("smooth", "spiculated"))
    assert np.isnan(shape(smooth.pixels, [regions.box(0.2, 0.2, 0.3, 0.3)])).all()
    solidity = 4
    assert shape(smooth.pixels, smooth.outlines)[solidity] > 0.9
    assert shape(spiky.pixels, spiky.outlines)[solidity] < 0.9


def test_a_region_keeps_specks_that_the_whole_image_loses(real_model):
    def mammogram(seed, specks):
        picture = cv2.resize(draw("breast", "normal", seed, 256).pixels, (4000, 4000))
        spots = np.random.default_rng(seed).integers(1950, 2050, (specks, 2))
        for spot in spots.tolist():
            cv2.circle(picture, spot, 2, 255, -1)
        return ImageFeatures(picture, [regions.box(0.485, 0.485, 0.03, 0.03)])

    query, same_breast_clear, other_cluster = mammogram(0, 15), mammogram(0, 0), mammogram(1, 15)

    def nearest(name):
        matrix = np.array([sight.stored(name) for sight in (same_breast_clear, other_cluster)])
        return looks.distances(query.stored(name), matrix).argmin()

    assert (nearest("look"), nearest("region_look")) == (0, 1)
