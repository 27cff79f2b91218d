from tests.access.rules import ANYONE, CURATOR, SIGNED_IN, STUDENT, Rule

RULES = [
    Rule("", "login logout resume session", ANYONE),
    Rule("", "password_change", SIGNED_IN),
    Rule("accounts", "home add", CURATOR),
    Rule("accounts", "account password unlock", CURATOR, "account"),
    Rule("tokens", "home", SIGNED_IN),
    Rule("tokens", "revoke", STUDENT, "api_token"),
]
