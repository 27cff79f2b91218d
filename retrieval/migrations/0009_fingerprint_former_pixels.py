"""Import records give up their plain digests of former pixels, and learn the new fields.

Receipts get the header that sorts volumes.
"""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations

from retrieval.archive.removals import fingerprint
from retrieval.engine.batching import batches

NEW_FIELDS = [
    "tags", "difficulty", "further_diagnoses", "differential", "findings_present",
    "findings_absent",
]  # fmt: skip


def _new_keys(record: Any) -> list[str]:
    """No import has given these a value, so one that is still blank is untouched."""
    series = [each.pk for each in record.case.series.all()]
    unoutlined = [key for key, (_, held) in record.fields.items() if not held]
    return [
        *NEW_FIELDS,
        *(f"{pk} {column}" for pk in series for column in ("series_name", "study_label")),
        *(key.replace("outlines", "annotations") for key in unoutlined if key.endswith("outlines")),
    ]


def convert_records(apps: Apps, _: object) -> None:
    names = ("ImportRecord", "Provenance", "Removal", "Revision")
    records, provenance, removal, revisions = (apps.get_model("retrieval", each) for each in names)
    redacted = set(revisions.objects.filter(action="redacted").values_list("case", flat=True))
    for ids in batches(list(records.objects.values_list("pk", flat=True)), 100):
        parts = ["case__series", "case__images"]
        batch = list(records.objects.filter(pk__in=ids).prefetch_related(*parts))
        altered, gone = [], set()
        for record in batch:
            held = {str(image.token): image for image in record.case.images.all()}
            for content, tokens in record.images.items():
                for image in map(held.get, tokens):
                    if image and image.content == content:
                        continue
                    if image:
                        altered.append(provenance(image=image, source=fingerprint(content)))
                    # Its boxes were not kept, so a redacted image cannot be redacted again.
                    if not image or record.case_id in redacted:
                        gone.add(fingerprint(content))
            record.fields = {key: ["", ""] for key in _new_keys(record)} | record.fields
        provenance.objects.bulk_create(altered, ignore_conflicts=True)
        erased = [removal(fingerprint=each, erased=True) for each in gone]
        removal.objects.bulk_create(erased, ignore_conflicts=True)
        records.objects.bulk_update(batch, ["fields"])


def convert_receipts(apps: Apps, _: object) -> None:
    for receipt in list(apps.get_model("retrieval", "Receipt").objects.all()):
        depth, number = receipt.header.pop("position", (0, 0))
        if receipt.header["stack"] and receipt.header["frames"] == 1:
            receipt.header |= {"instance_number": number, "slices": [{"centre": [0, 0, depth]}]}
        receipt.save(update_fields=["header"])


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0008_provenance_and_removals")]

    operations = [migrations.RunPython(convert_records), migrations.RunPython(convert_receipts)]
