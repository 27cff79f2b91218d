"""What the editor's buttons do once the typed text is saved."""

from uuid import UUID

from django.template.defaultfilters import pluralize

from cbir_site.models import User
from retrieval.archive import series
from retrieval.curation import descriptions, workflow
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Image, Series


def perform(action: str, case: Case, shown: UUID | None, *, by: User) -> str:
    """`shown` is the image in the viewer. Returns a sentence that says what was done."""
    match action.split(":"):
        case ["restore", number] if number.isdecimal() and len(number) < 10:
            descriptions.restore(case, int(number), by=by, version=case.version)
            return f"Version {number} is restored."
        case ["shift", ("earlier" | "later") as way]:
            series.shift(case, _image(case, shown), 1 if way == "later" else -1, by=by)
            return f"The image is one place {way}."
        case ["transfer", key]:
            to = None if key == "new" else _series(case, key)
            series.transfer(case, _image(case, shown), to, by=by)
            return "The image is moved."
        case ["reverse", key]:
            series.reverse(case, _series(case, key), by=by)
            return "The series is reversed."
        case ["remove", part]:
            return _remove(case, part, shown, by)
    raise Refusal("That button is not known. Reload the page.")


def _remove(case: Case, part: str, shown: UUID | None, by: User) -> str:
    if not workflow.erasable_by(by).filter(pk=case.pk).exists():
        raise Refusal("Only a curator can remove images that students have seen.")
    if part == "image":
        images = case.images.filter(pk=_image(case, shown).pk)
    elif lookup := {"before": "frame__lt", "after": "frame__gt"}.get(part):
        image = _image(case, shown)
        images = case.images.filter(series=image.series_id, **{lookup: image.frame})
    else:
        images = case.images.filter(series=_series(case, part))
    count = series.remove(case, images, by=by)
    return f"{count} image{pluralize(count)} removed."


def _image(case: Case, token: UUID | None) -> Image:
    if token and (image := case.images.filter(token=token).first()):
        return image
    raise Refusal("That image is no longer in the case.")


def _series(case: Case, key: str) -> Series:
    for each in case.series.all():
        if str(each.pk) == key:
            return each
    raise Refusal("That series is no longer in the case.")
