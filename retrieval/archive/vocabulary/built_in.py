"""The vocabulary that every site is given. It is model-labelled: no radiologist has checked it."""

import csv
from importlib.resources import files

from django.db import transaction

from retrieval.archive.vocabulary.entries import Entry, Intake
from retrieval.archive.vocabulary.meaning import inherit, recognise
from retrieval.models import Diagnosis, ImageType
from retrieval.models.vocabulary import Source

TYPES: list[Entry] = [
    {"name": "cerebral", "synonyms": ["brain", "head", "cranial"]},
    {"name": "thoracic", "synonyms": ["chest", "thorax"]},
    {"name": "abdominal", "synonyms": ["abdomen"]},
    {"name": "mammogram", "synonyms": ["mammography", "mammo"]},
    {"name": "breast ultrasound", "synonyms": ["breast US", "breast sonogram"]},
    {"name": "head and neck", "aliases": ["ENT"]},
    {"name": "spine", "aliases": ["spinal"]},
    {"name": "cardiac", "aliases": ["heart"]},
    {"name": "pelvis", "aliases": ["pelvic"]},
    {"name": "musculoskeletal", "aliases": ["MSK"]},
    {"name": "vascular"},
    {"name": "obstetric"},
    {"name": "other"},
]


def diagnoses() -> list[Entry]:
    with files(__package__).joinpath("diagnoses.csv").open(encoding="utf-8") as file:
        return [
            {
                "name": row["name"],
                "parent": row["parent"],
                "nature": row["nature"],
                "is_normal": row["flag"] == "normal",
                "must_not_miss": row["flag"] == "must not miss",
                "aliases": row["aliases"].split("|"),
            }
            for row in csv.DictReader(file)
        ]


@transaction.atomic
def install() -> None:
    """Add it, once. The terms that a site has keep their names, and gain only what they lack."""
    if Diagnosis.objects.filter(source=Source.BUILT_IN).exists():
        return
    Intake(ImageType).add(TYPES, source=Source.BUILT_IN)
    entries, intake = diagnoses(), Intake(Diagnosis)
    intake.add(entries, source=Source.BUILT_IN)
    standard = Diagnosis.objects.filter(pk__in=intake.ids_of(each["name"] for each in entries))
    standard.filter(source=Source.CASE).update(source=Source.BUILT_IN)  # these outlast their cases
    for own in Diagnosis.objects.exclude(pk__in=standard):
        if known := recognise(own.name, among=standard):
            inherit(own, known)
            own.save()
