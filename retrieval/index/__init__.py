"""The published cases' labels, words and vectors, held in memory."""

from retrieval.index.catalogue import Catalogue
from retrieval.index.updating import current, forget

__all__ = ["Catalogue", "current", "forget"]
