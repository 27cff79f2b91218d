"""A three-way merge of two people's edits of one description."""

import json
from typing import Any

from retrieval.curation.descriptions import Description


def merged(base: Description, mine: Description, theirs: Description) -> Description:
    """Where both changed the same thing, mine stands."""
    both = {field: _merged(base[field], mine[field], theirs[field]) for field in base}
    if both["pathology"] and not both["tumour"]:
        both |= {"tumour": mine["tumour"], "pathology": mine["pathology"]}
    return both


def _merged(base: Any, mine: Any, theirs: Any) -> Any:
    """None stands for a part that is not there."""
    if mine == base:
        return theirs
    if theirs == base:
        return mine
    if isinstance(mine, list) or isinstance(theirs, list):
        return _merged_lists(base or [], mine or [], theirs or [])
    if isinstance(mine, dict) and isinstance(theirs, dict):
        was = base or {}
        parts = {
            key: _merged(was.get(key), mine.get(key), theirs.get(key)) for key in mine | theirs
        }
        return {key: part for key, part in parts.items() if part is not None}
    return mine


def _merged_lists(base: list[Any], mine: list[Any], theirs: list[Any]) -> list[Any]:
    was, my, their = ({_identity(each): each for each in one} for one in (base, mine, theirs))
    reordered = [key for key in my if key in was] != [key for key in was if key in my]
    order = my | their if reordered else their | my
    items = (_merged(was.get(key), my.get(key), their.get(key)) for key in order)
    return [item for item in items if item is not None]


def _identity(item: Any) -> Any:
    """Findings and series have keys. Names, tokens and annotations are only their values."""
    return item.get("key") or json.dumps(item, sort_keys=True) if isinstance(item, dict) else item
