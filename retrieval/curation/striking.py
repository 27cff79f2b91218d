"""Removing text from a case's history for good, such as a birth date that was typed and deleted."""

import re
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from itertools import islice, pairwise

from django.db import transaction

from cbir_site.models import User
from retrieval.archive import cases, erasure
from retrieval.archive.snapshots import Snapshot
from retrieval.archive.vocabulary.erasure import forget_unused
from retrieval.curation import descriptions, history
from retrieval.engine.errors import Refusal
from retrieval.models import AuditEntry, Case

MARK = "[struck]"
#: Limits on what is offered for ticking. Typed text is struck from any number of revisions.
_MOST_REVISIONS, _MOST_PASSAGES, _MOST_CHARACTERS = 100, 100, 20_000
_NUMBER = re.compile(r"\d[\d./-]{2,}\d")


def deleted_passages(case: Case) -> list[str]:
    """Return what was once typed and is now nowhere in the case, latest first."""
    snapshots = case.revisions.values_list("snapshot", flat=True)[:_MOST_REVISIONS]
    versions = [descriptions.texts(each) for each in descriptions.of_snapshots(snapshots)]
    deleted = dict.fromkeys(
        line.strip(" .,;:")
        for later, earlier in pairwise(versions)
        for field, text in earlier.items()
        if text != later.get(field)
        for passage in history.compare(text, later.get(field, ""))
        if passage.kind == "deleted"
        for line in passage.text.replace(MARK, "\n").splitlines()
    )
    present, room = _present_text(case), _MOST_CHARACTERS
    gone = (
        each for each in deleted if re.search(r"\w", each) and not _pattern([each]).search(present)
    )
    offered = []
    for passage in islice(gone, _MOST_PASSAGES):
        if len(passage) <= room:
            offered.append(passage)
            room -= len(passage)
    return offered


def strike(case: Case, passages: Sequence[str], *, by: User) -> int:
    """Blot out passages in earlier versions and in comments. Returns how many of those held any."""
    with cases.editing(case, by=by, action="struck text from the history"):
        present = _present_text(case)
        if _pattern(passages).search(present):
            raise Refusal(
                "That text is still in the case. Delete it in the editor, and save first."
            )
        # A date or a number may stand among other words elsewhere.
        numbers = [each for passage in passages for each in _NUMBER.findall(passage)]
        pattern = _pattern([*passages, *(n for n in numbers if not _pattern([n]).search(present))])
        places, terms = 0, set()
        for revision in case.revisions.all():
            struck = _rewritten(revision.snapshot, lambda text: pattern.sub(MARK, text))
            if struck != revision.snapshot:
                terms |= revision.snapshot["diagnosis_names"].keys() - struck["diagnosis_names"]
                revision.snapshot = struck
                revision.save(update_fields=["snapshot"])
                places += 1
        for comment in case.comments.all():
            comment.text, found = pattern.subn(MARK, comment.text)
            if found:
                comment.save(update_fields=["text"])
                places += 1
        if not places:
            raise Refusal("No earlier version or comment holds that text. Check its spelling.")
        forget_unused(map(int, terms))
        AuditEntry.objects.create(user=by, action="struck text from history", case_token=case.token)
        transaction.on_commit(erasure.empty_log, robust=True)
    return places


def _present_text(case: Case) -> str:
    return "\0".join(descriptions.texts(descriptions.current(case)).values())


def _pattern(passages: Iterable[str]) -> re.Pattern[str]:
    """It ignores letter case and spacing, and never takes part of a number or of a Latin word."""
    edge = r"(?!(?<=[a-z])[a-z]|(?<=\d)\d)"
    longest_first = sorted(passages, key=len, reverse=True)
    either = "|".join(r"\s+".join(map(re.escape, each.split())) for each in longest_first)
    return re.compile(f"{edge}(?:{either}){edge}", re.IGNORECASE)


def _rewritten(snapshot: Snapshot, rewrite: Callable[[str], str]) -> Snapshot:
    new = deepcopy(snapshot)
    images = new["images"].values()
    holders = [
        ([new], descriptions.TEXTS),
        (new["listed_findings"], ["text"]),
        (new["series"], ["name", "study"]),
        (images, ["caption"]),
        ([mark for image in images for mark in image["annotations"]], ["text"]),
    ]
    for rows, fields in holders:
        for row in rows:
            row.update({field: rewrite(row[field]) for field in fields if field in row})
    # What is left of a tag or a diagnosis would be no use, so these go whole.
    new["tags"] = [tag for tag in new["tags"] if rewrite(tag) == tag]
    names = new["diagnosis_names"] = {
        pk: name for pk, name in new["diagnosis_names"].items() if rewrite(name) == name
    }
    gone = {int(pk) for pk in snapshot["diagnosis_names"].keys() - names.keys()}
    new["diagnosis_id"] = None if new["diagnosis_id"] in gone else new["diagnosis_id"]
    for role in descriptions.OTHER_DIAGNOSES:
        new[f"{role}_ids"] = [pk for pk in new[f"{role}_ids"] if pk not in gone]
    return new
