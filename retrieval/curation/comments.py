"""What a case's author and the curators say to each other about it."""

from django.db import transaction
from django.db.models import QuerySet

from cbir_site.models import User
from retrieval.archive import erasure, identity
from retrieval.engine.errors import Refusal
from retrieval.models import AuditEntry, Case
from retrieval.models.curation import Comment


def add(case: Case, text: str, *, by: User, moved_to: str = "") -> None:
    """With `moved_to`, the comment is the reason why the case is now in that state."""
    if words := identity.repeated_words(case, text):
        raise Refusal(f"{identity.describe(words)} Remove it from the comment.")
    last = case.comments.last()
    if last and (last.author_id, last.text) == (by.pk, text):  # sent again
        if moved_to:
            case.comments.filter(pk=last.pk).update(moved_to=moved_to, stands=True)
    elif text:
        case.comments.create(author=by, text=text, moved_to=moved_to, stands=bool(moved_to))


def deletable_by(user: User, case: Case) -> QuerySet[Comment]:
    return case.comments.all() if user.is_curator else case.comments.filter(author=user)


@transaction.atomic
def delete(case: Case, comment_id: int, *, by: User) -> None:
    if deletable_by(by, case).filter(pk=comment_id).delete()[0]:
        AuditEntry.objects.create(user=by, action="deleted a comment", case_token=case.token)
        transaction.on_commit(erasure.empty_log, robust=True)
