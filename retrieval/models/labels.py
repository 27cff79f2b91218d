"""What a case's labels mean. Nothing else draws a conclusion from them.

A blank is unknown: it is neither "no tumour" nor "normal". What is recorded on the case always
wins, and its diagnosis speaks only where the record is silent.
"""

from dataclasses import dataclass
from typing import Protocol

from django.db import models


class Pathology(models.TextChoices):
    BENIGN = "benign"
    MALIGNANT = "malignant"


class Nature(models.TextChoices):
    """Strainers P2 and P3 as one value."""

    BENIGN = "benign tumour", "Benign"
    MALIGNANT = "malignant tumour", "Malignant"
    TUMOUR = "tumour", "Tumour"
    NO_TUMOUR = "no tumour", "No tumour"

    @classmethod
    def of(cls, tumour: bool | None, pathology: str) -> str:
        if pathology:
            return f"{pathology} tumour"
        return {True: cls.TUMOUR.value, False: cls.NO_TUMOUR.value, None: ""}[tumour]

    @classmethod
    def strainers(cls, nature: str) -> tuple[bool | None, str]:
        """Return the tumour and the pathology that a nature stands for."""
        pathology = next((each for each in Pathology.values if nature.startswith(each)), "")
        return (nature != cls.NO_TUMOUR if nature else None), pathology


class Meaning(Protocol):
    """What a diagnosis says of any case that has it."""

    @property
    def nature(self) -> str: ...
    @property
    def is_normal(self) -> bool: ...
    @property
    def must_not_miss(self) -> bool: ...


@dataclass(frozen=True)
class Labels:
    tumour: bool | None
    pathology: str
    diagnosis: Meaning | None

    @property
    def recorded_nature(self) -> str:
        """What the strainers, the learning and the exports use."""
        return Nature.of(self.tumour, self.pathology)

    @property
    def nature(self) -> str:
        """The record, made more exact by the diagnosis. It guides marking, and is never stored."""
        implied = self.diagnosis.nature if self.diagnosis else ""
        if self.tumour is None:
            return implied
        if self.tumour and not self.pathology and implied in (Nature.BENIGN, Nature.MALIGNANT):
            return implied
        return self.recorded_nature

    @property
    def is_normal(self) -> bool:
        """Only a diagnosis can say so: a case without a tumour may show any other disease."""
        return bool(self.diagnosis and self.diagnosis.is_normal and not self.tumour)

    @property
    def must_not_miss(self) -> bool:
        listed = bool(self.diagnosis and self.diagnosis.must_not_miss)
        return listed or self.nature == Nature.MALIGNANT

    @property
    def concerns_tumour(self) -> bool:
        """Do the tumour fields apply? Not to a stroke, whose diagnosis says all that they could."""
        if self.diagnosis is None:
            return self.tumour is not None
        return self.nature not in ("", Nature.NO_TUMOUR)
