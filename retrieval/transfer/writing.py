"""Adds one proposed case to the archive, or brings the case that is there up to date."""

from dataclasses import dataclass

from django.db import transaction

from cbir_site.models import User
from retrieval.archive import cases, features, identity
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Image, Priority, State
from retrieval.models.imports import ImportRecord
from retrieval.models.vocabulary import Term
from retrieval.transfer import merging, terms
from retrieval.transfer.merging import Slot
from retrieval.transfer.proposal import Proposal, RepeatsIdentity
from retrieval.transfer.reading.listing import ListedCase, Listing
from retrieval.transfer.report import Change, Report

#: The columns that can speak for a field, where they are not named after it.
_COLUMNS = {"outlines": {"outline", "mask"}, "is_key": {"key"}, "tumour": {"tumour", "pathology"}}
_ACTION = "imported"
_EXAMPLES = 5
#: Any other listed state is kept, even by an import that publishes.
_PUBLISHABLE = (None, State.PUBLISHED)
_LABELS = {"is_key": "key image"}


@dataclass(frozen=True)
class Options:
    #: Nobody means the operator, who may do all that a curator may.
    by: User | None = None
    publish: bool = False
    apply_changes: bool = False
    dry_run: bool = False
    #: Compute vectors during the import, rather than leave them to a worker.
    describe: bool = False
    #: Black out burned-in text. An export is spared: it has to come back as it left.
    mask_text: bool = False

    @property
    def curates(self) -> bool:
        return self.by is None or self.by.is_curator


@dataclass
class _Update:
    """What an import will do to a case that is already here."""

    case: Case
    record: ImportRecord
    #: Each of the case's images, with the listed image of the same pixels.
    pairs: list[tuple[Image, Image]]
    agreed: list[Slot]
    applying: list[Slot]
    adding: list[Image]
    publishing: bool


class Writer:
    """Writes the cases of one listing, and counts them in the report."""

    def __init__(self, listing: Listing, options: Options, report: Report) -> None:
        self.listing, self.options, self.report = listing, options, report
        self._columns = {heading.column for heading in listing.headings}
        # A row that could not be read may be the one that describes its case.
        self._blanks_count = not listing.problems

    def add(self, listed: ListedCase, proposal: Proposal) -> list[Image]:
        """Create the case, and return the images that were saved."""
        state, report = self._first_state(listed), self.report
        if state == State.PUBLISHED and not any(image.is_key for image in proposal.images):
            raise Refusal("A published case needs at least one key image.")
        if not self.options.dry_run:
            self._create(proposal, state, synthetic=listed.values.get("synthetic", False))
        report.added += 1
        report.images += len(proposal.images)
        report.masked += proposal.masked(proposal.images)
        report.published += state == State.PUBLISHED
        report.drafts += state == State.DRAFT and listed.values.get("state") in _PUBLISHABLE
        if len(report.examples) < _EXAMPLES:
            # A loose file's path may be a patient's name, and nothing here needs finding.
            place = proposal.place if listed.line else f"Case {report.added}"
            report.examples.append((place, proposal.values, len(proposal.images)))
        self._note_terms(proposal.values)
        return proposal.images

    def update(self, case: Case, listed: ListedCase, proposal: Proposal) -> list[Image]:
        """Apply what may be applied and report the rest. Returns the images that were saved."""
        options, report = self.options, self.report
        record = ImportRecord.objects.filter(case=case).first() or ImportRecord(case=case)
        held = list(case.images.all())
        pairs, new = merging.match_images(record, held, proposal)
        if len(new) == len(proposal.images) and not listed.study:
            raise Refusal(
                "The archive has a case with this reference but with other images. "
                "Give this case another reference, or list one of that case's images too."
            )
        slots = [s for s in merging.slots_of(case, proposal, pairs) if self._speaks_for(s, listed)]
        is_current = listed.values.get("revision") == merging.revision_of(case)
        to_change, overruled = merging.differences(case, record, slots, is_current=is_current)
        may_edit = self._may_edit(case)
        if (to_change or overruled or new) and not may_edit:
            raise Refusal("This case is in the archive already, and only a curator can change it.")
        _check_identity(case, to_change + overruled)

        # Images that complete a case need no second look, unless students would see them at once.
        may_add = options.apply_changes or options.publish or case.state == State.DRAFT
        is_draft = listed.values.get("state") in _PUBLISHABLE and _is_new_draft(case)
        update = _Update(
            case,
            record,
            pairs,
            agreed=[slot for slot in slots if slot.agrees],
            applying=to_change if options.apply_changes else [],
            adding=new if may_add else [],
            publishing=is_draft and options.publish and options.curates,
        )
        changes = [_change(proposal, case, slot, overruled=False) for slot in to_change]
        changes += [_change(proposal, case, slot, overruled=True) for slot in overruled]
        if new and not may_add:
            counts = str(len(held)), str(len(held) + len(new))
            changes.append(Change(proposal.place, case.get_absolute_url(), "images", *counts))
        if may_edit and not options.dry_run:
            self._apply(update, proposal)

        changed = len(update.applying) + len(update.adding)
        report.changes += changes
        report.images += len(update.adding)
        report.masked += proposal.masked(update.adding)
        report.published += update.publishing
        report.drafts += is_draft and not update.publishing
        report.updated += changed > 0
        report.unconfirmed += changed < len(to_change) + len(new)
        report.unchanged += not (to_change or new)
        self._note_terms({slot.field: slot.listed for slot in to_change})
        return update.adding

    @transaction.atomic
    def _create(self, proposal: Proposal, state: str, *, synthetic: bool) -> None:
        fields = {name: terms.saved(value) for name, value in proposal.values.items()}
        case = cases.create(
            Case(reference=proposal.reference, state=state, synthetic=synthetic, **fields),
            proposal.images,
            by=self.options.by,
            action=_ACTION,
            vectors=proposal.vectors,
            priority=Priority.BULK,
        )
        identity.remember(case, proposal.identity, masked=proposal.masked(proposal.images))
        record = ImportRecord(case=case)
        merging.remember(record, merging.slots_of(case, proposal, []), proposal.images, proposal)
        record.save()

    @transaction.atomic
    def _apply(self, update: _Update, proposal: Proposal) -> None:
        case = update.case
        if update.applying or update.adding or update.publishing:
            with cases.editing(case, by=self.options.by, action=_ACTION, version=case.version):
                for slot in update.applying:
                    setattr(slot.owner, slot.field, terms.saved(slot.listed))
                    if isinstance(slot.owner, Image):
                        slot.owner.save()
                if update.adding:
                    _insert(case, update.adding, update.pairs)
                    features.save(proposal.vectors)
                    masked = proposal.masked(update.adding)
                    identity.remember(case, proposal.identity, masked=masked)
                if update.publishing:
                    case.state = State.PUBLISHED
        remembered = dict(update.record.fields)
        merging.remember(update.record, update.agreed + update.applying, update.adding, proposal)
        if update.record.fields != remembered:
            update.record.save()

    def _first_state(self, listed: ListedCase) -> str:
        """Only a curator publishes: by saying so, or by bringing back an export."""
        state = listed.values.get("state", State.PUBLISHED if self.options.publish else State.DRAFT)
        vouched = self.options.publish or self.listing.vocabulary is not None
        if state in (State.PUBLISHED, State.WITHDRAWN) and not (vouched and self.options.curates):
            return State.DRAFT
        return str(state)

    def _may_edit(self, case: Case) -> bool:
        by = self.options.by
        return by is None or Case.objects.editable_by(by).filter(pk=case.pk).exists()

    def _speaks_for(self, slot: Slot, listed: ListedCase) -> bool:
        """A blank cell clears a field, but a column that is not there says nothing."""
        columns = _COLUMNS.get(slot.field, {slot.field})
        if slot.listed in merging.BLANKS:
            return self._blanks_count and bool(columns & self._columns)
        if isinstance(slot.owner, Case):
            return slot.field in listed.values
        return slot.field != "is_key" or "key" in self._columns

    def _note_terms(self, values: dict[str, object]) -> None:
        self.report.new_terms |= {
            f"the type {term.name}" if field == "type" else term.name
            for field, term in values.items()
            if isinstance(term, Term) and term.pk is None
        }


def _is_new_draft(case: Case) -> bool:
    """Did an import leave the case a draft, and has nobody sent it back to being one?"""
    if case.state != State.DRAFT:
        return False
    history = list(case.revisions.values_list("action", "snapshot__state"))
    return history[-1][0] == _ACTION and all(state == State.DRAFT for _, state in history)


def _check_identity(case: Case, slots: list[Slot]) -> None:
    """An export has no DICOM headers, but its cases remember what theirs said."""
    for slot in slots:
        is_text = isinstance(slot.listed, str | Term) and slot.field != "patient"
        if is_text and identity.repeats_identity(case, str(slot.listed)):
            raise RepeatsIdentity(slot.field)


def _change(proposal: Proposal, case: Case, slot: Slot, *, overruled: bool) -> Change:
    label = _LABELS.get(slot.field, slot.field)
    if isinstance(slot.owner, Image):
        label += f" of image {slot.owner.frame + 1} of {slot.owner.series}"
    before, after = (merging.shown(slot.field, value) for value in (slot.held, slot.listed))
    return Change(proposal.place, case.get_absolute_url(), label, before, after, overruled)


def _insert(case: Case, added: list[Image], pairs: list[tuple[Image, Image]]) -> None:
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
