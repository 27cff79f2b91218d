"""Revisions gain a case's lists and series, and the names of its terms.

None of these could be edited before, so every revision gets them as they are now.
"""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations

from retrieval.engine.batching import batches


def _names_ever(apps: Apps, vocabulary: str) -> dict[int, str]:
    changes = apps.get_model("retrieval", "TermChange").objects.filter(vocabulary=vocabulary)
    former = {term["id"]: term["name"] for each in changes.order_by("pk") for term in each.terms}
    return former | dict(apps.get_model("retrieval", vocabulary).objects.values_list("pk", "name"))


def _lists(case: Any) -> dict[str, Any]:
    others = case.other_diagnoses.all()
    return {
        "further_ids": [each.term_id for each in others if each.role == "further"],
        "differential_ids": [each.term_id for each in others if each.role == "differential"],
        "listed_findings": [
            {"key": each.key, "text": each.text, "present": each.present}
            for each in case.listed_findings.all()
        ],
        "series": [
            {"key": each.pk, "name": each.name, "study": each.study} for each in case.series.all()
        ],
    }


def complete(apps: Apps, _: object) -> None:
    cases, revisions = (apps.get_model("retrieval", name).objects for name in ("Case", "Revision"))
    types, diagnoses = _names_ever(apps, "ImageType"), _names_ever(apps, "Diagnosis")
    parts = ["other_diagnoses", "listed_findings", "series", "revisions"]
    for ids in batches(list(cases.values_list("pk", flat=True)), 200):
        changed = []
        for case in cases.filter(pk__in=ids).prefetch_related(*parts):
            for revision in case.revisions.all():
                taken = _lists(case) | revision.snapshot
                named = [taken["diagnosis_id"], *taken["further_ids"], *taken["differential_ids"]]
                revision.snapshot = {
                    "type_names": {pk: types[pk] for pk in [taken["type_id"]] if pk in types},
                    "diagnosis_names": {pk: diagnoses[pk] for pk in named if pk in diagnoses},
                } | taken
                changed.append(revision)
        revisions.bulk_update(changed, ["snapshot"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0006_reasons_and_bulk_changes")]

    operations = [migrations.RunPython(complete)]
