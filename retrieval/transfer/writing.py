"""Adds one proposed case to the archive, or brings the case that is there up to date."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import prefetch_related_objects

from cbir_site.models import User
from retrieval.archive import cases, features, identity, removals
from retrieval.engine.errors import Refusal
from retrieval.intake import provenance, studies
from retrieval.intake.staging import is_written
from retrieval.models import Case, Image, Priority, State, Vector
from retrieval.models.imports import ImportRecord
from retrieval.models.vocabulary import Term
from retrieval.transfer import findings, merging, terms, updates
from retrieval.transfer.merging import Slot
from retrieval.transfer.proposal import CASE_FIELDS, Proposal
from retrieval.transfer.reading.listing import ListedCase, Listing
from retrieval.transfer.report import Change, Report

#: What reading all of a case's slots needs.
LISTS = ["other_diagnoses__term", "listed_findings"]
#: The columns that can speak for a field, where they are not named after it.
_COLUMNS = {"outlines": {"outline", "mask"}, "is_key": {"key"}, "tumour": {"tumour", "pathology"}}
_EXAMPLES = 5
#: Any other listed state is kept, even by an import that publishes.
_PUBLISHABLE = (None, State.PUBLISHED)
ERASED_MEANWHILE = "Its images were erased during the import. Run it again."
_ONLY_SCREENS = "The case stays a draft: a capture of a screen cannot be its key image."
_BEFORE_REDACTION = "The case was redacted here, and this export may be from before that."


@dataclass(frozen=True)
class Options:
    #: Nobody means the operator, who may do all that a curator may.
    by: User | None = None
    publish: bool = False
    apply_changes: bool = False
    dry_run: bool = False
    #: Compute vectors during the import, rather than leave them to a worker.
    describe: bool = False
    #: Leave burned-in text. An export's is always left: it has to come back as it went.
    keep_text: bool = False
    restore_erased: bool = False
    #: Words that the importer has confirmed are no patient's name or number.
    not_identity: tuple[str, ...] = ()
    #: Spell out a word that may be one. A command does not, since its output may be logged.
    quotes_identity: bool = False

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
    #: Sorts the new images in by their headers, where no manifest gives their places.
    joining: studies.Joining | None


class Writer:
    """Writes the cases of one listing, and counts them in the report."""

    def __init__(self, listing: Listing, options: Options, report: Report) -> None:
        self.listing, self.options, self.report = listing, options, report
        self._is_export = listing.vocabulary is not None
        # A row that could not be read may be the one that describes its case.
        self._blanks_count = not listing.problems

    def add(self, listed: ListedCase, proposal: Proposal) -> list[Image]:
        """Create the case, and return the images that were saved."""
        state, report = self._first_state(listed), self.report
        if state == State.PUBLISHED and not any(image.is_key for image in proposal.images):
            if not any(each.file.header.is_screen for each in proposal.files):
                raise Refusal("A published case needs at least one key image.")
            state = State.DRAFT
            proposal.notes.append((proposal.files[0].row, _ONLY_SCREENS))
        findings.link(proposal.images, proposal.findings, [])
        if not self.options.dry_run:
            self._create(proposal, state, synthetic=listed.values.get("synthetic", False))
        report.added += 1
        self._count(proposal.images, proposal)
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
        held = list(case.images.select_related("provenance", "series"))
        findings.link(proposal.images, proposal.findings, list(case.listed_findings.all()))
        pairs, new = merging.match_images(held, proposal)
        if new and self._may_predate_redaction(case):
            new = []
            report.erased += 1
            proposal.notes.append((proposal.files[0].row, _BEFORE_REDACTION))
        if new and not (pairs or listed.study):
            raise Refusal(
                "The archive has a case with this reference but with other images. "
                "Give this case another reference, or list one of that case's images too."
            )
        joining = updates.joining_of(case, held, new, proposal) if listed.study else None
        new = joining.added if joining else new
        if not (options.dry_run or all(map(is_written, new))):
            raise Refusal(ERASED_MEANWHILE)
        every = merging.slots_of(case, proposal, pairs)
        slots = [slot for slot in every if self._speaks_for(slot, listed, proposal)]
        is_current = listed.values.get("revision") == merging.revision_of(case)
        to_change, overruled = merging.differences(case, record, slots, is_current=is_current)
        may_edit = self._may_edit(case)
        if (to_change or overruled or new) and not may_edit:
            raise Refusal("This case is in the archive already, and only a curator can change it.")

        # Images that complete a case need no second look, unless students would see them at once.
        is_vouched_for = options.apply_changes or (options.publish and not listed.study)
        may_add = is_vouched_for or case.state == State.DRAFT
        if new and len(pairs) < len(held) and updates.may_be_read_otherwise(case):
            may_add = options.apply_changes
        is_draft = listed.values.get("state") in _PUBLISHABLE and updates.is_new_draft(case)
        has_key = any(image.is_key for image in (*held, *new))
        update = _Update(
            case,
            record,
            pairs,
            agreed=[slot for slot in slots if slot.agrees],
            applying=to_change if options.apply_changes else [],
            adding=new if may_add else [],
            publishing=is_draft and has_key and options.publish and options.curates,
            joining=joining,
        )
        changes = [updates.change_of(proposal, case, slot, overruled=False) for slot in to_change]
        changes += [updates.change_of(proposal, case, slot, overruled=True) for slot in overruled]
        if new and not may_add:
            counts = str(len(held)), str(len(held) + len(new))
            changes.append(Change(proposal.place, case.get_absolute_url(), "images", *counts))
        if may_edit and not options.dry_run:
            self._apply(update, proposal)

        changed = len(update.applying) + len(update.adding)
        report.changes += changes
        self._count(update.adding, proposal)
        report.published += update.publishing
        report.drafts += is_draft and not update.publishing
        report.updated += changed > 0
        report.unconfirmed += changed < len(to_change) + len(new)
        report.unchanged += not (to_change or new)
        self._note_terms({slot.field: slot.listed for slot in to_change})
        return update.adding

    @transaction.atomic
    def _create(self, proposal: Proposal, state: str, *, synthetic: bool) -> None:
        values = {name: terms.saved(value) for name, value in proposal.values.items()}
        fields = {name: values[name] for name in CASE_FIELDS}
        case = cases.create(
            Case(reference=proposal.reference, state=state, synthetic=synthetic, **fields),
            proposal.images,
            by=self.options.by,
            action=updates.ACTION,
            lists=cases.Lists(
                values["further_diagnoses"], values["differential"], proposal.findings
            ),
            vectors=_vectors(proposal),
            priority=Priority.BULK,
        )
        self._note_arrival(case, proposal.images, proposal)
        identity.clear(case, proposal.cleared)
        record = ImportRecord(case=case)
        prefetch_related_objects([case], *LISTS)
        merging.remember(record, merging.slots_of(case, proposal, []), proposal.images)
        record.save()

    @transaction.atomic
    def _apply(self, update: _Update, proposal: Proposal) -> None:
        case = update.case
        if update.applying or update.adding or update.publishing:
            with cases.editing(
                case, by=self.options.by, action=updates.ACTION, version=case.version
            ):
                updates.set_slots(case, update.applying, proposal)
                if update.adding:
                    if update.joining:
                        update.joining.apply()
                    else:
                        updates.insert(case, update.adding, update.pairs)
                    features.save(_vectors(proposal))
                    self._note_arrival(case, update.adding, proposal)
                if update.publishing:
                    case.state = State.PUBLISHED
        identity.clear(case, proposal.cleared)
        remembered = dict(update.record.fields)
        merging.remember(update.record, update.agreed + update.applying, update.adding)
        if update.record.fields != remembered:
            update.record.save()

    def _note_arrival(self, case: Case, added: list[Image], proposal: Proposal) -> None:
        provenance.save_new(added)
        origin = {"masked": provenance.count_masked(added), "study": proposal.study}
        identity.remember(case, proposal.identity, batch=self.report.batch, **origin)
        if self.options.restore_erased:
            removals.note_restored(case.images.all())

    def _count(self, added: list[Image], proposal: Proposal) -> None:
        self.report.images += len(added)
        self.report.masked += provenance.count_masked(added)
        masked = {image.token for image in added if provenance.of(image).masked}
        self.report.masked_files |= {
            str(image.token): each.row.values["file"]
            for each in proposal.files
            for image in each.file.written
            if image.token in masked
        }

    def _may_predate_redaction(self, case: Case) -> bool:
        """A case that was redacted before fingerprints were kept cannot tell its former pixels."""
        is_unasked = self._is_export and not self.options.restore_erased
        return is_unasked and case.revisions.filter(action="redacted").exists()

    def _first_state(self, listed: ListedCase) -> str:
        """Only a curator publishes: by saying so, or by bringing back an export."""
        state = listed.values.get("state", State.PUBLISHED if self.options.publish else State.DRAFT)
        vouched = self.options.publish or self._is_export
        if state in (State.PUBLISHED, State.WITHDRAWN) and not (vouched and self.options.curates):
            return State.DRAFT
        return str(state)

    def _may_edit(self, case: Case) -> bool:
        by = self.options.by
        return by is None or Case.objects.editable_by(by).filter(pk=case.pk).exists()

    def _speaks_for(self, slot: Slot, listed: ListedCase, proposal: Proposal) -> bool:
        """A blank cell clears a field, but a column that is not there says nothing."""
        spoken = self.listing.columns - proposal.passed_over
        is_spoken = not spoken.isdisjoint(_COLUMNS.get(slot.field, {slot.field}))
        if slot.field == "further_diagnoses" and not self._is_export:  # as in "Effusion|Mass"
            is_spoken |= "diagnosis" in spoken and slot.field not in proposal.passed_over
        if slot.field == "outlines" and "annotations" in spoken:  # which hold the outlines
            return False
        if slot.listed in merging.BLANKS:
            return self._blanks_count and is_spoken
        if isinstance(slot.owner, Case):
            return slot.field in listed.values
        return is_spoken or slot.field in ("caption", "outlines")

    def _note_terms(self, values: dict[str, object]) -> None:
        self.report.new_terms |= {
            f"the type {term.name}" if field == "type" else term.name
            for field, value in values.items()
            for term in (value if isinstance(value, list) else [value])
            if isinstance(term, Term) and term.pk is None
        }


def _vectors(proposal: Proposal) -> list[Vector]:
    return [vector for each in proposal.files for vector in each.file.vectors]
