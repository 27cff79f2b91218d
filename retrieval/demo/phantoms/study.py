"""A drawn patient: the images, and what is known of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.demo.phantoms.conditions import Condition
from retrieval.engine.annotations import Annotation
from retrieval.engine.imaging import Frame


@dataclass(frozen=True)
class Patient:
    age: int
    sex: str
    history: str

    @classmethod
    def by_lot(cls, condition: Condition, rng: np.random.Generator) -> "Patient":
        age = int(rng.integers(*condition.ages))
        return cls(
            age, condition.sex or str(rng.choice(["F", "M"])), str(rng.choice(condition.histories))
        )


@dataclass(frozen=True)
class Slice:
    frame: Frame
    annotations: Sequence[Annotation] = ()
    is_key: bool = True


@dataclass(frozen=True)
class DrawnSeries:
    slices: list[Slice]
    name: str = ""
    #: The label of a later examination.
    study: str = ""


@dataclass(frozen=True)
class Study:
    condition: Condition
    type: str
    modality: str
    patient: Patient
    series: list[DrawnSeries]
    #: "benign" or "malignant" for a tumour.
    pathology: str = ""

    @property
    def key_frame(self) -> Frame:
        return next(each.frame for each in self.series[0].slices if each.is_key)
