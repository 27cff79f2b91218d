"""What every reader produces: cases as their source lists them, and what was wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from retrieval.engine.imaging.identity import repeats

MOST_NAMED = 200


@dataclass(frozen=True, order=True)
class Problem:
    """Something that was left out. `place` is a manifest or an image; `line` is 0 for an image."""

    place: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"

    @property
    def where(self) -> str:
        return f"{self.place}, line {self.line}" if self.line else self.place


@dataclass(frozen=True, slots=True)
class Row:
    """One image file, and what is known of it by column name. A loose file's `line` is 0."""

    line: int
    values: dict[str, Any]
    #: The table that the line is in, where a listing joins several.
    table: str = ""


@dataclass
class ListedCase:
    values: dict[str, Any] = field(default_factory=dict)
    #: By file name, in order.
    rows: dict[str, Row] = field(default_factory=dict)
    #: Identifies a DICOM study that has no reference. It must be hashed before it is stored.
    study: str = field(default="", repr=False)

    @property
    def line(self) -> int:
        return next(iter(self.rows.values())).line


@dataclass(frozen=True)
class Heading:
    """A heading of the manifest, and the column that it was read as ("" for none)."""

    text: str
    column: str


@dataclass
class Listing:
    name: str
    cases: list[ListedCase] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    #: Files and labels that were left out although nothing is wrong.
    skipped: list[Problem] = field(default_factory=list)
    #: The headings of each table that was read.
    tables: list[list[Heading]] = field(default_factory=list)
    #: The columns that its tables speak for, so that a blank in one of them means something.
    columns: set[str] = field(default_factory=set)
    #: Are there folders whose names could be diagnoses?
    has_folders: bool = False
    #: An export's terms, by vocabulary. None for anything but an export.
    vocabulary: dict[str, list[dict[str, Any]]] | None = None
    #: The names and numbers in the headers of unlisted files, after which a PACS names its folders.
    identity: frozenset[str] = field(default=frozenset(), repr=False)

    @property
    def headings(self) -> list[Heading]:
        return [heading for table in self.tables for heading in table]

    @property
    def rows(self) -> list[Row]:
        return [row for case in self.cases for row in case.rows.values()]

    def problem(self, row: Row, cause: str) -> Problem:
        if row.line:
            return Problem(row.table or self.name, row.line, cause)
        parts = row.values["file"].split("/")
        place = "/".join("…" if repeats(part, self.identity) else part for part in parts)
        return Problem(place, 0, cause)

    def skip(self, files: Sequence[str], cause: str) -> None:
        """Name files that are left out, or the first of a great many."""
        named, more = files[:MOST_NAMED], files[MOST_NAMED:]
        self.skipped += [self.problem(Row(0, {"file": file}), cause) for file in named]
        if more:
            self.skipped.append(Problem(f"{len(more):,} more", 0, cause))

    def complain(self, line: int, cause: str) -> None:
        self.problems.append(Problem(self.name, line, cause))
