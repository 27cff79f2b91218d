"""The labels of many images or cases, as a named column of codes for each label."""

from collections.abc import Sequence

import numpy as np

from retrieval.engine.types import Ints, Mask

#: The code of a blank. Values count from 1.
UNKNOWN = 0
#: The one label that the engine knows by name. It learns any others within each type.
TYPE = "type"


class LabelTable(dict[str, Ints]):
    def of(self, rows: Ints | Mask) -> "LabelTable":
        return LabelTable({name: codes[rows] for name, codes in self.items()})

    @property
    def within_type(self) -> list[str]:
        return [name for name in self if name != TYPE]

    @property
    def any_known(self) -> Mask:
        return np.asarray(np.logical_or.reduce([codes != UNKNOWN for codes in self.values()]))

    def kinds(self) -> tuple["LabelTable", Ints]:
        """Return the distinct rows, in order, and which of them each row is."""
        sizes = [int(codes.max(initial=0)) + 1 for codes in self.values()]
        keys = np.ravel_multi_index(tuple(self.values()), sizes)
        distinct, kind = np.unique(keys, return_inverse=True)
        return LabelTable(zip(self, np.unravel_index(distinct, sizes), strict=True)), kind


def encoded(values: Sequence[str]) -> tuple[list[str], Ints]:
    """Return the distinct values by code, the blank first, and each value's code."""
    names, codes = np.unique(["", *values], return_inverse=True)
    return names.tolist(), codes[1:]
