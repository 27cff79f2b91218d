from tests.access.rules import AUTHOR_OR_CURATOR, CURATOR, SIGNED_IN, STAFF, STUDENT, Rule

RULES = [
    Rule("upload", "query", SIGNED_IN),
    Rule("upload", "home", STAFF),
    Rule("upload", "drafts add_file finish settle", STAFF, "batch"),
    Rule("upload", "redact add_to_case", AUTHOR_OR_CURATOR, "draft"),
    Rule("upload", "redact add_to_case", CURATOR, "case"),
    Rule("upload", "redact_image", STUDENT, "shared"),
    Rule("upload", "redact_image", CURATOR, "image"),
    Rule("transfer", "home import", STAFF),
    Rule("transfer", "export", CURATOR),
]
