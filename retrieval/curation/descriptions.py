"""A description is all that the editor can change about a case, as plain values.

Terms are held by name, so an old description still applies after they are renamed or merged.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from cbir_site.models import User
from retrieval.archive import cases, vocabulary
from retrieval.archive.identity import repeats_identity
from retrieval.engine.annotations import outlines_in
from retrieval.engine.errors import Refusal
from retrieval.models import Case
from retrieval.vocabulary import editing as terms
from retrieval.vocabulary.editing import TERMS

Description: TypeAlias = dict[str, Any]

TEXTS = ["reference", "modality", "history", "findings", "discussion", "credit"]
PLAIN = [*TEXTS, "tumour", "pathology", "certainty", "age", "sex"]
_LABELS = {"discussion": "teaching points", "keys": "key images"}


def label(field: str) -> str:
    return _LABELS.get(field, field)


def of_snapshots(snapshots: Iterable[Mapping[str, Any]]) -> list[Description]:
    names = {field: terms.names_ever(model) for field, model in TERMS.items()}

    def described(snapshot: Mapping[str, Any]) -> Description:
        def of_images(fact: str) -> dict[str, Any]:
            return {token: one[fact] for token, one in snapshot["images"].items() if one[fact]}

        return {
            **{field: names[field].get(snapshot[f"{field}_id"], "") for field in TERMS},
            **{field: snapshot[field] for field in PLAIN},
            "keys": sorted(of_images("is_key")),
            "outlines": {
                token: outlines
                for token, drawn in of_images("annotations").items()
                if (outlines := outlines_in(drawn))
            },
            "captions": of_images("caption"),
        }

    return [described(snapshot) for snapshot in snapshots]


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


def merged(base: Description, mine: Description, theirs: Description) -> Description:
    """Combine two edits of one description. Where both changed the same thing, mine stands."""

    def pick(was: Any, my: Any, their: Any) -> Any:
        if isinstance(my, dict):
            both = {key: pick(was.get(key), my.get(key), their.get(key)) for key in my | their}
            return {key: value for key, value in both.items() if value}
        return their if my == was else my

    return {field: pick(base[field], mine[field], theirs[field]) for field in base}


def check_identity(case: Case, description: Description) -> None:
    for field in [*TEXTS, "diagnosis", "captions"]:
        value = description.get(field, "")
        text = "\n".join(value.values()) if isinstance(value, dict) else value
        if text and repeats_identity(case, text):
            raise Refusal(f"Remove the patient’s name or number from the {label(field)}.")


def apply(case: Case, description: Description) -> None:
    """Give a case all or part of a description. Call it inside `cases.editing`."""
    check_identity(case, description)
    for field, value in description.items():
        if field in TERMS:
            setattr(case, field, vocabulary.term(TERMS[field], value) if value else None)
        elif field in PLAIN:
            setattr(case, field, value)
    if "keys" in description:
        _apply_to_images(case, description)


def _apply_to_images(case: Case, description: Description) -> None:
    images = {str(image.token): image for image in case.images.all()}
    keys = images.keys() & description["keys"]
    if not keys:
        raise Refusal("Pick at least one key image: those are the ones that are searched.")
    for token, image in images.items():
        wanted = {
            "is_key": token in keys,
            "outlines": description["outlines"].get(token, []),
            "caption": description["captions"].get(token, ""),
        }
        if any(getattr(image, name) != value for name, value in wanted.items()):
            for name, value in wanted.items():
                setattr(image, name, value)
            image.save(update_fields=cases.IMAGE_FIELDS)


def save(
    case: Case, description: Description, *, by: User, version: int, action: str = "edited"
) -> None:
    """Record a description, unless the case has moved on since `version` or already has it."""
    if case.version == version and description.items() <= current(case).items():
        return
    with cases.editing(case, by=by, action=action, version=version):
        if not Case.objects.editable_by(by).filter(pk=case.pk).exists():
            raise Refusal("Only a curator can change this case.")
        apply(case, description)


def restore(case: Case, number: int, *, by: User, version: int) -> None:
    """Bring back an earlier description, as a new version. The case's state stays."""
    earlier = at_version(case, number)
    save(case, earlier, by=by, version=version, action=f"restored version {number}")
