from retrieval.models.curation import BulkChange
from tests.access.rules import AUTHOR_OR_CURATOR, CURATOR, STAFF, Rule

_BESIDE = "similar comment delete_comment history strike join erase"

RULES = [
    Rule("curation", "home bulk wordings preview", STAFF),
    Rule("curation", f"edit {_BESIDE}", AUTHOR_OR_CURATOR, "draft"),
    Rule("curation", "edit", STAFF, "case", methods="GET"),  # leads staff to the case's page
    Rule("curation", "edit", CURATOR, "case", methods="POST"),
    Rule("curation", f"confirm {_BESIDE}", CURATOR, "case"),
    Rule("curation", "second_look", CURATOR),
    Rule("curation", "undo", AUTHOR_OR_CURATOR, "bulk_change"),
]


def furnish(people, ids):
    return {"bulk_change": BulkChange.objects.create(author=people["teacher"]).token}
