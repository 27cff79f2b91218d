"""A series that holds several volumes is split, and one that only seems to is not."""

import hashlib
import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import uid

from retrieval.engine.imaging import Header, decode_key, open_image, volumes
from retrieval.engine.imaging.grouping import arrange
from retrieval.engine.imaging.header import Slice
from tests.support.dicom import dataset, dicom, item, saved

AXIAL = [1, 0, 0, 0, 1, 0]
TINY = np.zeros((2, 2), np.uint16)
SERIES = {"StudyInstanceUID": "1.2", "SeriesInstanceUID": "1.2.3", "Modality": "MR"}


def at(z, **tags):
    return {"ImagePositionPatient": [0, 0, z], "ImageOrientationPatient": AXIAL, **tags}


def keyed(text):
    return hashlib.sha256(text.encode()).hexdigest()


def study_of(files):
    """Arrange files as an upload does: shuffled, and from headers that were stored."""
    headers = [open_image(data).header.hashed(keyed) for data in files]
    stored = [Header.from_json(json.loads(json.dumps(header.to_json()))) for header in headers]
    assert stored == headers
    (study,) = arrange(random.Random(0).sample(list(enumerate(stored)), len(files)))
    return study


def stacks(slices, **shared):
    """Return each stack's name and its slices, which are numbered in the order given."""
    files = [
        dicom(TINY, **SERIES | shared | {"InstanceNumber": number + 1} | tags)
        for number, tags in enumerate(slices)
    ]
    return {stack.name: [file for file, _ in stack.frames] for stack in study_of(files).stacks}


@pytest.mark.parametrize(
    ("keyword", "values", "names"),
    [
        ("DiffusionBValue", [0.0, 1000.0], ["b=0", "b=1000"]),
        ("EchoNumbers", [1, 2], ["echo 1", "echo 2"]),
        ("EchoTime", [2.3, 4.6], ["TE 2.3", "TE 4.6"]),
        ("ImageType", [["ORIGINAL", "PRIMARY", kind] for kind in "MP"], ["magnitude", "phase"]),
        ("TemporalPositionIdentifier", [1, 2], ["1 of 2", "2 of 2"]),
        ("AcquisitionNumber", [4, 7], ["1 of 2", "2 of 2"]),
        ("AcquisitionTime", ["095959.5", "100030"], ["1 of 2", "2 of 2"]),
    ],
)
def test_volumes_are_told_apart_however_they_are_numbered(keyword, values, names):
    places = [(0, 1), (0, 0), (5, 0), (5, 1), (10, 1), (10, 0)]
    found = stacks([at(z, **{keyword: values[volume]}) for z, volume in places])
    assert found == {f"MR axial {names[0]}": [1, 2, 5], f"MR axial {names[1]}": [0, 3, 4]}


@pytest.mark.parametrize(
    ("depths", "expected"),
    [
        ([0, 5, 10, 0, 5, 10], [[0, 1, 2], [3, 4, 5]]),
        ([0, 0, 5, 5, 10, 10], [[0, 2, 4], [1, 3, 5]]),
        ([0, 5, 10, 10, 5, 0], [[0, 1, 2], [5, 4, 3]]),
        ([0, 0.04, 5, 5.04, 10, 10.04], [[0, 2, 4], [1, 3, 5]]),
        ([5, 10, 15, 0, 5, 10, 15, 20], [[0, 1, 2], [3, 4, 5, 6, 7]]),
        ([0, 5, 10, 1, 6, 11], [[0, 1, 2], [3, 4, 5]]),
        ([0, 10, 20, 5, 15, 25], [[0, 3, 1, 4, 2, 5]]),
        ([0, 4, 8, 15, 22], [[0, 1, 2, 3, 4]]),
    ],
    ids=["passes", "by place", "shuttle", "jitter", "unequal", "offset", "interleaved", "uneven"],
)
def test_unlabelled_passes(depths, expected):
    assert list(stacks([at(z) for z in depths]).values()) == expected


def test_slabs_of_one_scan_are_one_stack_but_phases_are_not():
    def scan(depths):
        slices = [at(z, AcquisitionNumber=n // 3) for n, z in enumerate(depths)]
        return list(stacks(slices, Modality="CT").values())

    assert scan([0, 5, 10, 15, 20, 25]) == [[0, 1, 2, 3, 4, 5]]
    assert scan([0, 10, 20, 5, 15, 25]) == [[0, 1, 2], [3, 4, 5]]


def test_a_makers_own_b_value_names_the_stack():
    made = dataset(TINY, **SERIES, **at(0))
    made.private_block(0x0043, "GEMS_PARM_01", create=True).add_new(0x39, "IS", [10**9 + 800, 8])
    assert study_of([saved(made)]).stacks[0].name == "MR axial b=800"


def test_a_cine_is_one_stack_for_each_place():
    def heart(depths):
        slices = [at(z, TriggerTime=time) for time in (0, 600, 300) for z in depths]
        return stacks(slices, CardiacNumberOfImages=3)

    assert heart([0]) == {"MR axial": [0, 2, 1]}
    assert heart([0, 8]) == {"MR axial cine 1": [0, 4, 2], "MR axial cine 2": [1, 5, 3]}


def turned(degrees, z=0):
    sine, cosine = (round(float(f(np.radians(degrees))), 6) for f in (np.sin, np.cos))
    return at(z, ImageOrientationPatient=[1, 0, 0, 0, cosine, sine])


def test_a_rotating_projection_is_one_stack():
    assert stacks([turned(30 * n) for n in range(12)]) == {"MR rotating": list(range(12))}


def test_tilted_blocks_are_one_stack_and_a_localiser_is_apart():
    discs = [turned(tilt, 30 * n + z) for n, tilt in enumerate([-9, 0, 9, 20]) for z in (0, 4, 8)]
    assert stacks([turned(90), *discs]) == {"MR coronal": [0], "MR axial": list(range(1, 13))}


def test_an_enhanced_file_feeds_several_stacks():
    frames = [(z, b) for z in (0, 10, 5) for b in (0, 1000)]
    groups = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, z])],
            MRDiffusionSequence=[item(DiffusionBValue=float(b))],
        )
        for z, b in frames
    ]
    pixels = np.stack([TINY + z + b for z, b in frames])
    data = dicom(pixels, PerFrameFunctionalGroupsSequence=groups, **SERIES)
    found = {stack.name: [i for _, i in stack.frames] for stack in study_of([data]).stacks}
    assert found == {"MR axial b=0": [0, 4, 2], "MR axial b=1000": [1, 5, 3]}
    assert decode_key(data)[0].pixels[0, 0] == 5


def test_front_and_back_of_a_bone_scan_are_separate():
    data = dicom(np.stack([TINY] * 2), Modality="NM", DetectorVector=[1, 2])
    assert [stack.name for stack in study_of([data]).stacks] == ["NM detector 1", "NM detector 2"]


def test_a_raw_image_is_left_out_only_beside_its_twin():
    raw = {"SOPClassUID": uid.DigitalMammographyXRayImageStorageForProcessing}
    views = [("L", raw), ("L", {}), ("R", raw)]
    tags = SERIES | {"Modality": "MG", "ViewPosition": "CC"}
    study = study_of([dicom(TINY, ImageLaterality=side, **kind, **tags) for side, kind in views])
    assert {s.name: s.frames for s in study.stacks} == {"left CC": [(1, 0)], "right CC": [(2, 0)]}
    assert [(file, "raw" in reason) for file, reason in study.left_out] == [(0, True)]


def test_a_stored_header_holds_no_identifier_and_no_time_of_day():
    tags = at(0, FrameOfReferenceUID="1.2.99", AcquisitionTime="000100", SOPInstanceUID="1.2.5")
    stored = open_image(dicom(TINY, **SERIES, **tags)).header.hashed(keyed)
    assert stored.frame_of_reference
    assert "1.2" not in json.dumps(stored.to_json())
    assert stored.slices[0].time != 60


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=14), st.booleans())
def test_every_frame_is_in_one_stack_which_moves_one_way(frames, one_file):
    slices = [Slice((0, 0, z), (0, 0, 1), (f"echo {e % 2}",), (n,)) for z, e, n in frames]
    found = volumes.split(slices, "MR", one_file=one_file)
    assert sorted(n for volume in found for n in volume.order) == list(range(len(frames)))
    for volume in found:
        assert len(set(np.sign(np.diff([frames[n][0] for n in volume.order])))) <= 1
