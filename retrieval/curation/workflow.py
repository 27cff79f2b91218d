"""Draft → in review → published → withdrawn: who may move a case where."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from cbir_site.models import User
from retrieval.archive import cases, changes
from retrieval.curation import comments, descriptions
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Revision, State


@dataclass(frozen=True)
class Move:
    name: str
    label: str
    done: str
    to: State
    #: The states from which a curator, and a member of staff, may make it.
    curators: tuple[State, ...]
    staff: tuple[State, ...] = ()

    def is_open(self, case: Case, user: User) -> bool:
        if user.is_curator:
            return case.state in self.curators
        return user.is_teacher and case.author_id == user.pk and case.state in self.staff

    @property
    def takes_reason(self) -> bool:
        return self.to in (State.DRAFT, State.WITHDRAWN)

    def needs_reason(self, case: Case, user: User) -> bool:
        """Is there an author to whom the user owes one?"""
        return self.takes_reason and case.author_id not in (None, user.pk)


_DRAFT, _REVIEW, _PUBLISHED, _WITHDRAWN = State
MOVES = {
    move.name: move
    for move in [
        Move("publish", "Publish", "published", _PUBLISHED, (_DRAFT, _REVIEW, _WITHDRAWN)),
        Move("submit", "Submit for review", "submitted for review", _REVIEW, (_DRAFT,), (_DRAFT,)),
        Move(
            "return",
            "Back to draft",
            "returned to draft",
            _DRAFT,
            (_REVIEW, _WITHDRAWN),
            (_REVIEW,),
        ),
        Move("withdraw", "Withdraw", "withdrawn", _WITHDRAWN, (_PUBLISHED,)),
    ]
}


def moves_for(case: Case, user: User) -> list[Move]:
    return [move for move in MOVES.values() if move.is_open(case, user)]


def enter(case: Case, state: str) -> None:
    """Change a case's state, inside `cases.editing`."""
    if state == State.PUBLISHED:
        descriptions.check_identity(case, descriptions.current(case))
    case.comments.update(stands=False)
    case.state = state


def make(
    move: Move, case: Case, *, by: User, version: int, checked: bool = False, comment: str = ""
) -> None:
    """Move a case. `checked` is the user's word that nothing in it identifies the patient."""
    with cases.editing(case, by=by, action=move.done, version=version):
        if not move.is_open(case, by):
            if case.state in move.curators:
                raise Refusal(f"Only a curator can {move.name} this case.")
            raise Refusal(f"A case cannot be {move.done} from “{case.get_state_display()}”.")
        if move.to == State.PUBLISHED and not checked:
            raise Refusal("To publish, confirm that nothing identifies the patient.")
        if move.needs_reason(case, by) and not comment:
            raise Refusal(f"Tell the author why the case is {move.done}.")
        enter(case, move.to)
        comments.add(case, comment, by=by, moved_to=move.to if move.takes_reason else "")


def save_and_move(
    case: Case,
    description: descriptions.Description,
    move: Move | None,
    *,
    by: User,
    version: int,
    checked: bool = False,
    comment: str = "",
    action: str = "edited",
) -> None:
    """Save, move and comment: all or nothing."""
    with transaction.atomic():
        changes.bump()
        descriptions.save(case, description, by=by, version=version, action=action)
        if move and case.state != move.to:
            make(move, case, by=by, version=case.version, checked=checked, comment=comment)
        elif comment:
            comments.add(case, comment, by=by)


def next_in_review(after: Case) -> Case | None:
    waiting = Case.objects.filter(state=State.IN_REVIEW).exclude(pk=after.pk)
    return waiting.order_by("updated_at").first()


def erasable_by(user: User) -> QuerySet[Case]:
    """Curators erase any case; staff, their own if students have never seen it."""
    editable = Case.objects.editable_by(user)
    if user.is_curator:
        return editable
    seen = Revision.objects.filter(case=OuterRef("pk"), snapshot__state=State.PUBLISHED.value)
    return editable.exclude(Exists(seen))
