"""Compares a manifest with a case that is already here, without undoing anyone's edits.

Each field has three values: what the manifest says now, what it said at the last import, and
what the case holds. It changes only if the first two differ and nobody has touched the third.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from retrieval.archive import patients
from retrieval.models import Case, Image
from retrieval.models.imports import ImportRecord
from retrieval.models.names import fold
from retrieval.models.vocabulary import Term
from retrieval.transfer.proposal import CASE_FIELDS, Proposal
from retrieval.transfer.reading import cells

IMAGE_FIELDS = ["caption", "outlines", "is_key"]
BLANKS: tuple[object, ...] = (None, "", [])


def revision_of(case: Case) -> str:
    """A mark that an export carries. While it still fits, nobody has edited the case since."""
    return "r" + patients.keyed_hash(f"{case.token} {case.version}")[:12]


@dataclass(frozen=True)
class Slot:
    """One field of a case or of an image, and the value that the manifest gives it."""

    owner: Case | Image
    field: str
    listed: Any

    @property
    def key(self) -> str:
        return self.field if isinstance(self.owner, Case) else f"{self.owner.token} {self.field}"

    @property
    def held(self) -> Any:
        return getattr(self.owner, self.field)

    @property
    def listed_digest(self) -> str:
        # A term goes by its name here and by its id below, so that renaming it changes neither.
        return _digest(fold(self.listed.name) if isinstance(self.listed, Term) else self.listed)

    @property
    def held_digest(self) -> str:
        return _digest(self.held.pk if isinstance(self.held, Term) else self.held)

    @property
    def agrees(self) -> bool:
        held = cells.prose(self.held) if isinstance(self.held, str) else self.held
        return bool(held == self.listed)


def _digest(value: Any) -> str:
    return "" if value in BLANKS else patients.keyed_hash(json.dumps(value))[:10]


def slots_of(case: Case, proposal: Proposal, pairs: list[tuple[Image, Image]]) -> Iterator[Slot]:
    """`pairs` holds each of the case's images with the proposal's image of the same pixels."""
    for field in CASE_FIELDS:
        yield Slot(case, field, proposal.values[field])
    for held, listed in pairs:
        for field in IMAGE_FIELDS:
            yield Slot(held, field, getattr(listed, field))


def remember(
    record: ImportRecord, slots: Iterable[Slot], added: Collection[Image], proposal: Proposal
) -> None:
    """Note the slots in which manifest and case now agree, and the images that were added."""
    of_added = (Slot(image, name, getattr(image, name)) for image in added for name in IMAGE_FIELDS)
    for slot in (*slots, *of_added):
        record.fields[slot.key] = [slot.listed_digest, slot.held_digest]
    for image in added:
        record.images.setdefault(proposal.source(image), []).append(str(image.token))


def match_images(
    record: ImportRecord, held: list[Image], proposal: Proposal
) -> tuple[list[tuple[Image, Image]], list[Image]]:
    """Pair listed images with the case's own. Also return those that the case has never had."""
    by_token = {str(image.token): image for image in held}
    tokens = defaultdict(list, {content: list(made) for content, made in record.images.items()})
    for token, image in by_token.items():
        if token not in tokens[image.content]:
            tokens[image.content].append(token)
    pairs, new = [], []
    for image in proposal.images:
        if (content := proposal.source(image)) not in tokens:
            new.append(image)
        elif tokens[content] and (own := by_token.get(tokens[content].pop(0))):
            pairs.append((own, image))
    return pairs, new


def differences(
    case: Case, record: ImportRecord, slots: Collection[Slot], *, is_current: bool
) -> tuple[list[Slot], list[Slot]]:
    """Return the slots to change, and those in which a later edit overrules the manifest.

    `is_current` says that the manifest was exported from the case as it now stands.
    """
    to_change: list[Slot] = []
    overruled: list[Slot] = []
    for slot in slots:
        was_listed, was_held = record.fields.get(slot.key, ("", None))
        if slot.agrees or (slot.listed_digest == was_listed and not is_current):
            continue
        untouched = is_current or slot.held_digest == was_held
        (to_change if untouched else overruled).append(slot)
    # A tumour or a pathology must not come to contradict the other, as that stays here.
    after = {"tumour": case.tumour, "pathology": case.pathology}
    linked = [slot for slot in to_change if slot.field in after]
    after |= {slot.field: slot.listed for slot in linked}
    if after["pathology"] and not after["tumour"]:
        return [slot for slot in to_change if slot.field not in after], overruled + linked
    return to_change, overruled


def shown(field: str, value: Any) -> str:
    if value in BLANKS:
        return "blank"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if field == "patient":
        return f"#{value[:6]}"
    if field == "outlines":
        corners = value[0][0]
        return f"{len(value)}, from {corners[0]:.1%} across and {corners[1]:.1%} down"
    return f"“{' '.join(str(value).split())}”"
