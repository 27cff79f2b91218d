import json

import pytest

from retrieval.engine.imaging import Placement, decode_key
from tests.support.dicom import dicom, item


def placement(**tags):
    found = decode_key(dicom(**tags))[0].placement
    assert Placement.from_json(json.loads(json.dumps(found.to_json()))) == found
    return found


@pytest.mark.parametrize(
    ("tags", "side", "view"),
    [
        ({"ImageLaterality": "L", "ViewPosition": "CC"}, "left", "CC"),
        ({"Laterality": "R", "ViewPosition": "RL"}, "right", "lateral"),
        ({"ViewCodeSequence": [item(CodeMeaning="medio-lateral oblique")]}, "", "MLO"),
        ({"ViewCodeSequence": [item(CodeValue="R-10242", CodeMeaning="unknown")]}, "", "CC"),
        ({"ImageLaterality": "U", "ViewPosition": "QUIMBY"}, "", ""),
    ],
)
def test_side_and_view(tags, side, view):
    assert placement(**tags) == Placement(side, view)


@pytest.mark.parametrize(
    ("tags", "letters"),
    [
        ({"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}, ("L", "P")),
        ({"ImageOrientationPatient": [-1, 0, 0, 0, -1, 0]}, ("R", "A")),
        ({"ImageOrientationPatient": [0.6, 0.8, 0, 0, 0, -1]}, ("PL", "F")),
        ({"PatientOrientation": ["A", "FR"]}, ("A", "FR")),
        ({"PatientOrientation": ["JO", "QUIMBY"]}, ()),
        ({"ImageOrientationPatient": [0] * 6}, ()),
    ],
)
def test_letters_at_the_right_and_the_bottom(tags, letters):
    assert placement(**tags).orientation == letters


def region(top, bottom, centimetres, *, form=1, unit=3):
    return item(
        RegionSpatialFormat=form,
        RegionLocationMinX0=0,
        RegionLocationMaxX1=63,
        RegionLocationMinY0=top,
        RegionLocationMaxY1=bottom,
        PhysicalUnitsXDirection=unit,
        PhysicalUnitsYDirection=3,
        PhysicalDeltaX=centimetres,
        PhysicalDeltaY=centimetres,
    )


UPPER, LOWER = [(0.1, 0.1), (0.9, 0.4)], [(0.1, 0.6), (0.9, 0.9)]


@pytest.mark.parametrize("bottom", [23, 47], ids=["beside", "beneath"])
def test_an_m_mode_strip_has_no_scale(bottom):
    regions = [region(0, bottom, 0.02), region(24, 47, 0.01, form=2, unit=4)]
    found = placement(SequenceOfUltrasoundRegions=regions)
    assert found.spacing_at(UPPER, (0.2, 0.2)) == (0.2, 0.2)
    assert found.spacing_at(LOWER, (0.2, 0.2)) is None
    assert found.spacing_at([UPPER[0], LOWER[0]], (0.2, 0.2)) is None


def test_each_picture_of_a_split_screen_has_its_own_scale():
    found = placement(SequenceOfUltrasoundRegions=[region(0, 23, 0.02), region(24, 47, 0.05)])
    assert [found.spacing_at(points, None) for points in (UPPER, LOWER)] == [(0.2, 0.2), (0.5, 0.5)]
    assert Placement().spacing_at(LOWER, (1, 2)) == (1, 2)
