import gzip
import itertools

import nibabel
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import NotAnImage, decode, levels, limits, open_image, render
from retrieval.engine.imaging.grouping import arrange

VOXELS = np.random.default_rng(0).permutation(6 * 5 * 4).reshape(6, 5, 4).astype(np.int16)
RAS = np.diag([1.0, 2, 3, 1])


def nifti(voxels=VOXELS, affine=RAS, kind=nibabel.Nifti1Image):
    return kind(voxels, affine, dtype=voxels.dtype).to_bytes()


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_the_patients_right_is_on_the_left_and_the_front_on_top(kind, packed):
    frames = decode(packed(nifti(kind=kind))).frames
    assert_array_equal([frame.pixels for frame in frames], VOXELS[::-1, ::-1].T)
    assert (frames[0].spacing, frames[0].size) == ((2, 1), (6, 10))
    assert len({frame.display for frame in frames}) == 1


@pytest.mark.parametrize("axes", list(itertools.permutations(range(3))), ids=str)
def test_every_voxel_is_placed_where_the_affine_puts_it(axes):
    for signs in itertools.product([1, -1], repeat=3):
        affine = np.eye(4)
        affine[:3] = np.c_[RAS[:3, axes] * signs, [10, 20, 30]]
        for frame in decode(nifti(affine=affine)).frames:
            placed, (down, across) = frame.placement, frame.spacing
            assert placed.orientation == [("P", "F"), ("L", "F"), ("L", "P")][axes[2]]
            row, column = np.reshape(placed.cosines, (2, 3))
            (voxel,) = np.argwhere(frame.pixels[1, 2] == VOXELS)
            lps = (affine @ [*voxel, 1])[:3] * (-1, -1, 1)
            assert_allclose(placed.origin + 2 * across * row + down * column, lps, atol=1e-4)


def test_no_letters_are_claimed_for_a_volume_without_an_orientation():
    assert decode(nifti(affine=None)).frames[0].placement.orientation == ()


def test_each_time_point_is_a_stack():
    header = open_image(nifti(np.stack([VOXELS, 2 * VOXELS], axis=3))).header
    stacks = {s.name: [i for _, i in s.frames] for s in arrange([("file", header)])[0].stacks}
    assert stacks == {"axial 1 of 2": [0, 1, 2, 3], "axial 2 of 2": [4, 5, 6, 7]}


def test_values_are_rescaled():
    image = nibabel.Nifti1Image(VOXELS * 10.0 - 1000, RAS, dtype=np.uint8)
    values = levels(decode(image.to_bytes()).frames[0]).values
    assert_allclose(values, VOXELS[::-1, ::-1, 0].T * 10 - 1000, atol=3)


def test_a_segmentation_is_left_out():
    labels = np.zeros((40, 40, 3), np.float32)
    labels[5:30, 5:30, 1], labels[10:20, 10:20, 1] = 1, 4
    with pytest.raises(NotAnImage, match="segmentation"):
        open_image(nifti(labels))


@pytest.mark.parametrize("shape", [(9000, 9000, 1), (64, 64, 5001), (2000, 2000, 100, 10)])
def test_limits_hold_before_anything_is_unpacked(shape):
    header = nibabel.Nifti1Header()
    header.set_data_shape(shape)
    with pytest.raises(limits.TooLarge):
        open_image(gzip.compress(header.binaryblock))


def test_a_truncated_volume_is_refused():
    with pytest.raises(limits.Damaged, match="NIfTI"):
        decode(nifti()[:-9])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.integers(0, 352), st.binary(min_size=1, max_size=4))
def test_damage_gives_an_image_or_a_refusal(at, noise):
    data = bytearray(nifti())
    data[at : at + len(noise)] = noise
    try:
        assert render(decode(bytes(data)).frames[0]).dtype == np.uint8
    except Refusal as refusal:
        assert "\n" not in str(refusal)
