import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image, PngImagePlugin, TiffImagePlugin

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import NotAnImage, decode, decode_key, limits, render

GREY = np.random.default_rng(0).integers(0, 256, (24, 32), np.uint8)
DEEP = GREY.astype(np.uint16) * 15 + 7
COLOUR = np.dstack([GREY, GREY // 2, 255 - GREY])


def saved(image, format, **options):
    file = io.BytesIO()
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(file, format, **options)
    return file.getvalue()


def pixels_of(data):
    (frame,) = decode(data).frames
    return frame.pixels


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("pixels", [GREY, DEEP, COLOUR], ids=["grey", "deep", "colour"])
def test_lossless_formats_keep_every_value(format, pixels):
    decoded = pixels_of(saved(pixels, format))
    assert decoded.dtype == pixels.dtype
    assert_array_equal(decoded, pixels)


def test_twelve_bit_pgm_keeps_its_values():
    assert_array_equal(pixels_of(b"P5\n# note\n32 24\n4095\n" + DEEP.astype(">u2").tobytes()), DEEP)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P"])
def test_grey_saved_as_colour_is_one_channel(mode):
    assert_array_equal(pixels_of(saved(Image.fromarray(GREY).convert(mode), "PNG")), GREY)


@pytest.mark.parametrize("extension", [".png", ".tiff"])
def test_deep_grey_saved_as_colour_keeps_its_depth(extension):
    data = cv2.imencode(extension, np.dstack([DEEP] * 3))[1].tobytes()
    assert_array_equal(pixels_of(data), DEEP)


def test_nothing_survives_under_transparency():
    alpha = np.full_like(GREY, 255)
    alpha[:5] = 0
    decoded = pixels_of(saved(np.dstack([COLOUR, alpha]), "PNG"))
    assert not decoded[:5].any()
    assert_array_equal(decoded[5:], COLOUR[5:])


@pytest.mark.parametrize("format", ["PNG", "TIFF", "JPEG"])
def test_exif_rotation_is_applied(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = pixels_of(saved(GREY, format))
    assert_array_equal(pixels_of(saved(GREY, format, exif=exif)), np.rot90(upright, -1))


def test_deep_tiff_where_zero_is_white_is_inverted():
    (frame,) = decode(saved(np.array([[0, 900]], np.uint16), "TIFF", tiffinfo={262: 0})).frames
    assert render(frame).tolist() == [[255, 0]]


def test_tiff_pages_are_frames_and_previews_are_left_out():
    pages = [Image.fromarray(page) for page in (GREY[:4, :4], GREY // 2, GREY // 3)]
    data = saved(GREY, "TIFF", save_all=True, append_images=pages)
    assert_array_equal([f.pixels for f in decode(data).frames], [GREY, GREY // 2, GREY // 3])
    assert_array_equal(decode_key(data)[0].pixels, GREY // 2)


@pytest.mark.parametrize(("side", "flags"), [(8, 1), (8, 0), (32, 1)])
def test_a_preview_may_come_first(side, flags):
    with TiffImagePlugin.AppendingTiffWriter(file := io.BytesIO()) as pages:
        for page, kind in [(GREY[:side, :side] // 2, flags), (GREY, 0)]:
            Image.fromarray(page).save(pages, "TIFF", tiffinfo={254: kind})
            pages.newFrame()
        assert_array_equal(pixels_of(file.getvalue()), GREY)


def test_a_tiff_of_64_bit_floats():
    assert_array_equal(pixels_of(cv2.imencode(".tif", GREY / 4.0)[1].tobytes()), GREY / 4)


def test_a_png_may_carry_megabytes_of_metadata():
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", "<a/>" * 600_000, zip=True)
    assert_array_equal(pixels_of(saved(GREY, "PNG", pnginfo=notes)), GREY)


@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0)])
def test_a_drawing_stays_visible(ink, ground):
    drawing = np.full((40, 40, 4), (ink, ink, ink, 0), np.uint8)
    drawing[20, :, 3] = 255
    assert pixels_of(saved(drawing, "PNG"))[19:21, 0].tolist() == [ground, ink]
    assert decode_key(saved(drawing, "PNG"), as_mask=True)[0].pixels[0, 0] == 0


def test_nothing_survives_under_deep_transparency():
    alpha = np.full_like(DEEP, 65535)
    alpha[:5] = 0
    data = cv2.imencode(".png", np.dstack([DEEP, DEEP, DEEP, alpha]))[1].tobytes()
    assert_array_equal(pixels_of(data), DEEP * (alpha > 0))


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "empty"), (b"file,case\n", "not an image"), (b"BMI: 23", "not an")]
)
def test_other_files_are_not_images(data, cause):
    with pytest.raises(NotAnImage, match=cause):
        decode(data)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "PPM"])
def test_truncated_file_is_refused(format):
    data = saved(COLOUR, format)
    with pytest.raises(limits.Damaged, match="truncated"):
        decode(data[: len(data) * 3 // 4])


@pytest.mark.parametrize("side", [9_000, 50_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    data = saved(GREY, "PNG")
    chunk = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(limits.TooLarge, match="64 million"):
        decode(data[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:])


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(["PNG", "JPEG", "TIFF", "PPM"]), st.integers(0, 200), st.binary(max_size=4))
def test_damage_gives_an_image_or_a_refusal(format, at, noise):
    data = bytearray(saved(GREY, format))
    data[at : at + len(noise)] = noise
    try:
        assert render(decode(bytes(data)).frames[0]).dtype == np.uint8
    except Refusal as refusal:
        assert "\n" not in str(refusal)
