"""A listed case once its files are read: what the archive would hold, checked and unsaved."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from retrieval.archive import patients
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import identity, limits
from retrieval.engine.imaging.header import Header, merged
from retrieval.models import Case, Image, Series, Vector
from retrieval.transfer.loading import Loaded
from retrieval.transfer.reading.listing import ListedCase
from retrieval.transfer.terms import VOCABULARIES, Terms

CASE_FIELDS = [
    "patient", "type", "tumour", "pathology", "diagnosis", "certainty", "modality", "age", "sex",
    "history", "findings", "discussion", "credit",
]  # fmt: skip
_TYPED = ["case", "type", "diagnosis", "modality", "history", "findings", "discussion", "credit"]
_LONGEST = {
    column: getattr(model._meta.get_field(name), "max_length", 0)
    for column, model, name in [
        ("case", Case, "reference"),
        ("caption", Image, "caption"),
        *((name, Case, name) for name in ("history", "findings", "discussion", "credit")),
    ]
}
_BLANK = Case()


class RepeatsIdentity(Refusal):
    def __init__(self, column: str) -> None:
        super().__init__(
            f"“{column}” repeats the patient's name or number from the DICOM header. Remove it."
        )


@dataclass
class Proposal:
    reference: str
    #: For each of CASE_FIELDS. A term that is new is unsaved.
    values: dict[str, Any]
    images: list[Image]
    vectors: list[Vector]
    #: The manifest's line, or the file, that it starts at.
    place: str
    identity: frozenset[str] = field(repr=False)
    unmasked: dict[UUID, str]

    def source(self, image: Image) -> str:
        """The content as its file has it, by which it is known again, masked or not."""
        return self.unmasked.get(image.token, image.content)

    def masked(self, images: list[Image]) -> int:
        return sum(image.token in self.unmasked for image in images)


def generated_reference(key: str) -> str:
    """The same study or picture always gets the same reference, which reveals nothing of it."""
    return f"case-{patients.keyed_hash(key)[:12]}"


def listed_reference(case: ListedCase) -> str:
    """Return the case's reference, or "" if that has to wait for its pixels."""
    return str(case.values.get("case") or (case.study and generated_reference(case.study)))


def propose(case: ListedCase, files: list[Loaded], terms: Terms, place: str) -> Proposal:
    header = merged([file.header for file in files])
    _check_text(case, files, header.identity)
    images = _in_stacks(files)
    unmasked = {token: content for file in files for token, content in file.unmasked.items()}
    reference = listed_reference(case) or generated_reference(
        " ".join(unmasked.get(image.token, image.content) for image in images)
    )
    listed = _stated(header) | case.values
    if "patient" not in case.values and len({f.header.patient for f in files} - {""}) > 1:
        raise Refusal("The case's DICOM files are of different patients. Split it, or name one.")
    values = {name: listed.get(name, getattr(_BLANK, name)) for name in CASE_FIELDS}
    values["patient"] = patients.pseudonym(listed.get("patient", reference))
    for name in VOCABULARIES:
        values[name] = values[name] and terms.find(name, values[name])
    vectors = [vector for file in files for vector in file.vectors]
    return Proposal(reference, values, images, vectors, place, header.identity, unmasked)


def _stated(header: Header) -> dict[str, Any]:
    facts = {name: getattr(header, name) for name in ("patient", "modality", "age", "sex")}
    facts["type"] = header.case_type
    return {name: fact for name, fact in facts.items() if fact not in ("", None)}


def _check_text(case: ListedCase, files: list[Loaded], words: frozenset[str]) -> None:
    texts = [(name, case.values.get(name, "")) for name in _TYPED]
    texts += [("caption", file.row.values.get("caption", "")) for file in files]
    for name, text in texts:
        if name in _LONGEST and len(text) > _LONGEST[name]:
            raise Refusal(f"“{name}” is longer than the limit of {_LONGEST[name]:,} characters.")
        if identity.repeats(text, words):
            raise RepeatsIdentity(name)


def _in_stacks(files: list[Loaded]) -> list[Image]:
    """Number the images. Stacks are as listed; unlisted slices of a series go by position."""
    stacks: dict[object, list[Loaded]] = {}
    for file in files:
        series = ("series", file.header.stack) if file.header.stack else ("file", id(file))
        stacks.setdefault(file.row.values.get("stack", series), []).append(file)
    ordered = []
    for members in stacks.values():
        in_series = Series()
        if "stack" not in members[0].row.values:
            members.sort(key=lambda file: file.header.position)
        frames = [image for file in members for image in file.images]
        limits.check_frames(len(frames))
        for position, image in enumerate(frames):
            image.series, image.frame = in_series, position
        ordered += frames
    return ordered
