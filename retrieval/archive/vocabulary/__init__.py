"""The vocabularies: finding and adding terms, and telling what a wording means."""

from retrieval.archive.vocabulary.lookup import find, term
from retrieval.archive.vocabulary.meaning import Relation, lineage, recognise, relation
from retrieval.archive.vocabulary.suggesting import nearest, offered_to, suggest

__all__ = [
    "Relation",
    "find",
    "lineage",
    "nearest",
    "offered_to",
    "recognise",
    "relation",
    "suggest",
    "term",
]
