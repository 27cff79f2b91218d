"""DICOM files that have pixels, but are not plain images of a patient."""

import re
from collections.abc import Callable

from pydicom import Dataset, uid

from retrieval.engine.imaging import content
from retrieval.engine.imaging.dicom import tags
from retrieval.engine.imaging.display import render
from retrieval.engine.imaging.frames import Frame
from retrieval.engine.imaging.limits import NotAnImage

_SEGMENTATIONS = "1.2.840.10008.5.1.4.1.1.66."  # the family of classes
_DOSE_GRID = "The file is a radiotherapy dose grid, not an image of the patient."
_PAGE = "The file is a page of text, such as a dose report, which may name the patient."
# How makers describe their dose and protocol pages, in Image Type or in the series' description.
_PAGE_TITLES = re.compile(
    r"\bdose (report|info|record|summary|sheet|screen)|\bdosereport|\bpatient protocol"
    r"|\bexam (summary|protocol)|\bsom prot\b|\b(request|consent) form|\bscanned doc"
)
_SCANNED_DOCUMENT = "SD"


def shows_identity(dataset: Dataset) -> bool:
    return tags.text(dataset, "BurnedInAnnotation").upper() == "YES"


def is_screen(dataset: Dataset) -> bool:
    # Every ultrasound is a screen of sorts, and some makers say so.
    stated = "".join(tags.words(dataset, "ImageType"))
    return "screen" in stated and tags.text(dataset, "Modality") != "US"


def is_raw(dataset: Dataset) -> bool:
    intent = tags.words(dataset, "PresentationIntentType")
    return "processing" in intent or _class(dataset).name.endswith("For Processing")


def check_header(dataset: Dataset) -> None:
    modality, kind = tags.text(dataset, "Modality").upper(), _class(dataset)
    if modality == "SEG" or kind.startswith(_SEGMENTATIONS):
        raise NotAnImage(content.MASK)
    if modality == "RTDOSE" or kind == uid.RTDoseStorage:
        raise NotAnImage(_DOSE_GRID)
    titles = " ".join(tags.words(dataset, "ImageType", "SeriesDescription"))
    is_scanned = tags.text(dataset, "ConversionType") == _SCANNED_DOCUMENT
    # Paper may be handwritten, which the text finder does not know.
    if modality == "DOC" or _PAGE_TITLES.search(titles) or is_scanned:
        raise NotAnImage(_PAGE)


def check_pixels(dataset: Dataset, decode: Callable[[], Frame]) -> None:
    """Look at a frame of a file whose header gives cause for doubt."""
    if is_screen(dataset) or shows_identity(dataset):
        if content.is_page_of_text(render(decode())):
            raise NotAnImage(_PAGE)
        return
    titles = set(tags.words(dataset, "ImageType", "SeriesDescription"))
    doubtful = titles & {"mask", "masks", "roi", "seg", "segmentation", "label", "labels"}
    if doubtful and content.is_label_map(decode().pixels):
        raise NotAnImage(content.MASK)


def _class(dataset: Dataset) -> uid.UID:
    return uid.UID(tags.text(dataset, "SOPClassUID"))
