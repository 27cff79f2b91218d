"""Calling the functions that the wiring names. Each is imported only when it is first needed."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.utils.module_loading import import_string


def call_each(names: Iterable[str], *arguments: Any) -> Iterator[Any]:
    return (import_string(name)(*arguments) for name in names)
