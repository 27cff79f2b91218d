"""Getting a student back into their account, without email."""

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse

from cbir_site.accounts import lockouts
from retrieval.engine.errors import Refusal
from retrieval.models import AuditEntry
from teaching.models.classes import Membership


class ResetTokens(PasswordResetTokenGenerator):
    """Tokens that end when the password changes or the student signs in, or after three days."""

    key_salt = "teaching.classes.recovery"


def may_recover(membership: Membership) -> bool:
    """Is this a teacher's own student, with no rights beyond a student's?

    Asked again when a link is used, since either of them may have changed role by then.
    """
    student, teacher = membership.student, membership.classroom.teacher
    return student.is_active and not student.is_teacher and teacher.is_active and teacher.is_teacher


def reset_path(membership: Membership) -> str:
    _check(membership)
    AuditEntry.objects.create(
        user=membership.classroom.teacher,
        action="made a reset link",
        detail=membership.student.username,
    )
    token = ResetTokens().make_token(membership.student)
    return reverse("classes:reset", args=[membership.token, token])


def unlock(membership: Membership) -> None:
    _check(membership)
    lockouts.lift(membership.student)


def _check(membership: Membership) -> None:
    if not may_recover(membership):
        raise Refusal("Only a curator can do that for this account.")
