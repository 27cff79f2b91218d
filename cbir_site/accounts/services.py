"""What curators do to accounts. An account is never deleted, so that its work keeps its author."""

from django.db import transaction
from django.dispatch import Signal

from cbir_site import database
from cbir_site.models import Role, User
from retrieval.engine.errors import Refusal

#: Sent with `user`, `by` and `action`, which is a few words for the audit log.
account_changed = Signal()


@transaction.atomic
def add(user: User, role: Role, *, by: User) -> None:
    user.save()
    user.set_role(role)
    account_changed.send(User, user=user, by=by, action="added an account")


def change(user: User, role: Role, *, by: User) -> None:
    """Save the account's details and role, unless that would leave nobody to curate."""
    with database.lock("accounts"), transaction.atomic():  # two curators may demote each other
        before = User.objects.get(pk=user.pk)
        user.save(update_fields=["username", "first_name", "last_name", "email", "is_active"])
        actions = []
        if role != before.role:
            user.set_role(role)
            actions.append(f"gave the role {role.label.lower()}")
        if user.is_active != before.is_active:
            actions.append("reopened an account" if user.is_active else "closed an account")
        if not User.objects.with_role(Role.CURATOR).filter(is_active=True).exists():
            raise Refusal("This is the only curator. Make someone else a curator first.")
        for action in actions or ["changed an account"]:
            account_changed.send(User, user=user, by=by, action=action)


@transaction.atomic
def reset_password(user: User, password: str, *, by: User) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    account_changed.send(User, user=user, by=by, action="reset a password")
