"""Whole vocabularies as plain data: out to an export, and in from one or from a spreadsheet.

An entry has a term's `name`, and any of `FACTS` and `LINKS`. A link holds another term's name.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from django.db import transaction
from django.db.models import QuerySet

from retrieval.archive import changes
from retrieval.archive.vocabulary.lookup import tidied
from retrieval.archive.vocabulary.meaning import inherit, recognised_by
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
MAX_NAMES = 200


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
        for entry in checked:
            term = self._named.get(fold(entry["name"])) or self._new(entry, Source.CASE)
            if self._gives_way(term):
                term.name = entry["name"]
                term.aliases = [] if "aliases" in entry else term.aliases
                term.source = entry.get("source", term.source)
                self._describe(term, entry, overrule=True)
            elif term.pk not in self._used:
                term.source = term.source if term.pk else entry.get("source", term.source)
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
            target = above = self._named[fold(name)] if name else None
            while above and above is not term:
                above = by_id.get(getattr(above, f"{link}_id"))
            if above is None:  # or the term would be its own ancestor
                setattr(term, f"{link}_id", target and target.pk)
        self._write({term.pk: term for term, _, _ in self._links}.values())

    def _write(self, terms: Iterable[Any]) -> None:
        fields = [each.name for each in self._vocabulary._meta.concrete_fields if each.name != "id"]
        for batch in batches(terms):
            self._vocabulary.objects.bulk_create(
                batch, update_conflicts=True, unique_fields=["id"], update_fields=fields
            )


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
        or re.search(
            "[\0\ud800-\udfff]",
            "".join([*names, *(v for v in kept.values() if isinstance(v, str))]),
        )
        or len(names) > MAX_NAMES
        or len(kept.get("radlex", "")) > 20
        or kept.get("nature", "") not in ("", *Nature.values)
        or kept.get("source", Source.CASE) not in Source.values
    ):
        raise Refusal("A term of the vocabulary is damaged, or has too many or too long names.")
    kept |= {
        part: [name for name in kept[part] if fold(name)] for part in NAME_LISTS if part in kept
    }
    return kept | {
        part: tidied(kept[part]) for part in ("name", *LINKS) if part == "name" or kept.get(part)
    }
