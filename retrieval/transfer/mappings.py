"""Remembers how a table's headings were mapped, so that its mended copy is read the same way."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from retrieval.archive import patients
from retrieval.models.imports import ColumnMapping
from retrieval.transfer.reading.columns import COLUMNS, squeezed
from retrieval.transfer.reading.listing import Heading

_TABLES_RECALLED = 200
#: The share of their headings that two tables must have in common. Mending may add a column.
_LEAST_ALIKE = 2 / 3


class Mappings:
    """Use one for each import."""

    def __init__(self) -> None:
        #: The headings that were read as last time, with their columns.
        self.recalled: dict[str, str] = {}

    def recall(self, headings: Sequence[str]) -> dict[str, str]:
        digests = {_digest(heading): heading for heading in headings if heading}
        if not (digests and self._stored):
            return {}

        def likeness(columns: Mapping[str, str | None]) -> float:
            return len(digests.keys() & columns) / len(digests.keys() | columns)

        nearest = max(self._stored, key=likeness)
        if likeness(nearest) < _LEAST_ALIKE:
            return {}
        found = {
            heading: column
            for digest, heading in digests.items()
            if (column := nearest.get(digest)) is not None and column in ("", *COLUMNS)
        }
        self.recalled |= found
        return found

    def remember(self, tables: Iterable[Sequence[Heading]], mapping: Mapping[str, str]) -> None:
        """Keep what was mapped by hand, now or before. Null stands for every other heading."""
        by_hand = set(map(squeezed, [*self.recalled, *mapping]))
        for table in tables:
            columns = {
                _digest(each.text): each.column if squeezed(each.text) in by_hand else None
                for each in table
                if each.text
            }
            if any(column is not None for column in columns.values()):
                key = patients.keyed_hash(" ".join(sorted(columns)))
                ColumnMapping.objects.update_or_create({"columns": columns}, table=key)

    @cached_property
    def _stored(self) -> list[dict[str, str | None]]:
        newest = ColumnMapping.objects.order_by("-at")[:_TABLES_RECALLED]
        return list(newest.values_list("columns", flat=True))


def _digest(heading: str) -> str:
    return patients.keyed_hash(f"heading {squeezed(heading)}")[:12]
