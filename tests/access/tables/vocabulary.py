from tests.access.rules import CURATOR, SIGNED_IN, Rule

RULES = [
    Rule("vocabulary", "suggestions", SIGNED_IN),
    Rule("vocabulary", "listing new_term", CURATOR, "diagnosis"),
    Rule("vocabulary", "term undo", CURATOR, "diagnosis term"),
]
