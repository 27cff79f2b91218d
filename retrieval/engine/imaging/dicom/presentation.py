"""How a DICOM frame is meant to be shown (PS3.3 C.7.6.3 and C.11)."""

from dataclasses import replace

import numpy as np
from pydicom import Dataset, uid
from pydicom.pixels.processing import apply_color_lut

from retrieval.engine.imaging import limits
from retrieval.engine.imaging.dicom import geometry, shutters, tags
from retrieval.engine.imaging.display import window_without_outliers
from retrieval.engine.imaging.frames import Display, Frame, Lut, aspect_of, normalised
from retrieval.engine.imaging.packing import Samples
from retrieval.engine.imaging.redaction import blacked_out

# Their modality LUT leads back to X-ray intensity, for measuring, and not on to display (C.8.7.1).
_FLUOROSCOPY = (uid.XRayAngiographicImageStorage, uid.XRayRadiofluoroscopicImageStorage)


def presented(dataset: Dataset, index: int, pixels: Samples) -> Frame:
    spacing = geometry.spacing(dataset, index)
    aspect = aspect_of(spacing or tags.numbers(dataset, "PixelAspectRatio"))
    photometric = tags.text(dataset, "PhotometricInterpretation")
    if photometric == "PALETTE COLOR":
        pixels = _in_eight_bits(apply_color_lut(pixels, dataset)[..., :3], 16)
        display = Display(aspect=aspect)
    elif pixels.ndim == 3:
        pixels = _in_eight_bits(pixels, int(tags.number(dataset, "BitsStored", 16)))
        display = Display(aspect=aspect)
    else:
        display = _grey_display(dataset, index, pixels, aspect, photometric == "MONOCHROME1")
    frame = Frame(normalised(pixels), display, spacing, geometry.placement(dataset, index))
    limits.check_size(*frame.size)
    # The pixels go too: text under a shutter would be stored where no one could see it.
    hidden = shutters.hidden(dataset, index, pixels.shape, aspect)
    return frame if hidden is None else blacked_out(frame, hidden)


def _in_eight_bits(colours: Samples, bits: int) -> Samples:
    """Some scanners put 8-bit colours in 16-bit words: shifted, those would be black."""
    if colours.dtype == np.uint8:
        return colours
    return (colours >> bits - 8 if colours.max() > 255 else colours).astype(np.uint8)


def _grey_display(
    dataset: Dataset, index: int, pixels: Samples, aspect: float, white_is_least: bool
) -> Display:
    rescale = tags.functional_group(dataset, index, "PixelValueTransformationSequence")
    voi = tags.functional_group(dataset, index, "FrameVOILUTSequence")
    centres, widths = tags.numbers(voi, "WindowCenter"), tags.numbers(voi, "WindowWidth")
    window = (centres[0], widths[0]) if centres and widths and widths[0] > 0 else None
    function = tags.text(voi, "VOILUTFunction")
    padding = _padding(dataset, pixels)
    # A window hides true padding anyway, and "padding" amid real values would speckle the image.
    if window and padding and pixels.min() < padding[0] and padding[1] < pixels.max():
        padding = None
    slope = tags.number(rescale, "RescaleSlope") or 1.0
    intercept = tags.number(rescale, "RescaleIntercept", 0.0)
    is_signed = pixels.dtype.kind != "u"
    modality_lut = None
    if tags.text(dataset, "SOPClassUID") not in _FLUOROSCOPY:
        modality_lut = _lut(rescale, "ModalityLUTSequence", is_signed)
    may_be_negative = not modality_lut and (is_signed or min(slope, intercept) < 0)
    display = Display(
        slope=slope,
        intercept=intercept,
        modality_lut=modality_lut,
        window=window,
        function=function if window and function in ("SIGMOID", "LINEAR_EXACT") else "LINEAR",
        voi_lut=None if window else _lut(voi, "VOILUTSequence", may_be_negative),
        # MONOCHROME1 files may also say INVERSE, and mean the same single inversion.
        invert=white_is_least or tags.text(dataset, "PresentationLUTShape") == "INVERSE",
        padding=padding,
        aspect=aspect,
    )
    bits = int(tags.number(dataset, "BitsStored", 8))
    if 0 < bits < 8 and display == Display(invert=display.invert, aspect=aspect):
        # Plain bytes are shown as they are, and these would be all but black.
        return replace(display, window=(2.0 ** (bits - 1), 2.0**bits))
    is_unguided = not (window or display.voi_lut or modality_lut or padding)
    if is_unguided and pixels.itemsize == 2 and tags.text(dataset, "Modality") == "CT":
        window = window_without_outliers(pixels * slope + intercept)
        return replace(display, window=window, function="LINEAR_EXACT") if window else display
    return display


def _lut(dataset: Dataset, keyword: str, signed_input: bool) -> Lut | None:
    if not (luts := tags.items(dataset, keyword)):
        return None
    entries, first, bits = map(int, tags.values(luts[0], "LUTDescriptor"))
    entries = entries % 2**16 or 2**16
    # Implicit VR does not say whether this is signed: what it looks up decides (C.11.2.1.1).
    if signed_input and first >= 2**15:
        first -= 2**16
    data = tags.value(luts[0], "LUTData")
    if isinstance(data, bytes):
        order = ">" if luts[0].original_encoding[1] is False else "<"
        data = np.frombuffer(data, f"{order}u2" if len(data) >= 2 * entries else "u1")
    table = np.array(data, ndmin=1)[:entries].astype(np.uint16)
    used = max(int(table.max()).bit_length(), 1)
    # Some makers state the size of the words, and 12 bits in 16 would show all but black.
    is_overstated = keyword == "VOILUTSequence" and bits >= 16 and 8 <= used <= 14
    return Lut.of(table, first, used if is_overstated else max(min(bits, 16), used))


def _padding(dataset: Dataset, pixels: Samples) -> tuple[float, float] | None:
    ends = tags.numbers(dataset, "PixelPaddingValue")[:1]
    if not ends:
        return None
    ends += tags.numbers(dataset, "PixelPaddingRangeLimit")[:1]
    if pixels.dtype == np.int16:  # the value is often written unsigned all the same
        ends = [end - 2**16 if end >= 2**15 else end for end in ends]
    return min(ends), max(ends)
