"""Query images to try on the demo archive. None of them is in it."""

from dataclasses import dataclass
from functools import cache

from django.urls import reverse

from retrieval.demo.phantoms.catalogue import SIZE, STUDIES
from retrieval.engine import imaging
from retrieval.engine.errors import Refusal
from retrieval.models import Case

_SEED = 1000  # the archive's seeds count up from 0


@dataclass(frozen=True)
class Sample:
    """Neither its key nor its label gives the diagnosis away."""

    key: str
    label: str
    kind: str

    @property
    def url(self) -> str:
        return reverse("demo:sample", args=[self.key])


SAMPLES = [
    Sample("head-1", "head MRI", "head-smooth"),
    Sample("chest-1", "chest X-ray", "chest-spiculated"),
    Sample("abdomen-1", "liver CT", "abdomen-smooth"),
    Sample("breast-1", "mammogram", "breast-spiculated"),
    Sample("head-2", "diffusion MRI", "head-stroke"),
    Sample("wrist-1", "wrist X-ray", "wrist-fracture"),
]


def offered() -> list[Sample]:
    return SAMPLES if Case.objects.published().filter(synthetic=True).exists() else []


@cache
def frame(key: str) -> imaging.Frame:
    for sample in SAMPLES:
        if sample.key == key:
            drawn = STUDIES[sample.kind](_SEED, SIZE).key_frame
            drawn.pixels.flags.writeable = False  # every request shares them
            return drawn
    raise Refusal("There is no such sample.")
