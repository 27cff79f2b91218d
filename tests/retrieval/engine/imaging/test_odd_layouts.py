"""Files that bend their standard, or use its corners, and were once shown wrong."""

import io

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pydicom import encaps, uid

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import Display, decode_key, render, to_png
from tests.support.dicom import dataset, dicom, item, saved

GREY = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (48, 1))
COLOUR = np.dstack([GREY, GREY[:, ::-1], GREY // 2])


def shown(data):
    return render(decode_key(data)[0]).astype(int)


def jpeg_dicom(**tags):
    Image.fromarray(COLOUR).save(jpeg := io.BytesIO(), "JPEG", quality=98, subsampling=0)
    made = dataset(COLOUR, photometric="YBR_FULL", **tags)
    made.PixelData = encaps.encapsulate([jpeg.getvalue()])
    made.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    return saved(made)


def test_a_jpeg_keeps_its_own_layout_whatever_the_header_says():
    assert_allclose(shown(jpeg_dicom(PlanarConfiguration=1)), COLOUR, atol=6)


def test_a_jpeg_of_another_shape_than_its_header_is_refused():
    with pytest.raises(Refusal, match="JPEG Baseline"):
        shown(jpeg_dicom(Rows=64, Columns=48))


@pytest.mark.parametrize("scale", [1, 257])
def test_colour_in_16_bit_words(scale):
    assert_array_equal(shown(dicom(COLOUR.astype(np.uint16) * scale, photometric="RGB")), COLOUR)


def test_fewer_than_eight_bits_reach_white():
    assert_allclose(shown(dicom(GREY >> 2, BitsStored=6, HighBit=5)), GREY * (255 / 252), atol=1)


@pytest.mark.parametrize("pixels", [(GREY - 128).view(np.int8), GREY.astype(np.uint32) << 24])
def test_a_tiff_keeps_its_sign(pixels):
    assert_array_equal(decode_key(cv2.imencode(".tif", pixels)[1].tobytes())[0].pixels, pixels)


@pytest.mark.parametrize(("number", "kept"), [("ANONYMOUS", ""), ("0000", ""), ("Anon7", "Anon7")])
def test_an_anonymisers_placeholder_is_no_patient(number, kept):
    assert decode_key(dicom(PatientID=number))[1].patient == kept


@pytest.mark.parametrize(
    ("photometric", "marker"), [("RGB", b""), ("YBR_FULL", b"\xff\xee\0\x0eAdobe\0d\0\0\0\0\x01")]
)
def test_a_jpegs_colours_are_converted_exactly_once(photometric, marker):
    Image.fromarray(COLOUR).save(jpeg := io.BytesIO(), "JPEG", quality=98, subsampling="4:2:2")
    made = dataset(COLOUR, photometric=photometric)
    made.PixelData = encaps.encapsulate([b"\xff\xd8" + marker + jpeg.getvalue()[20:]])  # no JFIF
    made.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    assert_allclose(shown(saved(made)), COLOUR, atol=8)


def table(first, values, bits):
    made = item()
    made.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(values), first, bits])
    made.add_new("LUTData", "OW", np.asarray(values, "<u2").tobytes())
    return [made]


@pytest.mark.parametrize("bits", [12, 16])
def test_a_voi_table_may_start_below_nought_and_overstate_its_depth(bits):
    tags = {"RescaleIntercept": -1024, "VOILUTSequence": table(-1024, np.arange(256) * 16, bits)}
    data = dicom(GREY.astype(np.uint16), syntax=uid.ImplicitVRLittleEndian, **tags)
    assert_allclose(shown(data), GREY, atol=1)


def test_an_angiograms_modality_table_is_not_for_display():
    tags = {"ModalityLUTSequence": table(0, np.geomspace(1, 60000, 256), 16)}
    assert_array_equal(
        shown(dicom(GREY, SOPClassUID=uid.XRayAngiographicImageStorage, **tags)), GREY
    )


RECTANGLE = {
    "ShutterLeftVerticalEdge": 2,
    "ShutterRightVerticalEdge": 4,
    "ShutterUpperHorizontalEdge": 1,
    "ShutterLowerHorizontalEdge": 2,
}
CIRCLE = {"CenterOfCircularShutter": [2, 3], "RadiusOfCircularShutter": 1}


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(
    ("shapes", "tags", "visible"),
    [
        ("RECTANGULAR", RECTANGLE, "01110 01110 00000"),
        ("CIRCULAR", CIRCLE, "00100 01110 00100"),
        (["RECTANGULAR", "CIRCULAR"], RECTANGLE | CIRCLE, "00100 01110 00000"),
        ("POLYGONAL", {"VerticesOfThePolygonalShutter": [1, 1, 3, 1, 3, 3]}, "10000 11000 11100"),
        ("RECTANGULAR", dict.fromkeys(RECTANGLE, 0), "11111 11111 11111"),
    ],
)
def test_outside_a_shutter_is_black(shapes, tags, visible, photometric):
    tags = tags | {"ShutterShape": shapes, "WindowCenter": 500, "WindowWidth": 400}
    image = shown(dicom(np.full((3, 5), 500, np.uint16), photometric=photometric, **tags))
    assert " ".join("".join(str(int(value > 0)) for value in row) for row in image) == visible


@pytest.mark.parametrize("as_dicom", [False, True])
def test_padding_and_metal_do_not_set_the_range(as_dicom):
    tissue = np.random.default_rng(0).integers(-160, 240, (128, 128)).astype(np.int16)
    tissue[:20], tissue[:6], tissue[60:63, 60:63] = -1024, -3024, 3000
    data = dicom(tissue) if as_dicom else to_png(tissue.view(np.uint16) + 2**15)
    assert np.ptp(shown(data)[70:]) > 75


@pytest.mark.parametrize("side", [4, 64])
def test_a_deep_picture_without_outliers_keeps_its_own_range(side):
    pixels = np.zeros((128, 128), np.uint16)
    pixels[:side, :16] = np.arange(16 * side).reshape(side, 16) * 3 + 20
    assert decode_key(to_png(pixels))[0].display == Display()
