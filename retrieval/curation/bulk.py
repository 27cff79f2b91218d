"""One change to many cases, and undoing it. One case's refusal stops no other."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet

from cbir_site.models import User
from retrieval.archive import cases, changes
from retrieval.curation import descriptions, workflow
from retrieval.curation.descriptions import Description
from retrieval.engine.errors import Refusal
from retrieval.models import Case, State
from retrieval.models.curation import BulkChange

MAX_CASES = 2_000


@dataclass(frozen=True)
class Edit:
    values: Description = field(default_factory=dict)
    #: Names to put in, and to take out of, each case's own lists.
    added: dict[str, list[str]] = field(default_factory=dict)
    removed: dict[str, list[str]] = field(default_factory=dict)

    @property
    def fields(self) -> list[str]:
        return list(self.values | self.added | self.removed)

    def of(self, case: Case) -> Description:
        description = dict(self.values)
        if description.get("tumour", True) is not True:
            description.setdefault("pathology", "")
        held = descriptions.current(case) if self.added or self.removed else {}
        for name in self.added | self.removed:
            unwanted = {each.casefold() for each in self.removed.get(name, [])}
            listed: dict[str, str] = {}
            for each in held[name] + self.added.get(name, []):
                listed.setdefault(each.casefold(), each)
            description[name] = [each for key, each in listed.items() if key not in unwanted]
        return description


@dataclass
class Outcome:
    done: int = 0
    #: The cases that were left alone, by the reason.
    refusals: dict[str, list[Case]] = field(default_factory=lambda: defaultdict(list))


def change(
    selection: Iterable[Case],
    edit: Edit,
    move: workflow.Move | None,
    *,
    by: User,
    seen: int,
    checked: bool = False,
    reason: str = "",
) -> Outcome:
    """`seen` is the change counter's value when the user was shown these cases."""
    labels = ", ".join(map(descriptions.label, edit.fields))
    action = "; ".join(filter(None, [labels and f"changed {labels}", move.done if move else ""]))
    outcome, record = Outcome(), BulkChange(author=by, action=action)
    try:
        for case in selection:
            before = case.version
            try:
                if case.change > seen:
                    raise cases.EditConflict
                workflow.save_and_move(
                    case,
                    edit.of(case),
                    move,
                    by=by,
                    version=before,
                    checked=checked,
                    comment=reason,
                    action="edited in bulk",
                )
            except Refusal as refusal:
                outcome.refusals[str(refusal)].append(case)
                continue
            outcome.done += 1
            if case.version != before:
                record.versions.append([case.pk, before, case.version])
    finally:
        if record.versions:
            record.save()
    return outcome


def undoable_by(user: User) -> QuerySet[BulkChange]:
    return BulkChange.objects.all() if user.is_curator else BulkChange.objects.filter(author=user)


def undo(record: BulkChange, *, by: User) -> None:
    """Put each case back as it was, unless it has been edited since."""
    if record.undone:
        return
    for case_id, before, after in record.versions:
        try:
            _put_back(case_id, before, after, record, by)
        except Refusal:
            record.left.append(case_id)
    record.undone = True
    record.save()


@transaction.atomic
def _put_back(case_id: int, before: int, after: int, record: BulkChange, by: User) -> None:
    changes.bump()
    if (case := Case.objects.filter(pk=case_id).first()) is None:
        return
    action = f"bulk change {record.pk} undone"
    if case.revisions.filter(number__gt=after, action=action).exists():
        return  # by an attempt that was cut short
    if descriptions.latest_alike(case, after) != case.version:
        raise cases.EditConflict
    earlier = case.revisions.get(number=before).snapshot
    (description,) = descriptions.of_snapshots([earlier])
    descriptions.save(case, description, by=by, version=case.version, action=action)
    if earlier["state"] != case.state:
        if not by.is_curator and {earlier["state"], case.state} - {State.DRAFT, State.IN_REVIEW}:
            raise Refusal("Only a curator can change this case.")
        with cases.editing(case, by=by, action=action):
            workflow.enter(case, earlier["state"])
