"""What a file's name suggests that it holds."""

import posixpath
import re
import unicodedata

from retrieval.engine.imaging import EXTENSIONS

_RARER_EXTENSIONS = (".dicom", ".ima", ".jfif", ".ppm")
_IMAGE_EXTENSION = re.compile(
    f"({'|'.join(map(re.escape, EXTENSIONS + _RARER_EXTENSIONS))})$", re.IGNORECASE
)
_OTHER_FILE = re.compile(
    r"(^|/)(\.|(dicomdir|licen[cs]e|readme|version|lockfile)$)|\.\d*[a-z]\w{0,7}$", re.IGNORECASE
)
UNREAD_TABLES = (".xls", ".ods")
TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", *UNREAD_TABLES)


def loosely(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def has_image_extension(name: str) -> bool:
    return bool(_IMAGE_EXTENSION.search(name))


def may_be_image(name: str) -> bool:
    """DICOM files often have no extension, or a number for one."""
    return has_image_extension(name) or not _OTHER_FILE.search(name)


def without_image_extension(name: str) -> str:
    return _IMAGE_EXTENSION.sub("", name)


def stem(name: str) -> str:
    return without_image_extension(posixpath.basename(name))


def is_table(name: str) -> bool:
    return name.casefold().endswith(TABLES)


def may_be_dicom(name: str) -> bool:
    return not has_image_extension(name) or name.casefold().endswith((".dcm", ".dicom", ".ima"))


def is_plain_picture(name: str) -> bool:
    """Must it hold an image? A DICOM or NIfTI file may be a report or a label map instead."""
    return not may_be_dicom(name) and not name.casefold().endswith((".nii", ".nii.gz"))
