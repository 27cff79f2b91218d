"""A description is all that the editor can change about a case, as plain values.

Terms are held by name, so an old description still applies after they are merged or forgotten.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

from django.db import transaction

from cbir_site.models import User
from retrieval.archive import cases, identity, series, vocabulary
from retrieval.archive.snapshots import IMAGE_FIELDS, Snapshot
from retrieval.archive.vocabulary.erasure import forget_unused
from retrieval.engine.annotations import tied_only_to
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Diagnosis, Finding, ImageType, State

Description: TypeAlias = dict[str, Any]

TERMS: dict[str, type[ImageType | Diagnosis]] = {"type": ImageType, "diagnosis": Diagnosis}
TEXTS = ["reference", "modality", "history", "findings", "discussion", "credit"]
PLAIN = [*TEXTS, "tumour", "pathology", "certainty", "age", "sex", "tags", "difficulty"]
OTHER_DIAGNOSES = ["further", "differential"]
LISTS = [*OTHER_DIAGNOSES, "listed_findings"]
OF_IMAGES = ["keys", "annotations", "captions"]
FIELDS = [*TERMS, *PLAIN, *LISTS, "series", *OF_IMAGES]
_LABELS = {
    "discussion": "teaching points",
    "findings": "report",
    "keys": "key images",
    "further": "further diagnoses",
    "listed_findings": "findings",
}


def label(field: str) -> str:
    return _LABELS.get(field, field)


def of_snapshots(snapshots: Iterable[Snapshot]) -> list[Description]:
    snapshots = list(snapshots)
    today = {}
    for field, model in TERMS.items():
        ids = {pk for snapshot in snapshots for pk in snapshot[f"{field}_names"]}
        today[field] = dict(model.objects.filter(pk__in=ids).values_list("pk", "name"))

    def described(snapshot: Snapshot) -> Description:
        def name(field: str, pk: int) -> str:
            return today[field].get(pk) or str(snapshot[f"{field}_names"].get(str(pk), ""))

        def of_images(fact: str) -> dict[str, Any]:
            return {token: one[fact] for token, one in snapshot["images"].items() if one[fact]}

        return {
            **{field: name(field, snapshot[f"{field}_id"]) for field in TERMS},
            **{
                role: [each for pk in snapshot[f"{role}_ids"] if (each := name("diagnosis", pk))]
                for role in OTHER_DIAGNOSES
            },
            **{field: snapshot[field] for field in [*PLAIN, "listed_findings", "series"]},
            **{field: _as_typed(snapshot[field]) for field in TEXTS},
            "keys": sorted(of_images("is_key")),
            "annotations": of_images("annotations"),
            "captions": {token: _as_typed(text) for token, text in of_images("caption").items()},
        }

    return [described(snapshot) for snapshot in snapshots]


def _as_typed(text: str) -> str:
    """As a form gives it back, so that an imported text does not look edited."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def current(case: Case) -> Description:
    return of_snapshots([cases.snapshot(case, case.images.all())])[0]


def at_version(case: Case, version: int) -> Description:
    revision = case.revisions.filter(number=version).first()
    if revision is None:
        raise Refusal("This case has no such version.")
    return of_snapshots([revision.snapshot])[0]


def latest_alike(case: Case, version: int) -> int:
    """Return the case's version if nothing since `version` conflicts, as after a redaction."""
    seen = case.revisions.filter(number=version).first()
    unchanged = seen and seen.snapshot == cases.snapshot(case, case.images.all())
    return case.version if unchanged else version


def changed(before: Description, after: Description) -> Description:
    return {field: value for field, value in after.items() if value != before[field]}


def texts(description: Description) -> dict[str, str]:
    """Return all that somebody typed, by field. The items of a list are each on their own line."""
    given = description.get
    marks = [mark for drawn in given("annotations", {}).values() for mark in drawn]
    lines = {
        **{field: [given(field, "")] for field in ["diagnosis", *TEXTS]},
        **{field: given(field, []) for field in [*OTHER_DIAGNOSES, "tags"]},
        "listed_findings": [finding["text"] for finding in given("listed_findings", [])],
        "series": [each[part] for each in given("series", []) for part in ("name", "study")],
        "annotations": [mark.get("text") for mark in marks],
        "captions": given("captions", {}).values(),
    }
    return {field: "\n".join(filter(None, each)) for field, each in lines.items() if any(each)}


def check_identity(case: Case, description: Description) -> None:
    for field, text in texts(description).items():
        if words := identity.repeated_words(case, text):
            raise Refusal(
                f"{identity.describe(words)} In the editor, remove it from the {label(field)}, "
                "or confirm that it means something else."
            )


def save(
    case: Case, description: Description, *, by: User, version: int, action: str = "edited"
) -> None:
    """Record all or part of a description, unless the case has moved on or already has it."""
    if case.version != version:
        raise cases.EditConflict
    before = current(case)
    if not (new := changed(before, description)):
        return
    named = []
    if new.keys() & {"diagnosis", *OTHER_DIAGNOSES}:
        named = [case.diagnosis_id, *case.other_diagnoses.values_list("term", flat=True)]
    with transaction.atomic():
        with cases.editing(case, by=by, action=action, version=version):
            if not Case.objects.editable_by(by).filter(pk=case.pk).exists():
                raise Refusal("Only a curator can change this case.")
            _apply(case, new, before | new)
        # A forgotten term is also struck from students' answers, which a correction must leave.
        if named and not case.revisions.filter(snapshot__state=State.PUBLISHED.value).exists():
            forget_unused(named)


def restore(case: Case, number: int, *, by: User, version: int) -> None:
    """Bring back an earlier description, as a new version. The case's state stays."""
    earlier = at_version(case, number)
    save(case, earlier, by=by, version=version, action=f"restored version {number}")


def _apply(case: Case, new: Description, whole: Description) -> None:
    check_identity(case, new)
    for field, value in new.items():
        if field in TERMS:
            setattr(case, field, vocabulary.term(TERMS[field], value) if value else None)
        elif field in PLAIN:
            setattr(case, field, value)
    if new.keys() & {"diagnosis", *LISTS}:
        further, differential = (
            [vocabulary.term(Diagnosis, name) for name in whole[role]] for role in OTHER_DIAGNOSES
        )
        findings = [Finding(**each) for each in whole["listed_findings"]]
        cases.set_lists(case, cases.Lists(further, differential, findings))
    if "series" in new:
        series.arrange(case, new["series"])
    if new.keys() & {"listed_findings", *OF_IMAGES}:
        _apply_to_images(case, whole)


def _apply_to_images(case: Case, description: Description) -> None:
    images = {str(image.token): image for image in case.images.all()}
    keys = images.keys() & description["keys"]
    if not keys:
        raise Refusal("Pick at least one key image: those are the ones that are searched.")
    findings = {finding["key"] for finding in description["listed_findings"]}
    for token, image in images.items():
        wanted = {
            "is_key": token in keys,
            "annotations": tied_only_to(description["annotations"].get(token, []), findings),
            "caption": description["captions"].get(token, ""),
        }
        if any(getattr(image, name) != value for name, value in wanted.items()):
            for name, value in wanted.items():
                setattr(image, name, value)
            image.save(update_fields=IMAGE_FIELDS)
