"""Draft → in review → published → withdrawn: who may move a case where."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from cbir_site.models import User
from retrieval.archive import cases, changes, erasure
from retrieval.archive.identity import repeats_identity
from retrieval.curation import descriptions
from retrieval.engine.errors import Refusal
from retrieval.models import AuditEntry, Case, Revision, State
from retrieval.models.curation import Comment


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


def make(move: Move, case: Case, *, by: User, version: int, checked: bool = False) -> None:
    """Move a case. `checked` is the user's word that nothing in it identifies the patient."""
    with cases.editing(case, by=by, action=move.done, version=version):
        if not move.is_open(case, by):
            if case.state in move.curators:
                raise Refusal(f"Only a curator can {move.name} this case.")
            raise Refusal(f"A case cannot be {move.done} from “{case.get_state_display()}”.")
        if move.to == State.PUBLISHED:
            if not checked:
                raise Refusal("To publish, confirm that nothing identifies the patient.")
            descriptions.check_identity(case, descriptions.current(case))
        case.state = move.to


def save_and_move(
    case: Case,
    description: descriptions.Description,
    move: Move | None,
    *,
    by: User,
    version: int,
    checked: bool = False,
    action: str = "edited",
) -> None:
    """Do both or neither."""
    with transaction.atomic():
        changes.bump()
        descriptions.save(case, description, by=by, version=version, action=action)
        if move and case.state != move.to:
            make(move, case, by=by, version=case.version, checked=checked)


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


def erase_series(case: Case, series_id: int, *, by: User) -> None:
    """Destroy one series, such as a dose report that came with the study."""
    with cases.editing(case, by=by, action="erased a series"):
        series = case.images.filter(series=series_id)
        _strike_from_history(case, {str(token) for token in series.values_list("token", flat=True)})
        case.series.filter(pk=series_id).delete()
        if not case.images.searched().exists():
            raise Refusal("This series holds the only key images. Pick another one first.")
        AuditEntry.objects.create(user=by, action="erased a series", case_token=case.token)
        transaction.on_commit(erasure.empty_log, robust=True)


def _strike_from_history(case: Case, tokens: set[str]) -> None:
    """Revisions hold each image's caption and outlines."""
    for revision in case.revisions.all():
        for token in tokens:
            revision.snapshot["images"].pop(token, None)
        revision.save(update_fields=["snapshot"])


def comment(case: Case, text: str, *, by: User) -> Comment:
    if repeats_identity(case, text):
        raise Refusal("Remove the patient’s name or number from the comment.")
    return Comment.objects.create(case=case, author=by, text=text)
