from tests.access.rules import AUTHOR_OR_CURATOR, CURATOR, SIGNED_IN, STAFF, STUDENT, TEACHER, Rule

RULES = [
    Rule("viewing", "case", SIGNED_IN, "case"),
    Rule("viewing", "case", STAFF, "set_case"),
    Rule("viewing", "case", AUTHOR_OR_CURATOR, "draft"),
    Rule("viewing", "thumbnail display values", SIGNED_IN, "image"),
    Rule("viewing", "thumbnail display values", AUTHOR_OR_CURATOR, "draft_image"),
    Rule("viewing", "thumbnail display values", STUDENT, "private"),
    Rule("viewing", "thumbnail display values", STUDENT | TEACHER, "shared"),
    Rule("demo", "sample search", SIGNED_IN, "head-1"),
    Rule("demo", "remove", CURATOR),
]
