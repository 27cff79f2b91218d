"""Whole vocabularies as plain data: out to an export, and in from one or from a spreadsheet.

An entry has a term's `name`, and any of `FACTS` and `LINKS`. A link holds another term's name.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from django.db import transaction
from django.db.models import QuerySet

from cbir_site.unstorable import problem_with
from retrieval.archive import changes
from retrieval.archive.vocabulary.lookup import tidied
from retrieval.archive.vocabulary.meaning import inherit, meaning_of, recognised_by
from retrieval.engine.batching import batches
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Diagnosis, ImageType, Nature
from retrieval.models.names import fold
from retrieval.models.vocabulary import MAX_NAME, Source

Entry: TypeAlias = Mapping[str, Any]
AnyTerm: TypeAlias = ImageType | Diagnosis

VOCABULARIES: dict[str, type[AnyTerm]] = {"types": ImageType, "diagnoses": Diagnosis}
NAME_LISTS = ("synonyms", "aliases")
FACTS = ("radlex", "source", "nature", "is_normal", "must_not_miss")
LINKS = ("parent", "same_as")


def exported(cases: QuerySet[Case]) -> dict[str, list[dict[str, Any]]]:
    """Return the vocabularies, without the terms that only other cases brought."""
    listed = {}
    for kind, vocabulary in VOCABULARIES.items():
        terms = list(vocabulary.objects.standing_or_of(cases))
        names = {term.pk: term.name for term in terms}
        listed[kind] = [
            {part: getattr(term, part) for part in _held(term, "name", *NAME_LISTS, *FACTS)}
            | {link: names.get(getattr(term, f"{link}_id"), "") for link in _held(term, *LINKS)}
            for term in terms
        ]
    return listed


@transaction.atomic
def adopt(listed: Mapping[str, Sequence[Entry]]) -> None:
    """Take in an export's vocabularies. They displace built-in terms that no real case has."""
    for kind, vocabulary in VOCABULARIES.items():
        Intake(vocabulary).adopt(listed.get(kind, ()))


def _held(term: object, *parts: str) -> list[str]:
    return [part for part in parts if hasattr(type(term), part)]


class Intake:
    """Takes many entries into one vocabulary, in a few queries. Use it inside a transaction."""

    def __init__(self, vocabulary: type[AnyTerm]) -> None:
        changes.bump("vocabulary")
        self._vocabulary: Any = vocabulary
        self._terms: list[Any] = list(vocabulary.objects.all())
        self._used = set(vocabulary.objects.of_real_cases().values_list("pk", flat=True))
        self._named: dict[str, Any] = {}
        self._answering = defaultdict(list)
        for term in self._terms:
            self._named |= {
                fold(each): term for each in term.synonyms if fold(each) not in self._named
            }
            self._named[term.key] = term
            for wording in term.wordings.split("|"):
                self._answering[wording].append(term)
        self._links: list[tuple[Any, str, str]] = []
        self._changed: dict[int, Any] = {}
        #: By `id`: the entry that described a diagnosis, and what that meant before.
        self._described: dict[int, tuple[Entry, dict[str, object]]] = {}
        self.counts: Counter[str] = Counter()

    def add(self, entries: Iterable[Entry], *, source: Source, overrule: bool = False) -> None:
        """Add the terms that are missing, and give the others what they lack. Renames none.

        With `overrule`, an entry's facts also replace those that a term has.
        """
        for entry in map(_checked, entries):
            term = self._named.get(fold(entry["name"])) or self._new(entry, source)
            self._describe(term, entry, overrule=overrule)
        self._save()

    def adopt(self, entries: Iterable[Entry]) -> None:
        checked = list(map(_checked, entries))
        self._make_way_for(checked)
        parents = {entry.get("parent") for entry in checked}
        for entry in checked:
            term = self._named.get(fold(entry["name"])) or self._new(entry, Source.CASE)
            if self._gives_way(term):
                term.name = entry["name"]
                term.aliases = [] if "aliases" in entry else term.aliases
                term.source = entry.get("source", term.source)
                self._describe(term, entry, overrule=True)
            elif term.pk not in self._used:
                if term.pk is None:  # the first export format does not say where a term came from
                    is_kept = entry.get("synonyms") or entry.get("radlex") or term.name in parents
                    term.source = entry.get("source", Source.CURATOR if is_kept else Source.CASE)
                self._describe(term, entry, overrule=term.pk is None)
        self._save()

    def ids_of(self, names: Iterable[str]) -> list[int]:
        return [self._named[fold(name)].pk for name in names]

    def _gives_way(self, term: AnyTerm) -> bool:
        return bool(term.pk) and term.source == Source.BUILT_IN and term.pk not in self._used

    def _make_way_for(self, entries: list[Entry]) -> None:
        """Follow what the other site did to its built-in terms: renaming, merging or removing."""
        listed = {fold(entry["name"]) for entry in entries}
        claims = {fold(name): entry for entry in entries for name in entry.get("synonyms", ())}
        # Only an export that lists built-in terms shows which were removed.
        is_whole = not self._used and any(each.get("source") == Source.BUILT_IN for each in entries)
        yielding = [term for term in self._terms if self._gives_way(term)]
        for term in yielding:
            if term.key in listed or term.key in claims or is_whole:
                for synonym in term.synonyms:
                    self._named.pop(fold(synonym), None)
                term.synonyms = []
                self._changed[id(term)] = term
        unlisted = []
        for term in yielding:
            if term.key in listed:
                continue
            heir = fold(claims[term.key]["name"]) if term.key in claims else None
            if heir and heir not in self._named:
                self._named[heir] = self._named.pop(term.key)
            elif heir or is_whole:
                unlisted.append(term.pk)
        self._remove(unlisted)

    def _remove(self, ids: list[int]) -> None:
        doomed = self._vocabulary.objects.filter(pk__in=ids).exclude(
            pk__in=self._vocabulary.objects.of(Case.objects.all())
        )
        gone = set(doomed.values_list("pk", flat=True))
        self._vocabulary.objects.filter(pk__in=gone).delete()
        self._terms = [term for term in self._terms if term.pk not in gone]
        self._named = {key: term for key, term in self._named.items() if term.pk not in gone}
        self._changed = {key: term for key, term in self._changed.items() if term.pk not in gone}
        for wording, terms in self._answering.items():
            self._answering[wording] = [term for term in terms if term.pk not in gone]
        for term in self._terms:
            for link in _held(term, *LINKS):
                if getattr(term, f"{link}_id") in gone:
                    setattr(term, link, None)

    def _new(self, entry: Entry, source: Source) -> AnyTerm:
        term: AnyTerm = self._vocabulary(name=entry["name"], source=source)
        if isinstance(term, Diagnosis) and source != Source.BUILT_IN and "same_as" not in entry:
            inherit(term, recognised_by(lambda form: self._answering.get(form, ()), term.name))
        self._named[fold(term.name)] = self._changed[id(term)] = term
        self._terms.append(term)
        self.counts["added"] += 1
        return term

    def _describe(self, term: Any, entry: Entry, *, overrule: bool) -> None:
        if isinstance(term, Diagnosis):
            self._described.setdefault(id(term), (entry, _shared_by_wordings(term)))
        for name in entry.get("synonyms", ()):
            if self._named.setdefault(fold(name), term) is not term:
                self.counts["synonyms taken"] += 1
        for part in NAME_LISTS:
            held = {fold(name) for name in [term.name, *term.other_names]}
            for name in entry.get(part, ()):
                if fold(name) not in held and (
                    part == "aliases" or self._named[fold(name)] is term
                ):
                    held.add(fold(name))
                    getattr(term, part).append(name)
        for fact in _held(term, *FACTS):
            if fact in entry and fact != "source" and (overrule or not getattr(term, fact)):
                setattr(term, fact, entry[fact])
        for link in _held(term, *LINKS):
            if link in entry and (overrule or not getattr(term, f"{link}_id")):
                self._links.append((term, link, entry[link]))
        self._changed[id(term)] = term

    def _save(self) -> None:
        for term, _, name in self._links:
            if name and fold(name) not in self._named:
                self._new({"name": name}, Source(term.source))
        for term in self._changed.values():
            term.derive_keys()
        self._write(self._changed.values())
        by_id = {term.pk: term for term in self._terms}
        for term, link, name in self._links:
            _link(term, f"{link}_id", self._named[fold(name)].pk if name else None, by_id)
        linked = [term for term, _, _ in self._links]
        if self._described:
            linked += [t for t in self._terms if t.same_as_id and self._follow_concept(t, by_id)]
        self._write({term.pk: term for term in linked}.values())

    def _follow_concept(self, term: Diagnosis, by_id: Mapping[int, Any]) -> bool:
        """Point a wording straight at its concept, and give it the facts that it has not settled.

        Returns whether the term has changed.
        """
        concept, was = term, (term.same_as_id, _shared_by_wordings(term))
        while concept.same_as_id:
            concept = by_id[concept.same_as_id]
        term.same_as_id = concept.pk
        if id(term) in self._described or id(concept) in self._described:
            entry, _ = self._described.get(id(term), ({}, {}))
            _, former = self._described.get(id(concept), ({}, {}))
            for fact, own in _shared_by_wordings(term).items():
                if fact.removesuffix("_id") in entry or (own and own != former.get(fact)):
                    continue
                if fact == "parent_id":
                    _link(term, fact, concept.parent_id, by_id)
                else:
                    setattr(term, fact, getattr(concept, fact))
        return was != (term.same_as_id, _shared_by_wordings(term))

    def _write(self, terms: Iterable[Any]) -> None:
        fields = [each.name for each in self._vocabulary._meta.concrete_fields if each.name != "id"]
        for batch in batches(terms):
            self._vocabulary.objects.bulk_create(
                batch, update_conflicts=True, unique_fields=["id"], update_fields=fields
            )


def _shared_by_wordings(term: Diagnosis) -> dict[str, object]:
    return meaning_of(term) | {"parent_id": term.parent_id}


def _link(term: AnyTerm, column: str, target: int | None, by_id: Mapping[int, Any]) -> None:
    """Set a link, unless it would lead back to the term."""
    above = target
    while above and above != term.pk:
        above = getattr(by_id[above], column)
    if above is None:
        setattr(term, column, target)


def _checked(entry: Entry) -> Entry:
    """An entry comes from a file, so it may hold anything."""
    kinds: dict[str, Any] = dict.fromkeys(("name", *FACTS, *LINKS), str)
    kinds |= dict.fromkeys(NAME_LISTS, list) | dict.fromkeys(("is_normal", "must_not_miss"), bool)
    kept = {part: entry[part] for part in kinds if entry.get(part) is not None}
    names = [name for part in NAME_LISTS if isinstance(kept.get(part), list) for name in kept[part]]
    if (
        "name" not in kept
        or not all(isinstance(value, kinds[part]) for part, value in kept.items())
        or not all(isinstance(name, str) and len(name) <= MAX_NAME for name in names)
        or any(problem_with(text) for text in [*names, *kept.values()] if isinstance(text, str))
        or len(kept.get("radlex", "")) > 20
        or kept.get("nature", "") not in ("", *Nature.values)
        or kept.get("source", Source.CASE) not in Source.values
    ):
        raise Refusal("A term of the vocabulary is damaged, or has too long a name.")
    kept |= {
        part: [name for name in kept[part] if fold(name)] for part in NAME_LISTS if part in kept
    }
    return kept | {
        part: tidied(kept[part]) for part in ("name", *LINKS) if part == "name" or kept.get(part)
    }
