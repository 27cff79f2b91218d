from tests.access.rules import AUTHOR_OR_CURATOR, SIGNED_IN, STAFF, STUDENT, Rule

RULES = [
    Rule("search", "home progress", SIGNED_IN),
    Rule("search", "home", SIGNED_IN, data={"image": "image"}),
    Rule("search", "home", STAFF, data={"image": "set_image"}),
    Rule("search", "home", AUTHOR_OR_CURATOR, data={"image": "draft_image"}),
    Rule("search", "home", STUDENT, data={"image": "private"}),
    Rule("search", "forget", STUDENT, "sealed"),
    Rule("lab", "home", STAFF),
    Rule("lab", "run progress download", STAFF, "finished_run"),
    Rule("lab", "cancel delete", AUTHOR_OR_CURATOR, "run"),
]
