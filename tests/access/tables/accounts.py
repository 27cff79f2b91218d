from tests.access.rules import ANYONE, CURATOR, NOBODY, SIGNED_IN, STUDENT, Rule

RULES = [
    Rule("", "login logout resume session", ANYONE),
    Rule("", "password_change", SIGNED_IN),
    Rule("admin", "index login logout password_change password_change_done jsi18n", CURATOR),
    Rule("admin", "cbir_site_user_changelist cbir_site_user_add", CURATOR),
    Rule("admin", "cbir_site_user_change cbir_site_user_history", CURATOR, "account"),
    Rule("admin", "auth_user_password_change", CURATOR, "account"),
    Rule("admin", "app_list", CURATOR, "cbir_site"),
    Rule("admin", "cbir_site_user_delete", NOBODY, "account"),
    Rule("admin", "view_on_site", NOBODY, "account_type account"),
    Rule("admin", "autocomplete", NOBODY),
    Rule("tokens", "home", SIGNED_IN),
    Rule("tokens", "revoke", STUDENT, "api_token"),
]

#: Patterns that catch whatever is left, and so cannot be reached by name.
CATCH_ALLS = {"/admin/nothing": NOBODY, "/admin/cbir_site/user/1/": CURATOR}
