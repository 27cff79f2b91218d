"""A listed case once its files are read: what the archive would hold, still unsaved."""

import re
from dataclasses import dataclass, field
from typing import Any

from retrieval.archive import patients
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import limits
from retrieval.engine.imaging.grouping import Stack
from retrieval.engine.imaging.header import Header, merged
from retrieval.intake import studies
from retrieval.intake.staging import StagedFile
from retrieval.models import Case, Finding, Image, Series
from retrieval.transfer import findings
from retrieval.transfer.loading import Loaded
from retrieval.transfer.reading.listing import ListedCase, Row
from retrieval.transfer.terms import Terms

CASE_FIELDS = [
    "patient", "type", "tumour", "pathology", "diagnosis", "certainty", "modality", "age", "sex",
    "history", "findings", "discussion", "credit", "tags", "difficulty",
]  # fmt: skip
TERM_LISTS = ["further_diagnoses", "differential"]
#: A series' fields, by their columns.
SERIES_FIELDS = {"series_name": "name", "study_label": "study"}

_BLANK = Case()
_GENERATED = re.compile(r"case-[0-9a-f]{10,12}")
_KEYED_HASH = re.compile(r"[0-9a-f]{32}")


@dataclass
class Proposal:
    reference: str
    #: For each of CASE_FIELDS and TERM_LISTS. A term that is new is unsaved.
    values: dict[str, Any]
    findings: list[Finding]
    images: list[Image]
    files: list[Loaded]
    #: The manifest's line, or the file, that it starts at.
    place: str
    #: The hashed DICOM study, if its files are of one.
    study: str
    #: The words that would give the patient away, and those that are confirmed not to.
    identity: frozenset[str] = field(repr=False)
    cleared: list[str] = field(default_factory=list, repr=False)
    #: Columns that were passed over, and so say nothing, not even that a field is blank.
    passed_over: set[str] = field(default_factory=set)
    #: What was left out although the case can go in.
    notes: list[tuple[Row, str]] = field(default_factory=list)

    @property
    def telling(self) -> list[Image]:
        """The images by which the case is known. Anyone's stack may have the same blank slices."""
        files = (each.file for each in self.files)
        blanks = {
            file.images[at].token for file in files for at in file.blanks & file.images.keys()
        }
        return [image for image in self.images if image.token not in blanks] or self.images

    @property
    def series(self) -> list[Series]:
        return list({id(each.series): each.series for each in self.images if each.series}.values())


def generated_reference(key: str) -> str:
    """The same study or picture always gets the same reference, which reveals nothing of it."""
    return f"case-{patients.keyed_hash(key)[:12]}"


def is_generated(reference: str) -> bool:
    return bool(_GENERATED.fullmatch(reference))


def listed_reference(case: ListedCase) -> str:
    """Return the case's reference, or "" if that has to wait for its pixels."""
    return str(case.values.get("case") or (case.study and generated_reference(case.study)))


def propose(case: ListedCase, files: list[Loaded], terms: Terms, place: str) -> Proposal:
    rows = {each.file: each.row for each in files}
    header = merged([file.header for file in rows])
    if "patient" not in case.values and len({file.header.patient for file in rows} - {""}) > 1:
        raise Refusal("The case's DICOM files are of different patients. Split it, or name one.")
    stacks, notes = _stacks(rows, is_loose=not case.line)
    images = [image for stack in stacks for image in _in_series(stack, rows)]
    contents = (file.contents.get(index) for stack in stacks for file, index in stack.frames)
    reference = listed_reference(case) or generated_reference(" ".join(filter(None, contents)))
    proposal = Proposal(
        reference,
        _values(case, header, terms, reference),
        findings.from_cells(case.values),
        images,
        files,
        place,
        header.study,
        frozenset().union(*{each.identity for each in files}),
        notes=notes,
    )
    for each in files:
        if each.bad_annotations:
            proposal.passed_over.add("annotations")
            notes.append((each.row, f"“annotations” was not read. {each.bad_annotations}"))
    return proposal


def _values(case: ListedCase, header: Header, terms: Terms, reference: str) -> dict[str, Any]:
    stated = {"modality": header.modality, "age": header.age, "sex": header.sex}
    stated["type"] = header.case_type
    listed: dict[str, Any] = {name: fact for name, fact in stated.items() if fact not in ("", None)}
    listed |= case.values
    values = {name: listed.get(name, getattr(_BLANK, name)) for name in CASE_FIELDS}
    values["tags"] = list(values["tags"])
    if "patient" in listed or not header.patient:
        values["patient"] = patients.pseudonym(listed.get("patient", reference))
    else:
        values["patient"] = header.patient
    for name in ("type", "diagnosis"):
        values[name] = values[name] and terms.find(name, values[name])
    for name in TERM_LISTS:
        # Two names may be synonyms of one term.
        found = {term.key: term for term in (terms.find(name, n) for n in listed.get(name, ()))}
        if name == "further_diagnoses" and values["diagnosis"]:
            found.pop(values["diagnosis"].key, None)
        values[name] = list(found.values())
    return values


def _stacks(
    rows: dict[StagedFile, Row], *, is_loose: bool
) -> tuple[list[Stack[StagedFile]], list[tuple[Row, str]]]:
    """Stack files as listed, or else as in an upload. Also say why any file is in no stack."""
    listed: dict[object, list[StagedFile]] = {}
    for file, row in rows.items():
        listed.setdefault(None if is_loose else row.values.get("stack"), []).append(file)
    arranged = studies.arrange(listed.pop(None, []))
    stacks = [stack for study in arranged for stack in study.stacks]
    notes = [(rows[file], why) for study in arranged for file, why in study.left_out]
    repeats = (file for study in arranged for file in study.repeats)
    notes += [(rows[file], "It repeats another image of its case.") for file in repeats]
    if is_loose:
        for stack in stacks:
            studies.choose_key(stack)
        return stacks, notes
    for files in listed.values():
        stacks += studies.stacks_of(files) if len(files) == 1 else [_as_listed(files)]
    places = {file: place for place, file in enumerate(rows)}
    return sorted(stacks, key=lambda each: min(places[file] for file, _ in each.files)), notes


def _as_listed(files: list[StagedFile]) -> Stack[StagedFile]:
    frames = [
        each for file in files for stack in studies.stacks_of([file]) for each in stack.frames
    ]
    limits.check_frames(len(frames))
    first, *others = studies.stacks_of(files)
    return Stack(frames, [(file, file.header) for file in files], "" if others else first.name)


def _in_series(stack: Stack[StagedFile], rows: dict[StagedFile, Row]) -> list[Image]:
    """Any row of a stack may name its series."""
    images = studies.in_series(stack)
    if images and (series := images[0].series):
        cells = {
            name: cell for file, _ in stack.files[::-1] for name, cell in rows[file].values.items()
        }
        for column, name in SERIES_FIELDS.items():
            setattr(series, name, cells.get(column, getattr(series, name)))
        if frame := cells.get("frame_of_reference"):
            is_hashed = _KEYED_HASH.fullmatch(frame)
            series.frame_of_reference = frame if is_hashed else patients.keyed_hash(frame)
    return images
