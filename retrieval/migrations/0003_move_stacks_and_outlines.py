"""Stacks become series, outlines become annotations, and terms learn where they came from.

It stands alone because PostgreSQL cannot alter a table in the transaction that changed its rows.
"""

from collections.abc import Callable
from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery

from retrieval.engine.batching import batches
from retrieval.models.vocabulary import wordings_of

FIRST_TYPES = ["cerebral", "thoracic", "abdominal", "mammogram", "breast ultrasound"]


def _rewrite(rows: Any, change: Callable[[Any], None], fields: list[str]) -> None:
    for ids in batches(list(rows.order_by("pk").values_list("pk", flat=True)), 200):
        batch = list(rows.model.objects.filter(pk__in=ids).order_by("pk"))
        for row in batch:
            change(row)
        rows.model.objects.bulk_update(batch, fields)


def _annotations(outlines: list[Any]) -> list[Any]:
    return [{"kind": "outline", "points": polygon} for polygon in outlines]


def make_series(apps: Any, _: object) -> None:
    images = apps.get_model("retrieval", "Image").objects.filter(case__isnull=False).order_by()
    series = apps.get_model("retrieval", "Series")
    for stacks in batches(list(images.values_list("case", "stack").distinct())):
        series.objects.bulk_create(series(case_id=case, position=stack) for case, stack in stacks)
    own = series.objects.filter(case=OuterRef("case"), position=OuterRef("stack"))
    images.update(series=Subquery(own.values("pk")[:1]))


def make_annotations(apps: Any, _: object) -> None:
    def of_image(image: Any) -> None:
        image.annotations = _annotations(image.outlines)

    def of_revision(revision: Any) -> None:
        revision.snapshot |= {"tags": [], "difficulty": ""}
        for image in revision.snapshot["images"].values():
            image["annotations"] = _annotations(image.pop("outlines"))

    outlined = apps.get_model("retrieval", "Image").objects.exclude(outlines=[])
    _rewrite(outlined, of_image, ["annotations"])
    _rewrite(apps.get_model("retrieval", "Revision").objects.all(), of_revision, ["snapshot"])


def describe_terms(apps: Any, _: object) -> None:
    changes = list(apps.get_model("retrieval", "TermChange").objects.all())
    added = {(change.vocabulary, change.action) for change in changes}
    edited = {(change.vocabulary, term["id"]) for change in changes for term in change.terms}
    diagnoses = apps.get_model("retrieval", "Diagnosis").objects.all()
    parents = set(diagnoses.values_list("parent", flat=True))

    def describe(term: Any) -> None:
        kind = type(term).__name__
        term.wordings = wordings_of([term.name, *term.synonyms])
        if (kind, term.pk) in edited or (kind, f"added “{term.name}”") in added:
            term.source = "curator"
        elif kind == "ImageType":
            term.source = "built-in" if term.name in FIRST_TYPES else "curator"
        elif term.synonyms or term.radlex or term.pk in parents:
            term.source = "curator"

    for terms in (apps.get_model("retrieval", "ImageType").objects.all(), diagnoses):
        _rewrite(terms, describe, ["wordings", "source"])


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0002_series_findings_and_meanings")]

    operations = [
        migrations.RunPython(make_series),
        migrations.RunPython(make_annotations),
        migrations.RunPython(describe_terms),
    ]
