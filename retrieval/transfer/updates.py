"""The steps by which an import changes a case that is already here."""

from retrieval.archive import cases
from retrieval.intake import provenance, studies
from retrieval.models import Case, Image, Series, State
from retrieval.transfer import findings, merging, terms
from retrieval.transfer.merging import Slot
from retrieval.transfer.proposal import SERIES_FIELDS, TERM_LISTS, Proposal
from retrieval.transfer.report import Change

ACTION = "imported"
_LABELS = {"is_key": "key image"}


def is_new_draft(case: Case) -> bool:
    """Did an import leave the case a draft, and has nobody sent it back to being one?"""
    if case.state != State.DRAFT:
        return False
    history = list(case.revisions.values_list("action", "snapshot__state"))
    return history[-1][0] == ACTION and all(state == State.DRAFT for _, state in history)


def may_be_read_otherwise(case: Case) -> bool:
    """Was the case stored before shutters and colours were read as they now are?

    Its own files may then give other pixels, and look like more images. Imports had no batch then.
    """
    return not case.origins.exclude(batch=None).exists()


def joining_of(
    case: Case, held: list[Image], new: list[Image], proposal: Proposal
) -> studies.Joining | None:
    """Loose files are sorted in by their headers, if the case's images have kept theirs."""
    if not (new and any(map(provenance.header_of, held))):
        return None
    tokens = {image.token for image in new}
    files = [each.file for each in proposal.files]
    fresh = [file for file in files if tokens >= {image.token for image in file.images.values()}]
    return studies.Joining(case, fresh) if fresh else None


def set_slots(case: Case, slots: list[Slot], proposal: Proposal) -> None:
    before = lists = cases.Lists.of(case)
    for slot in slots:
        value = terms.saved(slot.listed)
        if slot.field in findings.COLUMNS:
            kept = findings.replaced(lists.findings, proposal.findings, slot.field)
            lists = lists._replace(findings=kept)
        elif slot.field in TERM_LISTS:
            lists = lists._replace(**{slot.field.removesuffix("_diagnoses"): value})
        else:
            setattr(slot.owner, SERIES_FIELDS.get(slot.field, slot.field), value)
            if slot.owner is not case:
                slot.owner.save()
    if lists is not before:
        cases.set_lists(case, lists)


def change_of(proposal: Proposal, case: Case, slot: Slot, *, overruled: bool) -> Change:
    label = _LABELS.get(slot.field, slot.field.replace("_", " "))
    if isinstance(slot.owner, Series):
        label += f" of series {slot.owner.position + 1}"
    if isinstance(slot.owner, Image):
        label += f" of image {slot.owner.frame + 1} of {slot.owner.series}"
    before, after = (merging.shown(slot.field, value) for value in (slot.held, slot.listed))
    return Change(proposal.place, case.get_absolute_url(), label, before, after, overruled)


def insert(case: Case, added: list[Image], pairs: list[tuple[Image, Image]]) -> None:
    """Put each new image in the stack of its listed neighbours, or else in a new one."""
    own_series = {id(listed.series): held.series for held, listed in pairs}
    grown = {id(image.series) for image in added}
    for held, listed in pairs:
        if id(listed.series) in grown:
            held.frame = listed.frame
            held.save(update_fields=["frame"])
    for image in added:
        image.series = own_series.get(id(image.series), image.series)
    cases.add_images(case, added)
