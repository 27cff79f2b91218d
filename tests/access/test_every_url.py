"""Who may reach each address of the site. A new address fails here until it is in a table.

A module in `tables` has RULES, and may have CATCH_ALLS and a `furnish(people, ids)` that makes more
things for its addresses to name, and returns their ids.
"""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest
from django.conf import settings
from django.db import transaction
from django.test import Client, override_settings
from django.urls import URLResolver, get_resolver, resolve, reverse

from retrieval import index
from tests.access.rules import ANYONE, AUTHOR_OR_CURATOR, STAFF, STUDENT, STUDENTS, TEACHER, Rule
from tests.support import school
from tests.support.api import bearer
from tests.support.archive import file_store_in

SIGN_IN_PAGE = "/accounts/sign-in/"
TABLES = [
    import_module(f"tests.access.tables.{module.name}")
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("tables"))])
]
#: Who may come across each planted text, or each thing's id.
READERS = {
    "planted-draft": AUTHOR_OR_CURATOR,
    "planted-reference": STAFF,
    "planted-answer": STAFF,
    "planted-private-reasoning": STUDENT,
    "planted-shared-reasoning": STUDENT | TEACHER,
    "planted-question": STUDENT | TEACHER,
    "planted-class": STUDENTS | TEACHER,
    "planted-assignment": STUDENTS | TEACHER,
    "planted-playlist": TEACHER,
    "planted-token-name": STUDENT,
    "draft": AUTHOR_OR_CURATOR,
    "uploaded": AUTHOR_OR_CURATOR,
    "set_case": STAFF,
    "private": STUDENT,
}


class Address(NamedTuple):
    name: str  # or a catch-all's path
    rule: Rule

    def __str__(self):
        return " ".join([self.name, *self.rule.path.split(), *self.rule.data.values()])

    def path(self, ids):
        arguments = [ids.get(word, word) for word in self.rule.path.split()]
        return self.name if self.name.startswith("/") else reverse(self.name, args=arguments)


ADDRESSES = [
    Address(f"{rule.section}:{name}".lstrip(":"), rule)
    for table in TABLES
    for rule in table.RULES
    for name in rule.names.split()
] + [
    Address(path, Rule("", "", admitted))
    for table in TABLES
    for path, admitted in getattr(table, "CATCH_ALLS", {}).items()
]


def leaves(patterns):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from leaves(pattern.url_patterns)
        else:
            yield pattern


class Visitor:
    def __init__(self, user):
        self.client = Client(raise_request_exception=False, headers=user and bearer(user))
        if user:
            self.client.force_login(user)
        self.session = self.client.cookies.get(settings.SESSION_COOKIE_NAME)

    def visit(self, method, path, data):
        """Return each status on the way, and the last page. Whatever it changed is undone."""
        self.client.cookies.clear()
        if self.session:
            self.client.cookies[self.session.key] = self.session.value
        with transaction.atomic():
            response = getattr(self.client, method.lower())(path, data, follow=True)
            body = response.getvalue().decode("latin-1")
            transaction.set_rollback(True)
        if method == "POST" and response.redirect_chain:
            index.forget()  # it may have seen the change that was undone
        statuses = [status for _, status in response.redirect_chain] + [response.status_code]
        first_stop = response.redirect_chain[0][0] if response.redirect_chain else ""
        may_lead_there = path.endswith(("/sign-out/", "/accounts/resume/"))
        if first_stop.startswith(SIGN_IN_PAGE) and ("next=" in first_stop or not may_lead_there):
            statuses[0] = 401  # being sent to sign in is a refusal
        return statuses, body


class Site(NamedTuple):
    ids: dict
    visitors: dict

    def visits(self, address):
        """Yield each role's requests, with their statuses and the secrets that they read."""
        path = address.path(self.ids)
        data = {name: self.ids.get(word, word) for name, word in address.rule.data.items()}
        for role, visitor in self.visitors.items():
            for method in address.rule.methods.split():
                statuses, body = visitor.visit(method, path, data)
                request, body = f"{method} {path} {data or ''} as {role}", body.lower()
                texts = {secret: str(self.ids.get(secret, secret)) for secret in READERS}
                read = {key for key, text in texts.items() if text in body and text not in request}
                yield role, request, statuses, read


@pytest.fixture(scope="module")
def own_files(tmp_path_factory):
    with override_settings(STORAGES=file_store_in(tmp_path_factory.mktemp("files"))):
        yield


@pytest.fixture(scope="module")
def furnished(django_db_setup, django_db_blocker, own_files):
    """One school for the whole module, rolled back at its end."""
    with django_db_blocker.unblock(), transaction.atomic():
        index.forget()
        people = school.make_people()
        ids = school.furnish(people)
        for table in TABLES:
            ids |= table.furnish(people, ids) if hasattr(table, "furnish") else {}
        yield Site(ids, {role: Visitor(people.get(role)) for role in sorted(ANYONE)})
        transaction.set_rollback(True)


@pytest.fixture
def site(furnished, db):
    return furnished


@pytest.mark.parametrize("address", ADDRESSES, ids=str)
def test_an_address_admits_and_tells_only_whom_it_should(site, address):
    admitted, reached, faults = address.rule.admitted, set(), []
    for role, request, statuses, read in site.visits(address):
        refused = statuses[0] in (401, 403, 404) or statuses[-1] == 403
        if statuses[-1] >= 500 or (statuses[0] != 405 and refused == (role in admitted)):
            faults.append(f"{request}: {statuses}")
        if statuses[0] != 405:
            reached.add(role)
        faults += [f"{request} leaks {secret}" for secret in read if role not in READERS[secret]]
    faults += [f"It took no method as {role}" for role in admitted - reached]
    assert not faults, "\n".join(faults)


def test_every_address_is_in_a_table(site):
    listed = {
        (match.url_name, match.func)
        for match in (resolve(each.path(site.ids)) for each in ADDRESSES)
    }
    patterns = leaves(get_resolver().url_patterns)
    assert [str(each) for each in patterns if (each.name, each.callback) not in listed] == []


def test_each_secret_reaches_those_who_may_read_it(site):
    """Or its absence from other people's pages would prove nothing."""
    unread = {(secret, role) for secret, roles in READERS.items() for role in roles}
    for address in ADDRESSES:
        waiting = {role for _, role in unread} & address.rule.admitted
        readers = site._replace(visitors={role: site.visitors[role] for role in waiting})
        for role, _, _, read in readers.visits(address):
            unread -= {(secret, role) for secret in read}
    assert unread == set()
