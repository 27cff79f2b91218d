"""The manifest's columns: what each is called, what it describes and how it is read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from retrieval.transfer.reading import cells


@dataclass(frozen=True)
class Column:
    """A column's headings are certain or likely.

    A certain one is always read, and a cell that does not fit it fails its row. A likely one may
    mean something else in someone's table. So it is read only if no other heading stands for the
    column, the first in this list being preferred, and a cell that does not fit it is passed over.
    """

    read: Callable[[str], Any]
    certain: str = ""
    likely: str = ""
    of_image: bool = False


def _of_image(read: Callable[[str], Any], certain: str = "", likely: str = "") -> Column:
    return Column(read, certain, likely, of_image=True)


def _of_box(likely: str) -> Column:
    prefixes = ("", "bbox", "box", "roi")
    headings = (prefix + name for name in likely.split() for prefix in prefixes)
    return _of_image(cells.number, likely=" ".join(headings))


COLUMNS = {
    "file": _of_image(
        cells.path,
        "file filename filepath path image imagefile imagepath",
        "imagefilepath imagefilename imagename imageindex imageid imgpath imgname imgfile imgid "
        "img images filenames fname fileid picture dicompath dicomfile dicomid sopinstanceuid "
        "imageuid id patientid",
    ),
    "case": Column(cells.name, "case caseid caseno casenumber caseref casereference reference"),
    "patient": Column(cells.identifier, "patient patientid patientno patientnumber", "subjectid"),
    "type": Column(cells.name, "type casetype"),
    "modality": Column(cells.modality, "modality"),
    "tumour": Column(cells.yes_or_no, "tumour tumor mass"),
    "pathology": Column(cells.pathology, "pathology benignmalignant benignormalignant"),
    "diagnosis": Column(cells.name, "diagnosis finaldiagnosis"),
    "certainty": Column(cells.certainty, "certainty"),
    "age": Column(cells.age, "age ageyears ageinyears", "patientage patientsage ageatstudy"),
    "sex": Column(cells.sex, "sex gender", "patientsex patientssex patientgender"),
    "history": Column(cells.prose, "history clinicalhistory"),
    "findings": Column(cells.prose, "findings finding"),
    "discussion": Column(cells.prose, "discussion teachingpoints"),
    "credit": Column(cells.prose, "credit credits attribution"),
    "caption": _of_image(cells.prose, "caption"),
    "outline": _of_image(cells.outline, "outline outlines"),
    "mask": _of_image(
        cells.paths,
        "mask maskfile maskpath",
        "roimaskfilepath maskfilepath maskfilename masktumorfilename maskname masks",
    ),
    "state": Column(cells.state, "state"),
    "synthetic": Column(cells.yes_or_no, "synthetic"),
    "revision": Column(cells.name, "revision"),
    "stack": _of_image(cells.name, "stack"),
    "key": _of_image(cells.yes_or_no, "key keyimage"),
    "spacing": _of_image(cells.spacing, "spacing pixelspacing"),
    "display": _of_image(cells.display, "display"),
    "samples": _of_image(cells.sample_type, "samples"),
    "further_diagnoses": Column(
        cells.names, likely="furtherdiagnoses furtherdiagnosis otherdiagnoses secondarydiagnoses"
    ),
    "findings_present": Column(cells.names, likely="findingspresent presentfindings"),
    "findings_absent": Column(cells.names, likely="findingsabsent absentfindings"),
    "differential": Column(
        cells.names, likely="differential differentialdiagnosis differentialdiagnoses ddx"
    ),
    "tags": Column(cells.names, likely="tags"),
    "difficulty": Column(cells.difficulty, likely="difficulty"),
    # Not "series" or "study": those often hold a hospital's own numbers.
    "series_name": _of_image(cells.series_name, likely="seriesname"),
    "study_label": _of_image(cells.series_name, likely="studylabel"),
    "annotations": _of_image(cells.annotations, likely="annotations"),
    "placement": _of_image(cells.placement, likely="placement"),
    "finding_keys": Column(str, likely="findingkeys"),
    "frame_of_reference": _of_image(str, likely="frameofreference"),
    "side": _of_image(cells.side, likely="imagelaterality laterality leftorrightbreast"),
    "view": _of_image(cells.view, likely="viewposition imageview view projection appa"),
    "label": Column(
        cells.labels,
        likely="findinglabels findinglabel findingcategories diagnoses classname lesiontype "
        "label labels class classification category disease abnormalitytype dx",
    ),
    "x": _of_box("xmin minx left xleft x0 x1 x"),
    "y": _of_box("ymin miny top ytop y0 y1 y"),
    "x_max": _of_box("xmax maxx right xright x2 x1"),
    "y_max": _of_box("ymax maxy bottom ybottom y2 y1"),
    "x_centre": _of_box("xcentre xcenter centrex centerx cx"),
    "y_centre": _of_box("ycentre ycenter centrey centery cy"),
    "width": _of_box("w width"),
    "height": _of_box("h height"),
    "box": _of_image(cells.box, likely="box"),
}
#: The ways of giving a box, the surest first: beside corners, a width is often the image's own.
BOXES = (
    ("x", "y", "x_max", "y_max"),
    ("x", "y", "width", "height"),
    ("x_centre", "y_centre", "width", "height"),
    ("box",),
)
BOX_COLUMNS = frozenset(name for form in BOXES for name in form)
EXPORTED = [name for name in COLUMNS if name not in {"mask", "side", "view", "label", *BOX_COLUMNS}]

_CERTAIN = {heading: name for name, column in COLUMNS.items() for heading in column.certain.split()}


def squeezed(heading: str) -> str:
    return re.sub(r"[\W_]", "", cells.folded(heading))


def plain(heading: str) -> str:
    """Squeeze a heading, and drop a hint such as that of "Tumour (yes/no)"."""
    return squeezed(re.sub(r"\([^()]*\)$", "", heading[:100]))


def certain_column(heading: str) -> str:
    return _CERTAIN.get(plain(heading), "")


def is_likely(heading: str, column: str) -> bool:
    return not COLUMNS[column].certain or plain(heading) in COLUMNS[column].likely.split()


def column_for(name: str) -> str:
    """Return the column that a user means by this name, or "" if it is unfamiliar."""
    own = (column for column in COLUMNS if squeezed(column) == plain(name))
    return certain_column(name) or next(own, "")
