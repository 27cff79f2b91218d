"""Removing a name for good, since whoever typed it may have typed a patient's."""

import re
from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import QuerySet

from cbir_site.models import User
from retrieval.archive import changes
from retrieval.archive.signals import terms_erased
from retrieval.engine.batching import batches
from retrieval.engine.errors import Refusal
from retrieval.models import AuditEntry, Case, Diagnosis, ImageType, Revision
from retrieval.models.curation import TermChange
from retrieval.models.names import fold, loosen
from retrieval.models.vocabulary import Source

STRUCK = "changed a name that has since been erased"


@transaction.atomic
def forget_unused(term_ids: Iterable[int | None]) -> None:
    """Erase those of the diagnoses that only came with a case, if no case names them any more."""
    names = []
    for ids in batches({pk for pk in term_ids if pk}):
        brought = Diagnosis.objects.filter(pk__in=ids, source=Source.CASE, children=None)
        unused = brought.filter(cases=None, mentions=None)
        names += [name for term in unused.select_related("same_as") for name in _own_names(term)]
        _keep_wordings_together(unused)
        unused.delete()
    if names:
        _strike(Diagnosis, names)


@transaction.atomic
def erase_name(vocabulary: type[ImageType | Diagnosis], name: str, *, by: User) -> None:
    """Erase a term that no case names, or another name of any term, or one that was removed."""
    changes.bump("vocabulary")
    key = fold(name)
    if vocabulary.objects.filter(key=key).of(Case.objects.all()).exists():
        raise Refusal("Cases have this term. Rename or merge it first, then erase its old name.")
    if vocabulary is Diagnosis:
        _keep_wordings_together(Diagnosis.objects.filter(key=key))
    places, _ = vocabulary.objects.filter(key=key).delete()
    places += _strike_from_revisions(vocabulary, key)
    for term in vocabulary.objects.answering_to(key):
        places += key in map(fold, term.other_names)
        term.synonyms, term.aliases = _without(term.synonyms, {key}), _without(term.aliases, {key})
        term.save()
    if not places + _strike(vocabulary, [name]):
        raise Refusal("Neither the vocabulary nor any list of changes has this name.")
    AuditEntry.objects.create(user=by, action="erased a name from the vocabulary")


def _own_names(term: Diagnosis) -> list[str]:
    """A wording of a standing term, such as "GBM", is nobody's name, and stays in answers."""
    known = term.same_as.wordings if term.same_as and term.same_as.source != Source.CASE else ""
    return [name for name in [term.name, *term.other_names] if f"|{loosen(name)}|" not in known]


def _keep_wordings_together(doomed: QuerySet[Diagnosis]) -> None:
    """The oldest of a term's other wordings takes its place for the rest."""
    heirs: dict[int | None, int] = {}
    for term in Diagnosis.objects.filter(same_as__in=doomed).exclude(pk__in=doomed).order_by("pk"):
        if heirs.setdefault(term.same_as_id, term.pk) != term.pk:
            Diagnosis.objects.filter(pk=term.pk).update(same_as=heirs[term.same_as_id])


def _strike_from_revisions(vocabulary: type[ImageType | Diagnosis], key: str) -> int:
    """Give cases' earlier versions the term's present name, or no term. Returns how many."""
    field = "diagnosis" if vocabulary is Diagnosis else "type"
    held = Revision.objects.order_by().values_list("pk", f"snapshot__{field}_names")
    ids = [pk for pk, names in held.iterator() if key in map(fold, (names or {}).values())]
    heir = vocabulary.objects.named(key)
    for batch in batches(ids):
        revisions = list(Revision.objects.filter(pk__in=batch))
        for names in (each.snapshot[f"{field}_names"] for each in revisions):
            for pk in [pk for pk, name in names.items() if fold(name) == key]:
                if term := vocabulary.objects.filter(pk=pk).first() or heir:
                    names[pk] = term.name
                else:
                    del names[pk]
        Revision.objects.bulk_update(revisions, ["snapshot"], batch_size=100)
    return len(ids)


def _strike(vocabulary: type[ImageType | Diagnosis], names: list[str]) -> int:
    """Return how many changes held one of the names. Those can no longer be undone."""
    keys, struck = set(map(fold, names)), 0
    for change in TermChange.objects.filter(vocabulary=vocabulary.__name__):
        kept = [
            term
            | {part: _without(term[part], keys) for part in ("synonyms", "aliases") if part in term}
            for term in change.terms
            if fold(term["name"]) not in keys
        ]
        quoted = re.findall("“(.*?)”(?= to “| into “|$)", change.action)
        is_quoted = _without(quoted, keys) != quoted
        if is_quoted or kept != change.terms:
            change.action = STRUCK if is_quoted else change.action
            change.terms, change.undone = kept, True
            change.save()
            struck += 1
    if vocabulary is Diagnosis:
        terms_erased.send(Diagnosis, names=names)
    return struck


def _without(names: list[str], keys: Collection[str]) -> list[str]:
    return [name for name in names if fold(name) not in keys]
