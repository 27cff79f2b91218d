"""The links in every page's header."""

from typing import NamedTuple

from django.http import HttpRequest
from django.urls import reverse

from cbir_site.models import Role, User

_EVERYONE = set(Role)
_TEACHERS = {Role.STAFF, Role.CURATOR}

_MAIN = [
    ("Search", "search:home", _EVERYONE),
    ("Practise", "practice:home", _EVERYONE),
    ("My cases", "submissions:home", {Role.STUDENT}),
    ("Questions", "submissions:queue", _TEACHERS),
    ("Classes", "classes:home", _EVERYONE),
    ("Progress", "progress:home", {Role.STUDENT}),
    ("Upload", "upload:home", _TEACHERS),
    ("Curate", "curation:home", _TEACHERS),
    ("Lab", "lab:home", _TEACHERS),
]
_ACCOUNT = [
    ("My progress", "progress:home", _TEACHERS),
    ("Playlists", "playlists:home", _TEACHERS),
    ("Import and export", "transfer:home", _TEACHERS),
    ("Status", "operations:home", _TEACHERS),
    ("Accounts", "accounts:home", {Role.CURATOR}),
    ("API tokens", "tokens:home", _EVERYONE),
    ("Change password", "password_change", _EVERYONE),
]
_PART_OF = {"playlists": "classes", "assignments": "classes", "transfer": "upload"}


class Link(NamedTuple):
    label: str
    url: str
    current: bool


def links(request: HttpRequest) -> dict[str, object]:
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {}
    section = request.resolver_match.namespace if request.resolver_match else ""
    section = _PART_OF.get(section, section)

    def offered(entries: list[tuple[str, str, set[Role]]]) -> list[Link]:
        return [
            Link(label, reverse(name), name.startswith(f"{section}:"))
            for label, name, roles in entries
            if user.role in roles
        ]

    # Templates call these only if they show the header.
    return {"navigation": lambda: offered(_MAIN), "account_links": lambda: offered(_ACCOUNT)}
