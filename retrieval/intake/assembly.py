"""Make the received files of a batch into draft cases."""

from collections import Counter
from collections.abc import Iterator
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from cbir_site.models import User
from retrieval.archive import cases, changes, features
from retrieval.engine import imaging
from retrieval.engine.imaging.grouping import Study, arrange
from retrieval.index.probe import Probe
from retrieval.intake.receiving import header_of
from retrieval.models import Case, Image, ImageType, Series
from retrieval.models.uploads import Origin, Receipt
from retrieval.search import service

_TYPICAL_CASES = 200


def receipts(owner: User, batch: UUID) -> QuerySet[Receipt]:
    return Receipt.objects.filter(owner=owner, batch=batch).order_by("pk")


def finish(owner: User, batch: UUID, *, join_pictures: bool = False) -> Iterator[float]:
    """Commit one draft at a time, and yield the share that is done.

    A study is a case, and so is each other picture unless `join_pictures` makes them one.
    """
    studies = arrange((receipt, header_of(receipt)) for receipt in receipts(owner, batch))
    pictures = [study for study in studies if study.header.format != "DICOM"]
    if join_pictures and pictures:
        studies = [study for study in studies if study.header.format == "DICOM"]
        studies.append(Study("", [stack for study in pictures for stack in study.stacks]))
    for number, study in enumerate(studies, 1):
        _make_case(study, owner, batch)
        yield number / len(studies)


def discard(doomed: QuerySet[Receipt]) -> None:
    with transaction.atomic():
        for receipt in doomed.select_for_update():
            Image.objects.filter(pk__in=receipt.images, case=None).delete()
            receipt.delete()


def _make_case(study: Study[Receipt], owner: User, batch: UUID) -> None:
    files = [receipt for stack in study.stacks for receipt, _ in stack.files]
    images, header = _images(study), study.header
    case = Case(patient=header.patient, modality=header.modality, age=header.age, sex=header.sex)
    if keys := [image for image in images if image.is_key]:
        case.type = ImageType.objects.named(header.case_type) if header.case_type else None
        if not case.type and not header.body_part:
            case.type = _recognised_type(keys[0])
        if case.type and not case.modality:
            case.modality = _usual_modality(case.type)
    with transaction.atomic():
        changes.bump()
        claimed, _ = receipts(owner, batch).filter(pk__in=[file.pk for file in files]).delete()
        if claimed < len(files):  # another request has made this case, or taken over its files
            transaction.set_rollback(True)
            return
        if images:
            cases.create(case, images, by=owner, action="uploaded")
            Origin.objects.create(
                case=case,
                batch=batch,
                masked=sum(file.masked for file in files),
                salt=header.study,
                words=sorted(study.identity),
            )
        discard(receipts(owner, batch).filter(pk__in=[repeat.pk for repeat in study.repeats]))
    # Now, so that the case can at once be recognised as another's duplicate.
    features.fill(keys, [features.of_descriptor("texture")])


def _images(study: Study[Receipt]) -> list[Image]:
    images = []
    for stack in study.stacks:
        series = Series()
        ids = [pk for receipt, _ in stack.files for pk in receipt.images]
        saved = Image.objects.in_bulk(ids)
        frames = [saved[pk] for pk in ids if pk in saved]
        for position, image in enumerate(frames):
            image.series, image.frame = series, position
            image.is_key = position == imaging.key_index(len(frames))
        images += frames
    return images


def _recognised_type(image: Image) -> ImageType | None:
    reading = service.read(Probe.of_image(image))
    return None if reading.unfamiliar else reading.type


def _usual_modality(kind: ImageType) -> str:
    """The modality that nearly every case of this type has, as a mammogram's is MG."""
    known = Case.objects.published().filter(type=kind).exclude(modality="").order_by("token")
    counts = Counter(known.values_list("modality", flat=True)[:_TYPICAL_CASES])
    return next((name for name, count in counts.items() if count > 0.95 * counts.total()), "")
