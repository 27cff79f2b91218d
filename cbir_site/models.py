from contextlib import nullcontext
from datetime import timedelta
from functools import cached_property
from typing import Any, ClassVar

from django.apps import AppConfig
from django.contrib.auth.models import AbstractUser, Group, UserManager
from django.db import models, transaction
from django.db.models import Q
from django.dispatch import Signal

from cbir_site import outages


class Role(models.TextChoices):
    """Each value is the name of a group. A later role has the rights of the earlier ones."""

    STUDENT = "Students", "Student"
    STAFF = "Staff", "Staff"
    CURATOR = "Curators", "Curator"


def create_groups(sender: AppConfig, using: str, **_: object) -> None:
    if sender.label == "cbir_site":
        for role in Role:
            Group.objects.using(using).get_or_create(name=role.value)


#: Sent with `user` when their password has been set without the old one.
password_reset = Signal()


class Users(UserManager["User"]):
    use_in_migrations = False

    def get_by_natural_key(self, username: str | None) -> "User":
        """Ignore letter case, except between accounts that differ in nothing else."""
        if exact := self.filter(username=username).first():
            return exact
        if len(alike := self.filter(username__iexact=username or "")[:2]) != 1:
            raise self.model.DoesNotExist
        return alike[0]

    def with_role(self, role: Role) -> models.QuerySet["User"]:
        def is_in(group: Role) -> Q:
            return Q(pk__in=self.filter(groups__name=group).values("pk"))

        curates = Q(is_superuser=True) | is_in(Role.CURATOR)
        staff = is_in(Role.STAFF) if role == Role.STAFF else ~is_in(Role.STAFF)
        return self.filter(curates if role == Role.CURATOR else ~curates & staff)


class User(AbstractUser):
    objects: ClassVar[Users] = Users()
    #: Set while people change their own password, which is not a reset.
    gave_old_password = False

    def __str__(self) -> str:
        return self.get_full_name() or self.username

    def save(self, **options: Any) -> None:
        if options.get("update_fields") == ["last_login"]:
            with outages.unless_disk_is_full():
                super().save(**options)
            return
        has_new_password = self._password is not None  # type: ignore[attr-defined]
        is_reset = has_new_password and not (self._state.adding or self.gave_old_password)
        with transaction.atomic() if is_reset else nullcontext():
            super().save(**options)
            if is_reset:
                password_reset.send(User, user=self)

    @cached_property
    def role(self) -> Role:
        if self.is_superuser:
            return Role.CURATOR
        groups = {group.name for group in self.groups.all()}
        return next((role for role in reversed(Role) if role in groups), Role.STUDENT)

    @property
    def is_teacher(self) -> bool:
        return self.role != Role.STUDENT

    @property
    def is_curator(self) -> bool:
        return self.role == Role.CURATOR

    def set_role(self, role: Role) -> None:
        self.groups.set([Group.objects.get_or_create(name=role.value)[0]])
        if self.is_superuser and role != Role.CURATOR:
            self.is_superuser = False
            self.save(update_fields=["is_superuser"])
        self.__dict__.pop("role", None)


class LastAnswer(models.Model):
    """The answer to the last form by which a browser changed anything. See `guards.repeats`."""

    LIFETIME = timedelta(minutes=15)

    browser = models.CharField(max_length=64, primary_key=True)
    request = models.CharField(max_length=64, db_index=True)
    sealed = models.TextField()
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.request
