"""Loading and removing the demo archive."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import transaction

from cbir_site.models import User
from retrieval.archive import cases, changes, erasure, images, vocabulary
from retrieval.demo.phantoms.catalogue import SIZE, STUDIES
from retrieval.demo.phantoms.conditions import Condition
from retrieval.demo.phantoms.study import Study
from retrieval.demo.signals import demo_loaded
from retrieval.engine.cores import usable_cores
from retrieval.engine.errors import Refusal
from retrieval.models import (
    Case,
    Certainty,
    Diagnosis,
    Finding,
    Image,
    ImageType,
    Priority,
    Series,
    State,
)

CASES_OF_EACH_KIND = 9
_CREDIT = "Synthetic image, drawn by Lookalike"
T = TypeVar("T", ImageType, Diagnosis)


def demo_load(*, mix: bool = False, each: int = CASES_OF_EACH_KIND, size: int = SIZE) -> int:
    """Publish those of the demo's cases that are missing or withdrawn. Returns how many."""
    _refuse_to_mix(mix)
    plan = {f"demo-{kind}-{seed + 1:02}": (kind, seed) for seed in range(each) for kind in STUDIES}
    demo = Case.objects.filter(synthetic=True, reference__startswith="demo-")
    stored = set(demo.values_list("reference", flat=True))
    missing = [reference for reference in plan if reference not in stored]
    with ThreadPoolExecutor(usable_cores()) as pool:
        drawn = list(pool.map(lambda reference: _stage(reference, *plan[reference], size), missing))
    with transaction.atomic():
        changes.bump()
        _refuse_to_mix(mix)  # drawing takes long enough for a real case to have arrived
        for reference, (study, staged) in zip(missing, drawn, strict=True):
            case, lists = _case(reference, study), _lists(study.condition)
            cases.create(case, staged, by=None, action="drawn", lists=lists, priority=Priority.BULK)
        withdrawn = list(demo.filter(state=State.WITHDRAWN))
        for case in withdrawn:
            with cases.editing(case, by=None, action="published"):
                case.state = State.PUBLISHED
        if missing:
            demo_loaded.send(Case, cases=list(demo.order_by("pk")))
    return len(missing) + len(withdrawn)


def demo_remove(*, by: User | None) -> int:
    """Erase every synthetic case, and the demo's diagnoses that nothing else uses."""
    return erasure.erase(Case.objects.filter(synthetic=True), by=by)


def _refuse_to_mix(mix: bool) -> None:
    if not mix and Case.objects.filter(synthetic=False).exists():
        raise Refusal("This archive has real cases. To add synthetic ones all the same, use --mix.")


def _stage(reference: str, kind: str, seed: int, size: int) -> tuple[Study, list[Image]]:
    study, staged = STUDIES[kind](seed, size), []
    for drawn in study.series:
        examination = hashlib.sha256(f"{reference} {drawn.study}".encode()).hexdigest()[:32]
        series = Series(name=drawn.name, study=drawn.study, frame_of_reference=examination)
        for number, each in enumerate(drawn.slices):
            annotations = list(each.annotations)
            image = images.stage(
                each.frame, series=series, is_key=each.is_key, annotations=annotations
            )
            image.frame = number
            staged.append(image)
    return study, staged


def _case(reference: str, study: Study) -> Case:
    condition = study.condition
    return Case(
        reference=reference,
        state=State.PUBLISHED,
        synthetic=True,
        type=_term(ImageType, study.type),
        modality=study.modality,
        tumour=bool(study.pathology),
        pathology=study.pathology,
        diagnosis=_term(Diagnosis, condition.diagnosis),
        certainty=Certainty.PROVEN,
        age=study.patient.age,
        sex=study.patient.sex,
        history=study.patient.history,
        findings=condition.findings,
        discussion=condition.discussion,
        tags=list(condition.tags),
        difficulty=condition.difficulty,
        credit=_CREDIT,
    )


def _lists(condition: Condition) -> cases.Lists:
    return cases.Lists(
        [_term(Diagnosis, name) for name in condition.further],
        [_term(Diagnosis, name) for name in condition.differential],
        [Finding(key=key, text=text) for key, text in condition.present.items()]
        + [Finding(text=text, present=False) for text in condition.absent],
    )


def _term(kind: type[T], name: str) -> T:
    """A term that the site has is taken as it is: the demo respells nothing."""
    found = vocabulary.find(kind, name)
    return found if found.pk else vocabulary.term(kind, name)
