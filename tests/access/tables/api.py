from tests.access.rules import (
    ANYONE,
    AUTHOR_OR_CURATOR,
    NOBODY,
    SIGNED_IN,
    STAFF,
    STUDENT,
    TEACHER,
    Rule,
)

RULES = [
    Rule("api", "api-root openapi-view openapi-json", ANYONE, methods="GET"),
    Rule("api", "browse cases", SIGNED_IN),
    Rule("api", "case", SIGNED_IN, "case"),
    Rule("api", "case", STAFF, "set_case"),
    Rule("api", "case", AUTHOR_OR_CURATOR, "draft"),
    Rule("api", "display thumbnail search_image", SIGNED_IN, "image"),
    Rule("api", "display thumbnail search_image", AUTHOR_OR_CURATOR, "draft_image"),
    Rule("api", "display thumbnail search_image", STUDENT, "private"),
    Rule("api", "search_image", STAFF, "set_image"),
    Rule("api", "search_file new_upload jobs", STAFF),
    Rule("api", "upload", AUTHOR_OR_CURATOR, "batch"),
    Rule("api", "job", TEACHER, "job"),
]

#: Patterns that catch whatever is left, and so cannot be reached by name.
CATCH_ALLS = {"/api/nothing": NOBODY}
