from unittest import mock

import pytest
from django.core.management import call_command
from django.urls import reverse

from cbir_site.accounts.first import first_passwords
from cbir_site.models import Role, User
from retrieval.models import AuditEntry
from retrieval.tokens import service as tokens
from tests.support.archive import PASSWORD, make_user

pytestmark = pytest.mark.django_db


def sign_in(client, username, password=PASSWORD):
    return client.post(reverse("login"), {"username": username, "password": password}).status_code


def test_failures_lock_one_account_and_not_its_address(client, student, teacher):
    assert [sign_in(client, "student", "wrong") for _ in range(5)] == [200] * 4 + [429]
    assert sign_in(client, "student") == 429
    assert sign_in(client, "teacher") == 302


def test_a_password_can_be_changed(client, student):
    client.force_login(student)
    tokens.issue(student, "notebook")
    new = dict.fromkeys(["new_password1", "new_password2"], "another long phrase")
    client.post(reverse("password_change"), {"old_password": PASSWORD, **new})
    assert User.objects.get().check_password("another long phrase")
    assert student.api_tokens.exists()


def test_pages_carry_a_strict_content_security_policy(client):
    policy = client.get(reverse("login"))["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_first_passwords_are_shown_until_they_are_changed(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    passwords = first_passwords()
    assert {user.role for user in User.objects.all()} == set(Role)
    staff = User.objects.get(username="staff")
    assert staff.check_password(passwords["staff"])
    staff.set_password(PASSWORD)
    staff.save()
    assert first_passwords() == {name: passwords[name] for name in ("student", "curator")}
    assert passwords["staff"] not in (tmp_path / "first-passwords.json").read_text()


NEW_PASSWORD = dict.fromkeys(["new_password1", "new_password2"], "another long phrase")


def save(client, user, **changes):
    data = {"username": user.username, "role": user.role, "is_active": "on"} | changes
    return client.post(reverse("accounts:account", args=[user.pk]), data)


def signed_in_as(client, username):
    client.logout()
    sign_in(client, username)
    return client.session.get("_auth_user_id") and User.objects.get(
        pk=client.session["_auth_user_id"]
    )


def test_signing_in_ignores_letter_case_and_twins_both_still_work(client):
    emile, lower, upper = map(make_user, ["Émile", "sam", "Sam"])
    found = [signed_in_as(client, name) for name in ("éMILE", "sam", "Sam", "SAM")]
    assert found == [emile, lower, upper, None]


def test_a_lock_counts_every_spelling_and_a_curator_lifts_it(client, student, curator):
    spellings = ["student", "Student", "STUDENT", " student", "ｓtudent"]
    assert [sign_in(client, name, "wrong") for name in spellings] == [200] * 4 + [429]
    assert sign_in(client, "sTUDENT") == 429
    client.force_login(curator)
    assert "Locked out" in client.get(reverse("accounts:home")).text
    client.post(reverse("accounts:unlock", args=[student.pk]))
    assert signed_in_as(client, "student") == student


def test_a_curator_adds_finds_and_changes_accounts(client, curator, student):
    client.force_login(curator)
    new = {"last_name": "Ødegård", "role": Role.STAFF, "password1": PASSWORD, "password2": PASSWORD}
    assert (
        "already exists" in client.post(reverse("accounts:add"), new | {"username": "STUDENT"}).text
    )
    client.post(reverse("accounts:add"), new | {"username": "new"})

    def found(**asked):
        page = client.get(reverse("accounts:home"), asked).context["page"]
        return [user.username for user in page]

    assert found(name="ødeGÅRD") == found(role=Role.STAFF) == ["new"]
    assert found(role=Role.STUDENT) == ["student"]
    assert "Another account has" in save(client, student, username="NEW").text
    save(client, student, role=Role.CURATOR, is_active="")
    assert found(role=Role.CURATOR) == ["curator", "student"]
    assert found(state="inactive") == ["student"]
    actions = ["closed an account", "gave the role curator", "added an account"]
    assert [entry.action for entry in AuditEntry.objects.all()] == actions


def test_accounts_are_paged(client, curator, django_assert_max_num_queries):
    User.objects.bulk_create(User(username=f"user{number}") for number in range(120))
    client.force_login(curator)
    with django_assert_max_num_queries(8):
        assert len(client.get(reverse("accounts:home"), {"page": 3}).context["page"]) == 21


@pytest.mark.parametrize("change", [{"role": Role.STAFF}, {"is_active": ""}])
@pytest.mark.parametrize("is_superuser", [False, True])
def test_the_only_curator_stays_one(client, curator, change, is_superuser):
    User.objects.update(is_superuser=is_superuser)
    other = make_user("other", Role.CURATOR)
    client.force_login(curator)
    save(client, other, is_active="")
    assert "only curator" in save(client, curator, **change).text
    save(client, other)
    assert save(client, curator, **change).status_code == 302
    assert list(User.objects.with_role(Role.CURATOR).filter(is_active=True)) == [other]


@pytest.mark.parametrize("way", ["page", "command"])
def test_a_reset_revokes_tokens_and_lifts_the_lock(client, curator, student, way):
    secret = tokens.issue(student, "notebook")
    for _ in range(5):
        sign_in(client, "student", "wrong")
    if way == "page":
        client.force_login(curator)
        client.post(reverse("accounts:password", args=[student.pk]), NEW_PASSWORD)
        client.logout()
    else:
        with mock.patch("getpass.getpass", return_value="another long phrase"):
            call_command("changepassword", "student")
    assert tokens.holder_of(secret) is None
    assert sign_in(client, "student", "another long phrase") == 302
