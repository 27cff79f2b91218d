"""Naming, ordering, moving and removing a case's series and images."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import F, QuerySet

from cbir_site.models import User
from retrieval.archive import cases, erasure
from retrieval.engine.errors import Refusal
from retrieval.models import AuditEntry, Case, Image, Series


def arrange(case: Case, wanted: Sequence[Mapping[str, Any]]) -> None:
    """Order and name series by their `key`, inside `editing`. Those not listed go last."""
    others = {each.pk: each for each in case.series.all()}
    listed = []
    for entry in wanted:
        if each := others.pop(entry["key"], None):
            each.name, each.study = entry["name"], entry["study"]
            listed.append(each)
    _number([*listed, *others.values()], "name", "study")


def shift(case: Case, image: Image, steps: int, *, by: User) -> None:
    """Move an image along its series."""
    with cases.editing(case, by=by, action="reordered images"):
        stack = list(case.images.filter(series=image.series_id))
        place = stack.index(image) + steps if image in stack else -1
        if not 0 <= place < len(stack):
            raise Refusal("The image is already at that end of its series.")
        stack.remove(image)
        stack.insert(place, image)
        _lay_out(stack)


def reverse(case: Case, series: Series, *, by: User) -> None:
    with cases.editing(case, by=by, action="reversed a series"):
        _lay_out(list(series.images.reverse()))


def transfer(case: Case, image: Image, to: Series | None, *, by: User) -> None:
    """Put an image at the end of another series, or else in a new one just after its own."""
    with cases.editing(case, by=by, action="moved an image to another series"):
        source = case.series.filter(images=image).first()
        if source is None or source == to or (to is None and source.images.count() == 1):
            raise Refusal("The image is already there.")
        if to is None:
            case.series.filter(position__gt=source.position).update(position=F("position") + 1)
            to = case.series.create(
                position=source.position + 1,
                study=source.study,
                frame_of_reference=source.frame_of_reference,
            )
        elif to.frame_of_reference != source.frame_of_reference:
            case.series.filter(pk=to.pk).update(frame_of_reference="")
        _lay_out([*to.images.all(), image])
        case.images.filter(pk=image.pk).update(series=to)
        _tidy(case)


def remove(case: Case, images: QuerySet[Image], *, by: User) -> int:
    """Destroy some of a case's images, such as a dose report. Returns how many there were."""
    with cases.editing(case, by=by, action="removed images"):
        tokens = [str(token) for token in images.values_list("token", flat=True)]
        if not tokens:
            raise Refusal("There are no such images to remove.")
        kept = case.images.exclude(pk__in=images.values("pk"))
        if not kept.exists():
            raise Refusal("A case needs an image. Add another first, or erase the whole case.")
        if not kept.filter(is_key=True).exists():
            raise Refusal("That would remove the only key images. Pick another one first.")
        erasure.remove_images(images)
        _tidy(case)
        _strike_from_history(case, tokens)
        AuditEntry.objects.create(user=by, action="removed images", case_token=case.token)
    return len(tokens)


def take_over(case: Case, other: Case, study: str) -> None:
    """Move all of another case's series to the end of this one, inside `editing`."""
    moved = list(other.series.all())
    for each in moved:
        each.case, each.study = case, each.study or study
    _number([*case.series.all(), *moved], "case", "study")
    other.images.update(case=case)


def _number(series: list[Series], *fields: str) -> None:
    for position, each in enumerate(series):
        each.position = position
    Series.objects.bulk_update(series, ["position", *fields])


def _lay_out(stack: list[Image]) -> None:
    moved = [Image(pk=image.pk, frame=at) for at, image in enumerate(stack) if image.frame != at]
    Image.objects.bulk_update(moved, ["frame"], batch_size=200)


def _tidy(case: Case) -> None:
    case.series.filter(images=None).delete()
    remaining = list(case.series.all())
    _number(remaining)
    for each in remaining:
        _lay_out(list(each.images.only("frame", "series")))


def _strike_from_history(case: Case, tokens: list[str]) -> None:
    """Revisions hold the images' captions and annotations, and the names of their series."""
    remaining = set(case.series.values_list("pk", flat=True))
    for revision in case.revisions.all():
        taken = revision.snapshot
        for token in tokens:
            taken["images"].pop(token, None)
        taken["series"] = [each for each in taken["series"] if each["key"] in remaining]
        revision.save(update_fields=["snapshot"])
