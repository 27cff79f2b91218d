"""The allow-list. A stored fact is a number or one of our own words, never the header's text."""

import re
from datetime import date

from pydicom import Dataset

from retrieval.engine.imaging.dicom import anatomy, geometry, kinds, sorting, tags
from retrieval.engine.imaging.header import OLDEST_AGE, Header
from retrieval.engine.imaging.identity import identity_words, is_placeholder

_MODALITIES = frozenset({"CT", "MR", "US", "MG", "DX", "CR", "NM", "PT", "XA", "RF"})
# Their series hold separate views, not slices.
_PROJECTIONS = frozenset({"MG", "DX", "CR", "US"})
_UNITS_IN_A_YEAR = {"Y": 1, "M": 12, "W": 52, "D": 365}
_NAMES = ("PatientName", "OtherPatientNames", "PatientBirthName")
_NUMBERS = ("PatientID", "OtherPatientIDs", "AccessionNumber")


def read_header(dataset: Dataset, frames: int) -> Header:
    modality = tags.text(dataset, "Modality").upper()
    sex = tags.text(dataset, "PatientSex").upper()
    body_part = anatomy.body_part(dataset)
    series = tags.text(dataset, "SeriesInstanceUID")
    slices = tuple(sorting.slice_of(dataset, index) for index in range(frames))
    is_placed, is_screen = bool(slices[0].normal), kinds.is_screen(dataset)
    stack = tags.text(dataset, "ConcatenationUID")  # one multi-frame image, in several files
    number = tags.number(dataset, "InConcatenationNumber" if stack else "InstanceNumber")
    if series and frames == 1 and (is_placed or modality not in _PROJECTIONS):
        traits = (tags.text(dataset, trait) for trait in ("Rows", "Columns", "SamplesPerPixel"))
        stack = " ".join([series, str(is_screen), *traits])
    reference = tags.text(dataset, "FrameOfReferenceUID") or series
    others = tags.items(dataset, "OtherPatientIDsSequence")
    identity = identity_words(
        _texts([dataset], _NAMES),
        _texts([dataset, *others], _NUMBERS),
    )
    patient = tags.text(dataset, "PatientID")
    return Header(
        format="DICOM",
        frames=frames,
        modality=modality if modality in _MODALITIES else "",
        age=_age(dataset),
        sex=sex if sex in ("F", "M") else "",
        body_part=body_part,
        case_type=anatomy.case_type(modality, body_part),
        side=geometry.side(dataset, 0),
        view=geometry.view(dataset),
        shows_identity=kinds.shows_identity(dataset),
        is_screen=is_screen,
        is_raw=kinds.is_raw(dataset),
        patient="" if is_placeholder(patient) else patient,
        identity=identity,
        study=tags.text(dataset, "StudyInstanceUID") or series,
        stack=stack,
        series_number=int(tags.number(dataset, "SeriesNumber")),
        frame_of_reference=reference if is_placed else "",
        instance_number=int(number),
        slices=slices,
        instance=tags.text(dataset, "SOPInstanceUID"),
    )


def _texts(datasets: list[Dataset], keywords: tuple[str, ...]) -> list[str]:
    return [
        str(found)
        for dataset in datasets
        for keyword in keywords
        for found in tags.values(dataset, keyword)
    ]


def _age(dataset: Dataset) -> int | None:
    stated = re.fullmatch(r"([0-9]{1,3})([YMWD]?)", tags.text(dataset, "PatientAge").upper())
    if stated and stated[0] != "000Y":  # an anonymiser's blank: babies are aged in days or months
        years = int(stated[1]) // _UNITS_IN_A_YEAR[stated[2] or "Y"]
    else:
        try:
            born = date.fromisoformat(tags.text(dataset, "PatientBirthDate"))
            seen = date.fromisoformat(tags.text(dataset, "StudyDate"))
        except ValueError:
            return None
        if born == seen:  # both set to one dummy date
            return None
        years = seen.year - born.year - ((seen.month, seen.day) < (born.month, born.day))
    return min(years, OLDEST_AGE) if years >= 0 else None
