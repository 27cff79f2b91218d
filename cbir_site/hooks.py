"""What the wiring is made of. Each function that it names is imported when it is first needed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils.module_loading import import_string


def call_each(names: Iterable[str], *arguments: Any) -> Iterator[Any]:
    return (import_string(name)(*arguments) for name in names)


@dataclass(frozen=True)
class Receiver:
    signal: str
    function: str
    #: A model, as "app.Model".
    sender: str | None = None

    def connect(self) -> None:
        def receive(**arguments: Any) -> None:
            import_string(self.function)(**arguments)

        import_string(self.signal).connect(receive, self.sender, weak=False, dispatch_uid=self)


@dataclass(frozen=True)
class JobKind:
    """Work that is asked for. The function takes the job, and must be safe to run twice."""

    function: str
    label: str
    time_limit: timedelta
    #: A job that reports no progress for this long has hung.
    silence_limit: timedelta = timedelta(minutes=15)

    def run(self, job: Any) -> None:
        import_string(self.function)(job)


@dataclass(frozen=True)
class Sweep:
    """Work that some worker does at intervals. The function takes nothing."""

    function: str
    every: timedelta
    time_limit: timedelta = timedelta(minutes=15)

    @property
    def label(self) -> str:
        return self.function.rpartition(".")[2].replace("_", " ").capitalize()

    @property
    def silence_limit(self) -> timedelta:
        return self.time_limit

    def run(self, job: Any) -> None:
        import_string(self.function)()
