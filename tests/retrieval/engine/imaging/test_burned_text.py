import cv2
import numpy as np
import pytest

from retrieval.demo.phantoms import KINDS, draw
from retrieval.engine import regions
from retrieval.engine.imaging import markers
from retrieval.engine.imaging.burned_text import find_text
from tests.support.uploading import with_text


def covered(image):
    return regions.to_mask(find_text(image), image.shape[1], image.shape[0])


@pytest.mark.parametrize(
    "style", [{}, {"size": 10}, {"size": 26}, {"at": (70, 150)}, {"shade": 110}], ids=str
)
def test_text_is_boxed_closely(style):
    image, ink = with_text(**style)
    found = covered(image)
    assert found[ink].all()
    _, _, width, height = cv2.boundingRect(ink.astype(np.uint8))
    assert found.sum() < (width + 30) * (height + 20)


@pytest.mark.parametrize("size", [14, 24, 48])
@pytest.mark.parametrize("marker", ["R", "L", "RCC", "LMLO", "L MLO", "AP", "PA", "1.25 cm"])
def test_markers_are_kept(marker, size):
    assert find_text(with_text(marker, size=size)[0]) == []


@pytest.mark.parametrize("size", [14, 24, 48])
@pytest.mark.parametrize("name", ["LEE", "ROE", "Pal", "4471", "R SMITH", "12.03.61"])
def test_what_is_as_short_as_a_marker_is_masked(name, size):
    image, ink = with_text(name, size=size)
    assert covered(image)[ink].all()


def test_a_marker_is_kept_above_a_name():
    marked, marker = with_text("RCC", size=24)
    named, name = with_text(at=(8, 38))
    found = covered(np.maximum(marked, named))
    assert found[name].all()
    assert not found[marker].any()


@pytest.mark.parametrize(("pitch", "dash"), [(6, 1), (12, 1), (12, 6)])
def test_calipers_are_left_alone(pitch, dash):
    image = draw("head", "smooth", 0, 320).pixels.copy()
    for at in range(100, 220, pitch):
        cv2.line(image, (at, 160), (at + dash, 160), 255, 2)
        cv2.line(image, (160, at), (160, at + dash), 255, 2)
    for end in (100, 220):
        cv2.drawMarker(image, (end, 160), 255, cv2.MARKER_CROSS, 12, 2)
        cv2.drawMarker(image, (160, end), 255, cv2.MARKER_TILTED_CROSS, 10, 2)
    cv2.putText(image, "1", (84, 156), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255)
    assert find_text(image) == []


def test_a_readings_probability_sums_over_its_alignments(monkeypatch):
    columns = np.zeros((len(markers.ALPHABET), 1, 2), np.float32)
    columns[0], columns[markers.ALPHABET.index("R")] = 0.4, 0.6
    monkeypatch.setattr(markers.networks, "run", lambda *_: columns)
    assert markers.read(None) == ("R", pytest.approx(1 - 0.4 * 0.4))


@pytest.mark.parametrize(
    ("readings", "verdict"),
    [
        ([("ZAT", 0.5), ("T", 0.2)], markers.Verdict.TEXT),
        ([("LEET", 0.3), ("LEFT", 0.8)], markers.Verdict.MARKER),
        ([("RML9", 0.8)], markers.Verdict.MARKER),
        ([("R999", 0.8)], markers.Verdict.TEXT),
    ],
)
def test_the_likeliest_reading_decides(monkeypatch, readings, verdict):
    answers = iter(readings)
    monkeypatch.setattr(markers, "read", lambda _: next(answers))
    assert markers.judge(np.zeros((40, 80), np.uint8), 10, 10, 60, 30) is verdict


def test_dark_and_coloured_text():
    image, ink = with_text()
    assert covered(255 - image)[ink].all()
    assert covered(np.dstack([image, image * ~ink, image * ~ink]))[ink].all()


def test_large_text_in_a_large_image():
    image, ink = (cv2.resize(part.astype(np.uint8), None, fx=8, fy=8) for part in with_text())
    assert covered(image)[ink > 0].all()


@pytest.mark.parametrize(("region", "lesion"), KINDS)
def test_anatomy_is_left_alone(region, lesion):
    assert find_text(draw(region, lesion, 1, 384).pixels) == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (9, 9, 3)])
def test_any_shape_of_image(shape):
    assert find_text(np.zeros(shape, np.uint8)) == []
