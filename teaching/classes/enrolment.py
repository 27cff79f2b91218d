"""Join links, and students coming and going."""

from datetime import timedelta

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone
from django.utils.crypto import get_random_string

from cbir_site.models import Role, User
from retrieval.engine.errors import Refusal
from teaching.models.classes import Classroom, Membership

MOST_STUDENTS = 2_000
LINK_DAYS = 14
# A code may be copied from a projector, so it has no characters that look alike. 12 hold 59 bits.
_CODE_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
_CODE_LENGTH = 12

#: Sent with `classroom` and `student`, inside the transaction that makes the change.
student_joined = Signal()
student_leaving = Signal()


@transaction.atomic
def create_class(*, name: str, teacher: User) -> Classroom:
    """Make a class with a join link. It may have the name of an earlier one."""
    classroom = Classroom.objects.create(name=name, teacher=teacher)
    renew_link(classroom, days=LINK_DAYS)
    return classroom


def renew_link(classroom: Classroom, *, days: int) -> None:
    """Make a new join link. The old one stops working."""
    classroom.join_code = get_random_string(_CODE_LENGTH, _CODE_ALPHABET)
    classroom.join_expires_at = timezone.now() + timedelta(days=days)
    classroom.save(update_fields=["join_code", "join_expires_at"])


def revoke_link(classroom: Classroom) -> None:
    classroom.join_code, classroom.join_expires_at = "", None
    classroom.save(update_fields=["join_code", "join_expires_at"])


def class_of(code: str) -> Classroom | None:
    """Return the class that a join code opens, if it is still good."""
    found = Classroom.objects.joinable().filter(join_code=code.lower()).first()
    return found if found and found.teacher.is_teacher else None


@transaction.atomic
def join(classroom: Classroom, student: User, *, registered: bool = False) -> None:
    if student.is_teacher:
        raise Refusal("This link is for students. Sign out to try it as one.")
    classroom.lock()
    _, is_new = Membership.objects.get_or_create(
        classroom=classroom, student=student, defaults={"registered": registered}
    )
    if is_new:
        if classroom.memberships.count() > MOST_STUDENTS:
            raise Refusal(f"This class is full: it has {MOST_STUDENTS:,} students.")
        student_joined.send(Classroom, classroom=classroom, student=student)


@transaction.atomic
def register(classroom: Classroom, student: User) -> None:
    """Save a new account as a student of the class."""
    student.save()
    student.set_role(Role.STUDENT)
    join(classroom, student, registered=True)


@transaction.atomic
def remove(membership: Membership, *, close_account: bool = False) -> None:
    """Take a student out of a class. Their answers are kept, and count again if they return."""
    student = membership.student
    if close_account:
        elsewhere = student.memberships.exclude(pk=membership.pk).exists()
        if elsewhere or student.is_teacher or not membership.registered:
            raise Refusal("This account is not only for your class, so a curator must close it.")
        student.is_active = False
        student.save(update_fields=["is_active"])
    membership.classroom.lock()
    if Membership.objects.filter(pk=membership.pk).exists():
        student_leaving.send(Classroom, classroom=membership.classroom, student=student)
        membership.delete()
