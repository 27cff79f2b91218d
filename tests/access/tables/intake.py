from tests.access.rules import AUTHOR_OR_CURATOR, CURATOR, SIGNED_IN, STAFF, STUDENT, Rule

RULES = [
    Rule("upload", "query", SIGNED_IN),
    Rule("upload", "home", STAFF),
    Rule("upload", "drafts add_file finish settle batch_masks", STAFF, "batch"),
    Rule("upload", "redact add_to_case case_masks", AUTHOR_OR_CURATOR, "draft"),
    Rule("upload", "redact add_to_case case_masks", CURATOR, "case"),
    Rule("upload", "redact_image image_masks original put_back", STUDENT, "shared"),
    Rule("upload", "redact_image image_masks original put_back", CURATOR, "image"),
    Rule("upload", "redaction_requests", CURATOR),
    Rule("upload", "dismiss_redaction", CURATOR, "case"),
    Rule("transfer", "home import", STAFF),
    Rule("transfer", "export", CURATOR),
]
