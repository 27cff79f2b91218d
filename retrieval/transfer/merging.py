"""Compares a manifest with a case that is already here, without undoing anyone's edits.

Each field has three values: what the manifest says now, what it said at the last import, and
what the case holds. It changes only if the first two differ and nobody has touched the third.
"""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from retrieval.archive import patients
from retrieval.intake import provenance
from retrieval.models import Case, Image, Series
from retrieval.models.imports import ImportRecord
from retrieval.models.names import fold
from retrieval.models.vocabulary import Term
from retrieval.transfer import findings
from retrieval.transfer.proposal import SERIES_FIELDS, Proposal
from retrieval.transfer.reading import cells

IMAGE_FIELDS = ["caption", "outlines", "annotations", "is_key"]
BLANKS: tuple[object, ...] = (None, "", [])


def revision_of(case: Case) -> str:
    """A mark that an export carries. While it still fits, nobody has edited the case since."""
    return "r" + patients.keyed_hash(f"{case.token} {case.version}")[:12]


@dataclass(frozen=True)
class Slot:
    """One field of a case, a series or an image, and the value that the manifest gives it."""

    owner: Case | Series | Image
    field: str
    listed: Any

    @property
    def key(self) -> str:
        if isinstance(self.owner, Case):
            return self.field
        return f"{getattr(self.owner, 'token', self.owner.pk)} {self.field}"

    @property
    def held(self) -> Any:
        if isinstance(self.owner, Case) and self.field in findings.COLUMNS:
            return findings.texts(self.owner.listed_findings.all(), self.field)
        return getattr(self.owner, SERIES_FIELDS.get(self.field, self.field))

    @property
    def listed_digest(self) -> str:
        # A term goes by its name here and by its id below, so that renaming it changes neither.
        return _digest(self.listed, lambda term: fold(term.name))

    @property
    def held_digest(self) -> str:
        return _digest(self.held, lambda term: term.pk)

    @property
    def agrees(self) -> bool:
        held = self.held
        return bool((cells.prose(held) if isinstance(held, str) else held) == self.listed)


def _digest(value: Any, of_term: Callable[[Term], object]) -> str:
    if value in BLANKS:
        return ""
    return patients.keyed_hash(json.dumps(value, default=of_term, sort_keys=True))[:10]


def slots_of(case: Case, proposal: Proposal, pairs: list[tuple[Image, Image]]) -> Iterator[Slot]:
    """`pairs` holds each of the case's images with the proposal's image of the same pixels."""
    for field, value in proposal.values.items():
        yield Slot(case, field, value)
    for column in findings.COLUMNS:
        yield Slot(case, column, findings.texts(proposal.findings, column))
    yield from _slots_within(pairs)


def _slots_within(pairs: list[tuple[Image, Image]]) -> Iterator[Slot]:
    stated = {held.series: listed.series for held, listed in pairs[::-1] if held.series}
    for series, listed_series in stated.items():
        for column, name in SERIES_FIELDS.items():
            yield Slot(series, column, getattr(listed_series, name))
    for held, listed in pairs:
        for field in IMAGE_FIELDS:
            yield Slot(held, field, getattr(listed, field))


def remember(record: ImportRecord, slots: Iterable[Slot], added: Collection[Image]) -> None:
    """Note the slots in which manifest and case now agree, and those of the images just added."""
    for slot in _slots_within([(image, image) for image in added]):
        record.fields.setdefault(slot.key, [slot.listed_digest, slot.held_digest])
    for slot in slots:
        record.fields[slot.key] = [slot.listed_digest, slot.held_digest]


def match_images(
    held: list[Image], proposal: Proposal
) -> tuple[list[tuple[Image, Image]], list[Image]]:
    """Pair listed images with the case's own, masked or not. Also return those that have none.

    A blank slice is paired only within its series, and is new only if that gains other images.
    """
    waiting: dict[tuple[str, int | None], deque[Image]] = defaultdict(deque)
    for image in held:
        for key in product(provenance.fingerprints(image), (None, image.series_id)):
            waiting[key].append(image)
    paired: dict[Image, Image] = {}

    def pair(image: Image, within: int | None = None) -> bool:
        for fingerprint in provenance.fingerprints(image):
            queue = waiting.get((fingerprint, within))
            while queue:
                if paired.setdefault(queue.popleft(), image) is image:
                    return True
        return False

    telling = {image.token: image for image in proposal.telling}
    unpaired = [image for image in telling.values() if not pair(image)]
    new = {
        image.token
        for image in unpaired
        if not any((each, None) in waiting for each in provenance.fingerprints(image))
    }
    grown = {id(telling[token].series) for token in new}
    own_series = {id(listed.series): own.series_id for own, listed in paired.items()}
    for blank in (image for image in proposal.images if image.token not in telling):
        within = own_series.get(id(blank.series))
        if not (within and pair(blank, within)) and id(blank.series) in grown:
            new.add(blank.token)
    return list(paired.items()), [image for image in proposal.images if image.token in new]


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
    if field == "annotations":
        return ", ".join(f"{each['kind']} {each.get('text', '')}".strip() for each in value)
    if isinstance(value, list):
        return ", ".join(shown(field, each) for each in value)
    return f"“{' '.join(str(value).split())}”"
