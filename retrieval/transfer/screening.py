"""Checks an import's text: that it can be stored, and does not repeat the patient's name."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from cbir_site.unstorable import problem_with
from retrieval.archive import identity, patients
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging.identity import is_full_name, phrases, words_of_identifier
from retrieval.models import Case, Image
from retrieval.models.cases import MAX_TAGS
from retrieval.models.vocabulary import Term
from retrieval.transfer import findings
from retrieval.transfer.proposal import SERIES_FIELDS, TERM_LISTS, Proposal
from retrieval.transfer.reading.listing import ListedCase

_PROSE = ["history", "findings", "discussion", "credit"]
_LONGEST = {
    column: getattr(model._meta.get_field(name), "max_length", 0)
    for column, model, name in [
        ("case", Case, "reference"),
        ("caption", Image, "caption"),
        *((name, Case, name) for name in _PROSE),
    ]
}


def check_storable(listed: ListedCase) -> None:
    """Do this before any of a case's text reaches the database."""
    for values in (listed.values, *(row.values for row in listed.rows.values())):
        for column in values.keys() - {"file", "mask", "outline"}:  # which are stored as no text
            check_characters(f"“{column}”", values[column])
            if column in _LONGEST and len(values[column]) > _LONGEST[column]:
                limit = _LONGEST[column]
                raise Refusal(f"“{column}” is longer than the limit of {limit:,} characters.")


def check_characters(place: str, value: object) -> None:
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    if problem := problem_with(text):
        raise Refusal(f"{place}: {problem} Take it out.")


class IdentityScreen:
    """Holds a proposal's text against its DICOM headers, its `patient` and what its case knows."""

    def __init__(
        self, confirmed: Collection[str], doubted: dict[str, str], *, quotes: bool
    ) -> None:
        self._confirmed = {" ".join(word.casefold().split()) for word in confirmed}
        #: Gains each word that needs confirming or was confirmed, by its lower case.
        self._doubted = doubted
        self._quotes = quotes

    def check(self, proposal: Proposal, listed: ListedCase, case: Case | None) -> None:
        """Refuse the case, or pass over a column that it can do without."""
        cell = listed.values.get("patient", "")
        if cell.casefold().startswith(patients.EXPORT_MARK):
            cell = ""
        of_header, of_cell = proposal.identity, words_of_identifier(cell)
        reference = listed.values.get("case", "")
        # A reference is often the patient's code with a suffix, and gives nothing away by that.
        shared = set() if is_full_name(cell) else of_cell & phrases(reference)
        proposal.identity = of_header | (of_cell - shared)
        repeated = identity.finder(case, of_header | of_cell)
        in_reference = identity.finder(case, proposal.identity)(reference)

        faults = []
        for column, text in [("case", ""), *_essential(proposal)]:
            found = in_reference if column == "case" else repeated(text)
            if words := self._unconfirmed(found, proposal):
                faults.append(f"“{column}”: {self._describe(words)}")
        for column, text in list(_optional(proposal)):
            if words := self._unconfirmed(repeated(text), proposal):
                _pass_over(column, proposal)
                note = f"“{column}” was not read: {self._describe(words)}"
                proposal.notes.append((proposal.files[0].row, note))
        if faults:
            remedy = "Remove it, or confirm that it means something else."
            raise Refusal(" ".join([*faults, remedy]))

    def _describe(self, words: list[str]) -> str:
        hinted = (word[0] + re.sub(r"\w", "*", word[1:]) for word in words)
        return identity.describe(words if self._quotes else hinted)

    def _unconfirmed(self, words: list[str], proposal: Proposal) -> list[str]:
        self._doubted |= {word.casefold(): word for word in words}
        proposal.cleared += [word for word in words if word.casefold() in self._confirmed]
        return [word for word in words if word.casefold() not in self._confirmed]


def limit_tags(proposal: Proposal) -> None:
    if len(proposal.values["tags"]) > MAX_TAGS:
        _pass_over("tags", proposal)
        note = f"“tags” was not read: a case has at most {MAX_TAGS}."
        proposal.notes.append((proposal.files[0].row, note))


def _essential(proposal: Proposal) -> Iterator[tuple[str, str]]:
    for column in ("type", "diagnosis"):
        yield column, _new_names([proposal.values[column]])
    for column in ("modality", *_PROSE):
        yield column, proposal.values[column]
    yield "caption", "\n".join(image.caption for image in proposal.images if image.caption)


def _optional(proposal: Proposal) -> Iterator[tuple[str, str]]:
    for column in TERM_LISTS:
        yield column, _new_names(proposal.values[column])
    for column in findings.COLUMNS:
        yield column, "\n".join(findings.texts(proposal.findings, column))
    for column in SERIES_FIELDS:
        yield column, "\n".join({each.row.values.get(column, "") for each in proposal.files})
    yield "tags", "\n".join(proposal.values["tags"])
    marks = (each for image in proposal.images for each in image.annotations)
    yield "annotations", "\n".join(each["text"] for each in marks if "text" in each)


def _new_names(terms: list[Any]) -> str:
    """A term that the vocabulary has already, such as Baker's cyst, is nobody's name."""
    return "\n".join(term.name for term in terms if isinstance(term, Term) and term.pk is None)


def _pass_over(column: str, proposal: Proposal) -> None:
    proposal.passed_over.add(column)
    if column in findings.COLUMNS:
        present = findings.COLUMNS[column]
        proposal.findings = [each for each in proposal.findings if each.present != present]
    elif column in SERIES_FIELDS:
        for series in proposal.series:
            setattr(series, SERIES_FIELDS[column], "")
    elif column == "annotations":
        for annotation in (each for image in proposal.images for each in image.annotations):
            annotation.pop("text", None)
    else:
        proposal.values[column] = []
