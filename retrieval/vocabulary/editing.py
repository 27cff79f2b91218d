"""Keeping the vocabularies: editing, merging and removing terms, and undoing that."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from django.db import transaction
from django.db.models import QuerySet

from cbir_site.models import User
from retrieval.archive import cases, changes
from retrieval.archive.vocabulary import lineage
from retrieval.archive.vocabulary.entries import LINKS, AnyTerm
from retrieval.archive.vocabulary.lookup import tidied
from retrieval.archive.vocabulary.meaning import inherit, meaning_of
from retrieval.engine.batching import batches
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Diagnosis, ImageType, OtherDiagnosis
from retrieval.models.curation import TermChange
from retrieval.models.names import fold
from retrieval.models.vocabulary import Source

Vocabulary: TypeAlias = type[AnyTerm]

TERMS: dict[str, Vocabulary] = {"type": ImageType, "diagnosis": Diagnosis}

#: A merge is all or nothing, so every other writer waits for it.
MOST_CASES_MERGED = 20_000


def changes_to(vocabulary: Vocabulary) -> QuerySet[TermChange]:
    return TermChange.objects.filter(vocabulary=vocabulary.__name__)


def radlex_code(text: str) -> str:
    code = text.upper().replace(" ", "")
    if code and not re.fullmatch("RID[0-9]{1,17}", code):
        raise Refusal("A RadLex code is RID followed by digits.")
    return code


def save(term: AnyTerm, *, by: User) -> TermChange:
    """Add or change a term. A former name stays as a synonym, so manifests still match it."""
    with _logged(term, by) as change:
        former = change.terms[0]["name"] if change.terms else None
        term.name = tidied(term.name)
        term.synonyms = _distinct([*term.synonyms, former or term.name], besides=term.name)
        _save(term)
        if former is None:
            change.action = f"added “{term}”"
        elif former == term.name:
            change.action = f"edited “{term}”"
        else:
            change.action = f"renamed “{former}” to “{term}”"
    return change


def merge(term: AnyTerm, into: AnyTerm, *, by: User) -> TermChange:
    """Move all that uses a term to another, which takes its names as synonyms."""
    if term == into:
        raise Refusal("Choose another term to merge it into.")
    with _logged(term, by, into) as change:
        change.action, change.merged_into = f"merged “{term}” into “{into}”", into.pk
        if term.cases.count() > MOST_CASES_MERGED:
            raise Refusal(
                f"A merge moves at most {MOST_CASES_MERGED:,} cases. "
                f"Merge “{into}” into “{term}” instead, then rename it."
            )
        if isinstance(term, Diagnosis) and isinstance(into, Diagnosis):
            into.parent = term.parent if term in lineage(into) else into.parent
            into.same_as = None if into.same_as == term else into.same_as
            into.save()
        for key, (rows, field) in _uses(term).items():
            change.moved[key] = list(rows.values_list("pk", flat=True))
            _repoint(rows, change.moved[key], field, into, by, "terms merged")
        into.synonyms = _distinct([*into.synonyms, term.name, *term.synonyms], besides=into.name)
        into.aliases = _distinct([*into.aliases, *term.aliases], besides=into.name)
        into.radlex = into.radlex or term.radlex
        term.delete()
        _save(into)
    return change


def remove(term: AnyTerm, *, by: User) -> TermChange:
    with _logged(term, by) as change:
        if any(rows.exists() for rows, _ in _uses(term).values()):
            raise Refusal(
                f"“{term}” is in use, by a case or by another term. Merge it into one instead."
            )
        change.action = f"removed “{term}”"
        term.delete()
    return change


def latest_change(vocabulary: Vocabulary) -> TermChange | None:
    """Return the change that can be undone next. An added term is simply removed again."""
    return changes_to(vocabulary).filter(undone=False).exclude(terms=[]).first()


def undo(vocabulary: Vocabulary, change_id: int, *, by: User) -> None:
    with transaction.atomic():
        changes.bump("vocabulary")
        change = latest_change(vocabulary)
        if change is None or change.pk != change_id:
            raise Refusal("Changes are undone newest first. Reload the page.")
        restored = _restore(vocabulary, change.terms)
        if change.merged_into:
            term, survivor = restored
            for key, (rows, field) in _uses(survivor).items():
                moved = set(change.moved.get(key, ())) & set(rows.values_list("pk", flat=True))
                _repoint(rows, sorted(moved), field, term, by, "merge undone")
        for term in restored:  # again, now that its children and other wordings are back
            term.refresh_from_db()
            if isinstance(term, Diagnosis) and term in lineage(term.parent):
                term.parent = None  # a spreadsheet has since put its former parent under it
            _store(term)
        change.undone = True
        change.save()
        TermChange.objects.create(
            vocabulary=change.vocabulary, author=by, action=f"undid: {change.action}"
        )


def _restore(vocabulary: Vocabulary, logged: list[dict[str, Any]]) -> list[AnyTerm]:
    """Put terms back as they were, but without their links to terms that have gone since."""
    terms = vocabulary.objects
    restored = []
    for fields in logged:
        term = vocabulary(**(terms.filter(pk=fields["id"]).values().first() or {}) | fields)
        if terms.filter(key=term.key).exclude(pk=term.pk).exists():
            raise Refusal(f"“{term}” has been added again since, so this cannot be undone.")
        for link in (f"{link}_id" for link in LINKS if hasattr(vocabulary, link)):
            target = getattr(term, link)
            is_coming = any(target == other["id"] for other in logged)
            setattr(term, link, target if is_coming or terms.filter(pk=target).exists() else None)
        _store(term)
        restored.append(term)
    return restored


@contextmanager
def _logged(term: AnyTerm, by: User, *others: AnyTerm) -> Iterator[TermChange]:
    vocabulary = type(term)
    with transaction.atomic():
        changes.bump("vocabulary")
        stored = [vocabulary.objects.filter(pk=one.pk).values().first() for one in (term, *others)]
        if term.pk and not all(stored):
            raise Refusal("Someone else has merged or removed this term.")
        before = [dict(fields) for fields in stored if fields]
        for fields in before:
            del fields["wordings"]  # it is derived, and would keep a name that is later erased
        change = TermChange(vocabulary=vocabulary.__name__, author=by, terms=before)
        yield change
        change.save()


def _save(term: AnyTerm) -> None:
    others = type(term).objects.exclude(pk=term.pk)
    for name in [term.name, *term.synonyms]:
        if other := others.named(name):
            raise Refusal(f"“{name}” already means “{other}”. Merge the two terms instead.")
    if isinstance(term, Diagnosis):
        if term in lineage(term.parent):
            raise Refusal("A term cannot be its own parent, or that of its parent.")
        if term.same_as and not term.same_as.rewordings.filter(pk=term.pk).exists():
            inherit(term, term.same_as)
    term.source = Source.CURATOR
    _store(term)


def _store(term: AnyTerm) -> None:
    """Save a term. Its other wordings go on meaning the same, and move with it."""
    if not isinstance(term, Diagnosis):
        term.save()
        return
    former = Diagnosis.objects.filter(pk=term.pk).first() or term
    if same := Diagnosis.objects.filter(pk=term.same_as_id or 0).first():
        term.same_as_id = None if same.concept == term.pk else same.concept
    term.save()
    if former.parent_id != term.parent_id:
        beside = term.rewordings.filter(parent=former.parent_id)
        beside.exclude(pk__in=[each.pk for each in lineage(term)]).update(parent=term.parent_id)
    term.rewordings.update(same_as=term.concept, **meaning_of(term))


def _distinct(names: Iterable[str], besides: str) -> list[str]:
    by_key: dict[str, str] = {}
    for name in names:
        by_key.setdefault(fold(name), " ".join(name.split()))
    return [name for key, name in by_key.items() if key and key != fold(besides)]


def _uses(term: AnyTerm) -> dict[str, tuple[QuerySet[Any], str]]:
    """Return the rows of any app that point at a term, and the field by which they do."""
    relations: list[Any] = list(term._meta.get_fields(include_hidden=True))
    return {
        str(relation.field): (
            relation.related_model._base_manager.filter(**{relation.field.name: term}),
            relation.field.name,
        )
        for relation in relations
        if relation.one_to_many
    }


def _repoint(
    rows: QuerySet[Any], ids: Iterable[int], field: str, term: AnyTerm, by: User, action: str
) -> None:
    for batch in batches(ids):
        moved = rows.filter(pk__in=batch)
        if rows.model is Case:
            cases.revise(batch, {field: term}, by=by, action=action)
        elif rows.model is OtherDiagnosis:
            case_ids = list(moved.values_list("case", flat=True))
            moved.update(term=term)
            cases.revise(case_ids, {}, by=by, action=action)
        else:
            moved.update(**{field: term})
