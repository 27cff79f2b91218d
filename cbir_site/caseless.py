"""Ignoring letter case in every alphabet, alike on SQLite and PostgreSQL.

SQLite's LIKE knows only ASCII, and PostgreSQL's UPPER only what the database's locale does. Here
`iexact`, `icontains`, `istartswith` and `iendswith` compare folded text on both.
"""

import unicodedata
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import lookups

# Capitals that upper-casing leaves as they are, although their small letters become I and SS.
_OTHER_CAPITALS = {"İ": "I", "ẞ": "SS"}


def fold(text: str) -> str:
    """Return a form of the text that is the same whatever its letter case."""
    text = unicodedata.normalize("NFC", text).upper()
    for capital, usual in _OTHER_CAPITALS.items():
        text = text.replace(capital, usual)
    return text


class Folded(models.Transform):
    """`fold` in the database. Order by it to sort names whatever their letter case."""

    lookup_name = "folded"

    def as_sqlite(self, compiler: Any, connection: Any, **_: object) -> Any:
        sql, params = compiler.compile(self.lhs)
        is_ascii = f"length({sql}) = length(CAST({sql} AS BLOB))"  # spares a call into Python
        return f"CASE WHEN {is_ascii} THEN upper({sql}) ELSE fold({sql}) END", [*params] * 4

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        sql, params = compiler.compile(self.lhs)
        if not connection.has_icu:
            return f"upper({sql})", params
        folded = f'upper(normalize({sql}) COLLATE "und-x-icu")'
        for capital, usual in _OTHER_CAPITALS.items():
            folded = f"replace({folded}, '{capital}', '{usual}')"
        is_ascii = f"length({sql}) = octet_length({sql})"  # ICU is several times slower
        either = f'CASE WHEN {is_ascii} THEN upper({sql} COLLATE "C") ELSE {folded} COLLATE "C" END'
        return either, [*params] * 4


def _caseless(name: str, comparison: type[lookups.Lookup[Any]]) -> type[lookups.Lookup[Any]]:
    class Caseless(lookups.Lookup[Any]):
        lookup_name = name

        def as_sql(self, compiler: Any, connection: Any) -> Any:
            other = fold(self.rhs) if isinstance(self.rhs, str) else Folded(self.rhs)
            return compiler.compile(comparison(Folded(self.lhs), other))

    return Caseless


def register_lookups() -> None:
    for comparison in (lookups.Exact, lookups.Contains, lookups.StartsWith, lookups.EndsWith):
        lookup = _caseless(f"i{comparison.lookup_name}", comparison)
        models.CharField.register_lookup(lookup)
        models.TextField.register_lookup(lookup)


def prepare(connection: BaseDatabaseWrapper, **_: object) -> None:
    """A receiver of `connection_created`."""
    raw = connection.connection
    if connection.vendor == "sqlite":
        raw.create_function("fold", 1, lambda text: text and fold(text), deterministic=True)
    else:
        (connection.has_icu,) = raw.execute(  # type: ignore[attr-defined]
            "SELECT to_regcollation('\"und-x-icu\"') IS NOT NULL"
            " AND current_setting('server_encoding') = 'UTF8'"
        ).fetchone()
