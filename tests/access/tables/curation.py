from tests.access.rules import AUTHOR_OR_CURATOR, CURATOR, STAFF, Rule

RULES = [
    Rule("curation", "home bulk", STAFF),
    Rule("curation", "edit similar comment restore erase", AUTHOR_OR_CURATOR, "draft"),
    Rule("curation", "edit", STAFF, "case", methods="GET"),  # leads staff to the case's page
    Rule("curation", "edit", CURATOR, "case", methods="POST"),
    Rule("curation", "comment restore erase confirm", CURATOR, "case"),
    Rule("curation", "second_look", CURATOR),
]
