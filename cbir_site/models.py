from datetime import timedelta
from functools import cached_property

from django.apps import AppConfig
from django.contrib.auth.models import AbstractUser, Group
from django.db import models


class Role(models.TextChoices):
    """Each value is the name of a group. A later role has the rights of the earlier ones."""

    STUDENT = "Students", "Student"
    STAFF = "Staff", "Staff"
    CURATOR = "Curators", "Curator"


def create_groups(sender: AppConfig, using: str, **_: object) -> None:
    if sender.label == "cbir_site":
        for role in Role:
            Group.objects.using(using).get_or_create(name=role.value)


class User(AbstractUser):
    def __str__(self) -> str:
        return self.get_full_name() or self.username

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
