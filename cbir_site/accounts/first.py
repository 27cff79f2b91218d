"""One account for each role on a new site. Its password is shown until someone changes it."""

import json
import secrets

from django.conf import settings
from django.db import transaction

from cbir_site import keys
from cbir_site.models import Role, User


def first_passwords() -> dict[str, str]:
    """Create the accounts if there are none, and return the passwords that are unchanged."""
    path = settings.DATA_DIR / "first-passwords.json"
    with transaction.atomic():
        issued = json.loads(path.read_text()) if path.exists() else {}
        if not User.objects.exists():
            issued = {role.name.lower(): _create(role) for role in Role}
        hashes = dict(User.objects.filter(username__in=issued).values_list("username", "password"))
        valid = {name: pair for name, pair in issued.items() if hashes.get(name) == pair["hash"]}
        keys.write_private(path, json.dumps(valid))
    return {name: pair["password"] for name, pair in valid.items()}


def _create(role: Role) -> dict[str, str]:
    password = "-".join(secrets.token_hex(3) for _ in range(3))
    user = User.objects.create_user(role.name.lower(), password=password)
    user.set_role(role)
    return {"password": password, "hash": user.password}
