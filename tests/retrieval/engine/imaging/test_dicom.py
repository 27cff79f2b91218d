import io
import subprocess
import sys

import gdcm
import numpy as np
import pydicom
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import NotAnImage, decode, levels, limits, open_image, render
from tests.support.dicom import RAMP, dataset, dicom, item, saved

THREE = np.array([[0, 20, 100]], np.uint16)
SYNTAXES = [
    *(uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian),
    *(uid.DeflatedExplicitVRLittleEndian, uid.RLELossless),
    *(uid.JPEGLSLossless, uid.JPEG2000Lossless),
]


def first(data):
    return decode(data).frames[0]


def shown(pixels=THREE, **tags):
    return render(first(dicom(pixels, **tags)))[0].tolist()


def encoded_as(syntax, stream, pixels=RAMP, **tags):
    made = dataset(pixels, **tags)
    made.file_meta.TransferSyntaxUID = syntax
    made.PixelData = encapsulate([stream], fragments_per_frame=2)
    return saved(made)


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.keyword)
def test_every_lossless_encoding_gives_the_same_frames(syntax):
    stack = np.stack([RAMP, -RAMP, RAMP // 2])
    frames = decode(dicom(stack, syntax=syntax)).frames
    assert_array_equal([frame.pixels for frame in frames], stack)
    assert frames[0].pixels.dtype == np.int16


@pytest.mark.parametrize(("implicit", "little"), [(True, True), (False, True), (False, False)])
def test_file_without_a_preamble_is_recognised(implicit, little):
    made, file = dataset(), io.BytesIO()
    del made.file_meta
    made.PixelData = (RAMP if little else RAMP.byteswap()).tobytes()
    pydicom.dcmwrite(file, made, implicit_vr=implicit, little_endian=little)
    assert_array_equal(first(file.getvalue()).pixels, RAMP)


def test_jpeg_in_ybr_has_true_colours():
    orange, stream = np.full((16, 16, 3), (220, 120, 20), np.uint8), io.BytesIO()
    Image.fromarray(orange).save(stream, "JPEG")
    data = encoded_as(uid.JPEGBaseline8Bit, stream.getvalue(), orange, photometric="YBR_FULL")
    assert_allclose(first(data).pixels, orange, atol=3)


@pytest.mark.parametrize(
    ("syntax", "error"), [("JPEGLosslessProcess14_1", 0), ("JPEGExtendedProcess2_4", 20)]
)
def test_twelve_bit_jpeg(syntax, error, tmp_path):
    pixels, path = (RAMP + 1000).astype(np.uint16), tmp_path / "image"
    path.write_bytes(dicom(pixels, BitsStored=12, HighBit=11))
    # pydicom cannot write these.
    reader, change, writer = (
        gdcm.ImageReader(),
        gdcm.ImageChangeTransferSyntax(),
        gdcm.ImageWriter(),
    )
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    assert pydicom.dcmread(path).file_meta.TransferSyntaxUID.is_compressed
    assert_allclose(first(path.read_bytes()).pixels, pixels, atol=error)


def test_planar_colour():
    colour = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    planes = colour.transpose(2, 0, 1).tobytes()
    data = dicom(colour, photometric="RGB", PlanarConfiguration=1, PixelData=planes)
    assert_array_equal(first(data).pixels, colour)


def test_palette_colour():
    tables = {"Red": [0, 65535], "Green": [0, 0x8000], "Blue": [65535, 0]}
    tags = {}
    for colour, table in tables.items():
        tags[f"{colour}PaletteColorLookupTableDescriptor"] = [2, 0, 16]
        tags[f"{colour}PaletteColorLookupTableData"] = np.array(table, "<u2").tobytes()
    indices = np.array([[0, 1]], np.uint8)
    assert shown(indices, photometric="PALETTE COLOR", **tags) == [[0, 0, 255], [255, 128, 0]]


def test_rescale_and_the_first_window():
    tags = {
        "RescaleSlope": 2,
        "RescaleIntercept": -40,
        "WindowCenter": [0.5, 9],
        "WindowWidth": [3, 9],
    }
    assert levels(first(dicom(THREE, **tags))).values.tolist() == [[-40, 0, 160]]
    assert shown(**tags) == [0, 128, 255]


@pytest.mark.parametrize("shape", [None, "INVERSE"])
def test_monochrome1_is_inverted_once(shape):
    assert shown(photometric="MONOCHROME1", PresentationLUTShape=shape) == [255, 204, 0]


@pytest.mark.parametrize("keyword", ["ModalityLUTSequence", "VOILUTSequence"])
def test_lookup_tables(keyword):
    lut = item(LUTDescriptor=[3, 19, 12], LUTData=np.array([4095, 0, 819], "<u2").tobytes())
    assert shown(**{keyword: [lut]}) == [255, 0, 51]


def test_padding_does_not_set_the_window():
    pixels = np.array([[-2000, 0, 20, 100]], np.int16)
    assert shown(pixels, PixelPaddingValue=-2000) == [0, 0, 51, 255]


def test_overlay_in_unused_bits_is_dropped():
    assert_array_equal(first(dicom(THREE | 0x8000, BitsStored=12, HighBit=11)).pixels, THREE)


def test_bits_stored_at_the_top_of_the_word():
    assert_array_equal(first(dicom(THREE << 4, BitsStored=12, HighBit=15)).pixels, THREE)


def test_oblong_pixels_are_stretched():
    frame = first(dicom(PixelSpacing=[1.0, 0.5]))
    assert (frame.spacing, frame.size, render(frame).shape) == ((1, 0.5), (64, 96), (96, 64))


def test_enhanced_file_takes_settings_and_order_from_functional_groups():
    shared = item(
        PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=-1024)],
        PixelMeasuresSequence=[item(PixelSpacing=[0.4, 0.4])],
    )
    each = [
        item(
            FrameVOILUTSequence=[item(WindowCenter=z, WindowWidth=100)],
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, z])],
        )
        for z in (2, 3, 1)
    ]
    data = dicom(
        np.stack([THREE + z for z in (2, 3, 1)]),
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=each,
    )
    assert [
        (f.pixels[0, 0], f.display.window[0], f.display.intercept, f.spacing)
        for f in decode(data).frames
    ] == [(z, z, -1024, (0.4, 0.4)) for z in (1, 2, 3)]


@pytest.mark.parametrize(
    ("tags", "age"),
    [
        ({"PatientAge": "045Y"}, 45),
        ({"PatientAge": "018M"}, 1),
        ({"PatientAge": "097Y"}, 90),
        ({"PatientAge": "000Y"}, None),
        ({"PatientBirthDate": "19800615", "StudyDate": "20200614"}, 39),
    ],
)
def test_age(tags, age):
    assert open_image(dicom(**tags)).header.age == age


@pytest.mark.parametrize(
    ("tags", "case_type"),
    [
        ({"BodyPartExamined": "HEAD"}, "cerebral"),
        ({"Modality": "MG"}, "mammogram"),
        ({"Modality": "US", "StudyDescription": "US left breast"}, "breast ultrasound"),
        ({"StudyDescription": "CT chest, abdomen and pelvis"}, ""),
        ({"BodyPartExamined": "ELBOW", "SeriesDescription": "Radial head"}, "musculoskeletal"),
        ({"SeriesDescription": "Left femoral neck"}, "musculoskeletal"),
        ({"SeriesDescription": "Head of pancreas"}, "abdominal"),
        ({"StudyDescription": "MRI thoracic spine, head first"}, "spine"),
        ({"StudyDescription": "MRI brain and orbits"}, "cerebral"),
        ({"StudyDescription": "CT head and neck"}, "head and neck"),
        ({"StudyDescription": "CT abdomen and pelvis"}, "abdominal"),
        ({"AnatomicRegionSequence": [item(CodeMeaning="Prostate")]}, "pelvis"),
        ({"BodyPartExamined": "HEART"}, "cardiac"),
        ({"BodyPartExamined": "CAROTID"}, "vascular"),
        ({"BodyPartExamined": "WHOLEBODY", "SeriesDescription": "Head to thigh"}, ""),
    ],
)
def test_case_type(tags, case_type):
    assert open_image(dicom(**tags)).header.case_type == case_type


def test_header_text_is_neither_kept_nor_logged():
    places = ("Modality", "BodyPartExamined", "PatientSex", "PatientName", "PatientID")
    data = dicom(**dict.fromkeys(places, "QUIMBY"), SpecificCharacterSet="ISO_IR 100")
    # In a process of its own, because pytest replaces the warning filters.
    program = (
        "import logging, sys; logging.basicConfig(level=1)\n"
        "from retrieval.engine.imaging import decode; print(decode(sys.stdin.buffer.read()))"
    )
    bad = data.replace(b"ISO_IR 100", b"QUIMBY 100")
    run = subprocess.run([sys.executable, "-c", program], input=bad, capture_output=True)
    assert b"format='DICOM'" in run.stdout
    assert b"QUIMBY" not in (run.stdout + run.stderr).upper()


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.keyword)
def test_truncated_pixels_are_refused(syntax):
    with pytest.raises(limits.Damaged, match="truncated"):
        decode(dicom(syntax=syntax)[:-40])


@pytest.mark.parametrize(
    ("kind", "reason"),
    [(uid.RTPlanStorage, "RT Plan"), (uid.MediaStorageDirectoryStorage, "DICOMDIR")],
)
def test_dicom_without_an_image_says_what_it_is(kind, reason):
    with pytest.raises(NotAnImage, match=reason):
        decode(dicom(None, SOPClassUID=kind))


@pytest.mark.parametrize(
    ("syntax", "name"), [(uid.MPEG2MPML, "MPEG2"), (uid.JPEG2000, "JPEG 2000")]
)
def test_what_cannot_be_decoded_is_refused_by_its_encoding(syntax, name):
    with pytest.raises(Refusal, match=name):
        decode(encoded_as(syntax, b"not a stream"))


@pytest.mark.parametrize("tags", [{"Rows": 9000, "Columns": 9000}, {"NumberOfFrames": 5001}])
def test_limits_hold_before_decoding(tags):
    with pytest.raises(limits.TooLarge):
        open_image(dicom(**tags))


def test_deflate_is_bounded(monkeypatch):
    monkeypatch.setattr(limits, "MAX_INFLATED_BYTES", 1000)
    with pytest.raises(limits.TooLarge, match="deflated"):
        open_image(dicom(syntax=uid.DeflatedExplicitVRLittleEndian))


WINDOWED = dicom(
    WindowCenter=40, WindowWidth=400, RescaleSlope=1, PixelSpacing=[1, 1], SOPInstanceUID="1.2"
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(128, len(WINDOWED) - RAMP.nbytes), st.binary(min_size=1, max_size=3))
def test_damage_gives_an_image_or_a_refusal(at, noise):
    try:
        assert render(first(WINDOWED[:at] + noise + WINDOWED[at + len(noise) :])).dtype == np.uint8
    except Refusal as refusal:
        assert "\n" not in str(refusal)
