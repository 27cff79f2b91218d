"""Creating and editing cases. Each write leaves a revision and reaches every index."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction
from django.db.models import F, Max, Prefetch, Q
from django.utils import timezone

from cbir_site.models import User
from retrieval.archive import changes, features, patients, snapshots
from retrieval.archive.signals import cases_changed
from retrieval.archive.snapshots import IMAGE_FIELDS, Snapshot
from retrieval.archive.snapshots import Lists as Lists
from retrieval.engine.errors import Refusal
from retrieval.models import (
    AuditEntry,
    Case,
    Finding,
    Image,
    OtherDiagnosis,
    Priority,
    Revision,
    Series,
    State,
    Vector,
)
from retrieval.models.cases import OLDEST_AGE
from retrieval.models.images import region_key
from retrieval.models.vocabulary import Term

_PLACE_IN_CASE = ["case", "owner", "expires_at", "series", "frame", "is_key"]


class EditConflict(Refusal):
    def __init__(self) -> None:
        super().__init__("Someone else changed this case while you had it open.")


def create(
    case: Case,
    images: Sequence[Image],
    *,
    by: User | None,
    action: str = "created",
    lists: Lists | None = None,
    vectors: Iterable[Vector] = (),
    priority: Priority = Priority.INTERACTIVE,
) -> Case:
    """Save a new case with its images, staged or private, and any vectors computed for them."""
    case.author = case.author or by
    case.patient = case.patient or patients.pseudonym(case.reference)
    with transaction.atomic():
        case.change = changes.bump("cases")
        _save(case)
        series = add_images(case, images)
        kept = _add_lists(case, lists or Lists())
        features.save(vectors)
        _revision(case, snapshots.take(case, images, series, kept), by, action).save()
        _announce(case, images, by, priority, was=State.DRAFT)
    return case


def add_images(case: Case, images: Sequence[Image]) -> list[Series]:
    """Put images in a case, inside `editing`. Their unsaved series go last, in the order met.

    An image that has no series gets one of its own. Returns the new series.
    """
    for image in images:
        image.series = image.series or Series()
        image.case, image.region = case, region_key(image.outlines)
        image.owner = image.expires_at = None
    met = {id(image.series): image.series for image in images if image.series}.values()
    new = [series for series in met if series.pk is None]
    last = case.series.aggregate(last=Max("position", default=-1))["last"]
    for position, series in enumerate(new, last + 1):
        series.case, series.position = case, position
    Series.objects.bulk_create(new)
    Image.objects.bulk_create(
        images, update_conflicts=True, unique_fields=["token"], update_fields=_PLACE_IN_CASE
    )
    return new


def set_lists(case: Case, lists: Lists) -> None:
    """Replace a case's further diagnoses, differential and findings, inside `editing`."""
    case.other_diagnoses.all().delete()
    case.listed_findings.all().delete()
    _add_lists(case, lists)


def _add_lists(case: Case, lists: Lists) -> Lists:
    """Return them as they were stored, without repeats."""
    further = [term for term in dict.fromkeys(lists.further) if term.pk != case.diagnosis_id]
    differential = list(dict.fromkeys(lists.differential))
    roles = {OtherDiagnosis.Role.FURTHER: further, OtherDiagnosis.Role.DIFFERENTIAL: differential}
    OtherDiagnosis.objects.bulk_create(
        OtherDiagnosis(case=case, term=term, role=role)
        for role, terms in roles.items()
        for term in terms
    )
    findings = Finding.objects.bulk_create(
        Finding(case=case, key=each.key, text=each.text, present=each.present)
        for each in lists.findings
    )
    return Lists(further, differential, findings)


@contextmanager
def editing(
    case: Case, *, by: User | None, action: str = "edited", version: int | None = None
) -> Iterator[Case]:
    """Reload a case, let the block change it and save its images, then record the result.

    Pass the `version` that the user saw, to refuse an edit made over someone else's.
    """
    with transaction.atomic():
        change = changes.bump("cases")
        try:
            case.refresh_from_db()
        except Case.DoesNotExist:
            raise Refusal("This case has been erased.") from None
        if version is not None and version != case.version:
            raise EditConflict
        was = case.state
        yield case
        case.change = change
        _save(case)
        images = list(case.images.all())
        _revision(case, snapshot(case, images), by, action).save()
        _announce(case, images, by, Priority.INTERACTIVE, was=was)


def revise(
    case_ids: Sequence[int], labels: Mapping[str, Term], *, by: User | None, action: str
) -> None:
    """Give many cases a revision, and any type or diagnosis, in a few queries for all of them."""
    with transaction.atomic():
        written = {"change": changes.bump("cases"), "updated_at": timezone.now(), **labels}
        chosen = Case.objects.filter(pk__in=case_ids)
        chosen.update(version=F("version") + 1, **written)
        described = Image.objects.filter(Q(is_key=True) | ~Q(caption="") | ~Q(annotations=[]))
        images = Prefetch("images", described.only("case", "token", *IMAGE_FIELDS), "described")
        changed: list[Any] = list(chosen.prefetch_related(images, *snapshots.RELATED))
        Revision.objects.bulk_create(
            _revision(case, snapshot(case, case.described), by, action) for case in changed
        )
        cases_changed.send(Case, cases=changed)


def snapshot(case: Case, images: Iterable[Image]) -> Snapshot:
    return snapshots.take(case, images, case.series.all(), Lists.of(case))


def _save(case: Case) -> None:
    if case.pathology and case.tumour is False:
        raise Refusal("Benign or malignant implies a tumour.")
    case.tumour = True if case.pathology else case.tumour
    case.age = None if case.age is None else min(case.age, OLDEST_AGE)
    case.modality = case.modality.strip().upper()
    try:
        case.clean_fields(exclude=["type", "diagnosis", "author"])
    except ValidationError as problem:
        field, messages = next(iter(problem.message_dict.items()))
        raise Refusal(("" if field == NON_FIELD_ERRORS else f"{field}: ") + messages[0]) from None
    if Case.objects.filter(reference=case.reference).exclude(token=case.token).exists():
        raise Refusal("Another case has this reference.")
    case.version += 1
    case.save()


def _revision(case: Case, taken: Snapshot, by: User | None, action: str) -> Revision:
    return Revision(case=case, number=case.version, author=by, action=action, snapshot=taken)


def _announce(
    case: Case, images: Sequence[Image], by: User | None, priority: Priority, was: str
) -> None:
    key_images = [image for image in images if image.is_key]
    if case.state == State.PUBLISHED and not key_images:
        raise Refusal("A published case needs at least one key image.")
    if case.state != was and State.PUBLISHED in (case.state, was):
        event = "published" if case.state == State.PUBLISHED else "withdrew"
        AuditEntry.objects.create(user=by, action=event, case_token=case.token)
    features.request(key_images, priority)
    cases_changed.send(Case, cases=[case])
