"""Joins the learned methods to the archive's writes."""

from typing import Any

from django.dispatch import receiver

from retrieval.archive.signals import cases_changed
from retrieval.learning import training


@receiver(cases_changed)
def learn_again(**_: Any) -> None:
    training.request_refit()
