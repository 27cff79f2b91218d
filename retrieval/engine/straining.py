"""The logic of the α strainers, in which unknown is a third value."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from retrieval.engine.label_table import UNKNOWN
from retrieval.engine.types import Ints, Mask


@dataclass(frozen=True, eq=False)
class Condition:
    """The rows for which something is true, and is false. Combine them with `&`, `|` and `~`.

    A row that lacks the label neither holds nor fails, but may do either.
    """

    holds: Mask
    fails: Mask
    may_hold: Mask
    may_fail: Mask

    @classmethod
    def of(cls, matches: Mask, unknown: Mask | np.bool_ = np.False_) -> "Condition":
        may_hold = matches | unknown
        return cls(matches, ~may_hold, may_hold, ~matches)

    def __invert__(self) -> "Condition":
        return Condition(self.fails, self.holds, self.may_fail, self.may_hold)

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(
            self.holds & other.holds,
            self.fails | other.fails,
            self.may_hold & other.may_hold,
            self.may_fail | other.may_fail,
        )

    def __or__(self, other: "Condition") -> "Condition":
        return ~(~self & ~other)

    def applying_to(self, rows: Mask) -> "Condition":
        """For the other rows it is meaningless, not unknown: they pass in no way."""
        return Condition(*(mask & rows for mask in vars(self).values()))


def having(codes: Ints, wanted: Collection[int]) -> Condition:
    """Return the condition that a label has one of some values."""
    return Condition.of(np.isin(codes, list(wanted)), codes == UNKNOWN)
