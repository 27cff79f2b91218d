"""Remember which pixels were redacted or erased, so that no way in brings them back unasked."""

from collections.abc import Iterable

from django.db.models import QuerySet

from retrieval.archive import patients
from retrieval.engine.batching import batches
from retrieval.engine.errors import Refusal
from retrieval.engine.regions import Polygons
from retrieval.models import Image
from retrieval.models.uploads import Removal


def fingerprint(content: str) -> str:
    """A keyed digest of an `Image.content`. Only the key lets a guess be tested."""
    return patients.keyed_hash(f"pixels {content}")


def fingerprints(images: QuerySet[Image]) -> set[str]:
    """Return those of the images as they are stored, as they once were, and as they came."""
    found = set()
    forms = images.order_by().values_list("content", "provenance__source", "provenance__former")
    for content, source, former in forms.iterator():
        found |= {fingerprint(content), source, *(former or ())}
    return found - {None}


def find(fingerprint: str) -> Removal | None:
    return Removal.objects.filter(pk=fingerprint).first()


def note_erased(images: QuerySet[Image]) -> None:
    Removal.objects.bulk_create(
        (Removal(fingerprint=each, erased=True) for each in fingerprints(images)),
        update_conflicts=True,
        unique_fields=["fingerprint"],
        update_fields=["erased"],
    )


def note_redacted(fingerprints: Iterable[str], boxes: Polygons) -> None:
    for each in set(fingerprints):
        removal = find(each) or Removal(fingerprint=each)
        removal.boxes += [box for box in boxes if box not in removal.boxes]
        removal.save()


def note_restored(images: QuerySet[Image]) -> None:
    """These were asked for, so they count as erased no longer. What was redacted stays so."""
    for batch in batches(fingerprints(images)):
        Removal.objects.filter(pk__in=batch, boxes=[]).delete()
        Removal.objects.filter(pk__in=batch).update(erased=False)


def refuse_erased(image: Image) -> None:
    """For a private image that is about to be copied into a case."""
    own = fingerprints(Image.objects.filter(pk=image.pk))
    if Removal.objects.filter(pk__in=own, erased=True).exists():
        raise Refusal("This image was erased from the archive. Only an upload can bring it back.")
