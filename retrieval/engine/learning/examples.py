"""The labelled images that are learned from."""

from dataclasses import dataclass

from retrieval.engine.label_table import TYPE, LabelTable
from retrieval.engine.types import Ints, Mask


@dataclass(frozen=True)
class Examples:
    labels: LabelTable
    patients: Ints
    outlined: Mask
    #: Known to show no disease at all. Having no tumour, or no outline, does not say that.
    normal: Mask

    @property
    def types(self) -> Ints:
        return self.labels[TYPE]

    def of(self, rows: Ints | Mask) -> "Examples":
        return Examples(
            self.labels.of(rows), self.patients[rows], self.outlined[rows], self.normal[rows]
        )
