"""What an import did or, in a dry run, would do."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid4

from django.template.defaultfilters import pluralize

from retrieval.transfer.reading.listing import Problem


@dataclass(frozen=True)
class Change:
    """A difference between a manifest and a case that is already in the archive."""

    place: str
    url: str
    field: str
    before: str
    after: str
    #: Someone edited the field after it was imported, so the archive's value stays.
    overruled: bool = False

    def __str__(self) -> str:
        if self.overruled:
            return f"{self.place}: {self.field} stays {self.before}, as it was edited here"
        return f"{self.place}: {self.field} {self.before} → {self.after}"


@dataclass
class Report:
    files: int = 0
    files_read: int = 0
    added: int = 0
    images: int = 0
    #: Images in which text was blacked out.
    masked: int = 0
    #: Names the import in the cases that it adds images to.
    batch: UUID = field(default_factory=uuid4)
    #: For each image with something blacked out, by token: its file. This is never stored.
    masked_files: dict[str, str] = field(default_factory=dict)
    #: Files that were left out, or partly, because their pixels were once erased.
    erased: int = 0
    #: Words of the text that may be a patient's name or number, by their lower case.
    doubted: dict[str, str] = field(default_factory=dict)
    #: Of the cases added and of earlier drafts.
    published: int = 0
    unchanged: int = 0
    updated: int = 0
    #: Cases whose changes wait for confirmation.
    unconfirmed: int = 0
    changes: list[Change] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    new_terms: set[str] = field(default_factory=set)
    #: The first few new cases, by place, to show how their rows were understood.
    examples: list[tuple[str, dict[str, Any], int]] = field(default_factory=list)
    #: Cases, new or not, that are drafts only because nobody has said to publish them.
    drafts: int = 0

    @property
    def sorted_terms(self) -> list[str]:
        return sorted(self.new_terms, key=str.casefold)

    def summary(self, *, dry_run: bool) -> str:
        counts = {
            f"{self.added:,} case{pluralize(self.added)} {'to add' if dry_run else 'added'}": True,
            f"{self.images:,} image{pluralize(self.images)}": self.images,
            f"{self.published:,} {'to publish' if dry_run else 'published'}": self.published,
            f"{self.masked:,} with text masked": self.masked,
            f"{self.updated:,} {'to update' if dry_run else 'updated'}": self.updated,
            f"{self.unconfirmed:,} with changes to confirm": self.unconfirmed,
            f"{self.unchanged:,} already in the archive": self.unchanged,
            f"{len(self.problems):,} problem{pluralize(self.problems)}": self.problems,
        }
        return ", ".join(text for text, shown in counts.items() if shown) + "."
