"""The user's answers to what the files leave open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from retrieval.transfer.reading.columns import squeezed
from retrieval.transfer.reading.labels import FolderNames


@dataclass(frozen=True)
class Reading:
    #: Takes headings to columns, or to "".
    mapping: Mapping[str, str] = field(default_factory=dict)
    folder_names: FolderNames = "auto"
    #: Gives the mapping that was last chosen for a table with these headings.
    recall: Callable[[Sequence[str]], Mapping[str, str]] = lambda headings: {}

    def mapping_for(self, texts: Sequence[str]) -> dict[str, str]:
        """Return the columns by squeezed heading, should this row be a table's header."""
        is_data = any(text.replace(".", "").isdigit() for text in texts)
        chosen = {**({} if is_data else self.recall(texts)), **self.mapping}
        return {squeezed(text): column for text, column in chosen.items()}
