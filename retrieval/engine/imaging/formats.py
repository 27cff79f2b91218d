"""Name a file's format by how it begins."""

import re

from retrieval.engine.imaging.limits import NotAnImage

#: What the files that can be read are usually called.
EXTENSIONS = (
    *(".dcm", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".bmp", ".gif", ".webp"),
    *(".heic", ".heif", ".avif", ".nii", ".nii.gz"),
)
START_BYTES = 348
NOT_AN_IMAGE = "The file is not an image. Use DICOM, NIfTI, PNG, JPEG, HEIC, TIFF or PGM."

_IMAGES = {
    # First, because its preamble is free to look like another format. Without one, it starts with
    # an early element of group 2 or 8, in either byte order, and then its type or a short length.
    "DICOM": rb".{128}DICM|(?:[\x02\x08]\0.\0|\0\x08\0.)(?:[A-Z]{2}|.\0\0\0)",
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "PGM": rb"P[2356]\s",
    "GIF": rb"GIF8[79]a",
    "WebP": rb"RIFF.{4}WEBP",
    "BMP": rb"BM",
    "AVIF": rb".{4}ftyp(?:.{4}){0,6}avi[fs]",  # among its brands
    "HEIC": rb".{4}ftyp(?:he[iv][cxms]|m[is]f1)",
    "NIfTI": rb"(?:\x5c\x01\0\0|\0\0\x01\x5c).{340}n\+1\0|.{4}n\+2\0",
}
_VIDEOS = {
    "a QuickTime": rb".{4}(?:ftypqt  |moov|mdat|wide)(?=.*\0)",
    "an MP4": rb".{4}ftyp(?!M4[AB] |crx )",
    "an AVI": rb"RIFF.{4}AVI ",
    "a WebM or Matroska": rb"\x1a\x45\xdf\xa3",
    "an MPEG": rb"\0\0\x01[\xb3\xba]|G[\0\x40].{186}G",
    "a Windows Media": rb"\x30\x26\xb2\x75",
    "a Flash": rb"FLV\x01",
}
_OTHERS = {
    "a zip or an Office document, not an image.": rb"PK\x03\x04",
    "a PDF. Save its pictures as PNG or JPEG, and add those.": rb"%PDF-",
    "the header of an Analyze or NIfTI pair. Save the volume as one .nii or .nii.gz file.": (
        rb"\x5c\x01\0\0|\0\0\x01\x5c"
    ),
}


def image_format(start: bytes) -> str | None:
    return _first_match(_IMAGES, start)


def why_not(start: bytes) -> NotAnImage:
    if video := _first_match(_VIDEOS, start):
        return NotAnImage(
            f"The file is {video} video, which is not read. Export the clip as DICOM, or save "
            "its frames as pictures."
        )
    other = _first_match(_OTHERS, start)
    return NotAnImage(f"The file is {other}" if other else NOT_AN_IMAGE)


def _first_match(patterns: dict[str, bytes], start: bytes) -> str | None:
    return next((name for name, mark in patterns.items() if re.match(mark, start, re.DOTALL)), None)
