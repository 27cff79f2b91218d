from tests.access.rules import ANYONE, CURATOR, STAFF, Rule

RULES = [
    Rule("operations", "health", ANYONE),
    Rule("operations", "home retry", STAFF),
    Rule("operations", "audit", CURATOR),
]
