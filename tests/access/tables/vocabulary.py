from tests.access.rules import CURATOR, SIGNED_IN, Rule

RULES = [
    Rule("vocabulary", "suggestions", SIGNED_IN),
    Rule("vocabulary", "listing new_term load download erase", CURATOR, "diagnosis"),
    Rule("vocabulary", "term undo", CURATOR, "diagnosis term"),
]
