"""Joins the learned methods to the archive's writes."""

from typing import Any

from retrieval.learning import training


def learn_again(**_: Any) -> None:
    training.request_refit()
