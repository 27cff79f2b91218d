from datetime import datetime, timedelta

import pytest
from django.test import Client
from django.urls import reverse

from cbir_site.models import Role, User
from retrieval.tokens import service as tokens
from teaching.classes import enrolment, recovery
from tests.support.archive import PASSWORD, make_user
from tests.support.classes import make_class, page_of

FRESH = "another long phrase"


@pytest.fixture
def member(teacher, student):
    return make_class(teacher, student).memberships.get()


def act(action, member, user=None):
    client = Client()
    client.force_login(user or member.classroom.teacher)
    path = reverse("classes:act", args=[member.classroom.token])
    return client.post(path, {action: member.token}, follow=True)


def use(link, password=FRESH):
    """Open a reset link and choose a password. Returns whether the student now has it."""
    client = Client()
    form_page = client.get(link, follow=True).request["PATH_INFO"]
    client.post(form_page, {"new_password1": password, "new_password2": password})
    return User.objects.get(username="student").check_password(password)


def sign_in(username, password):
    form = {"username": username, "password": password}
    return Client().post(reverse("login"), form).status_code == 302


def test_a_reset_link_works_once(member):
    link = act("reset", member).context["link"]
    assert use(link)
    assert not use(link, "yet another phrase")


def test_a_reset_link_revokes_the_students_api_tokens(member, student):
    secret = tokens.issue(student, "laptop")
    link = act("reset", member).context["link"]
    assert tokens.holder_of(secret) == student
    assert use(link)
    assert tokens.holder_of(secret) is None


def test_a_student_is_found_in_any_letter_case(client, teacher, student):
    classroom = make_class(teacher, student, make_user("other", last_name="Øystein-Émile"))
    client.force_login(teacher)
    page = client.get(
        reverse("classes:students", args=[classroom.token]), {"name": "øYSTEIN émile"}
    )
    assert [member.student.username for member in page.context["page"]] == ["other"]


def test_a_reset_link_expires(member, monkeypatch):
    link = act("reset", member).context["link"]
    later = datetime.now() + timedelta(days=3, minutes=1)
    monkeypatch.setattr(recovery.ResetTokens, "_now", lambda self: later)
    assert not use(link)


@pytest.mark.parametrize("role", [Role.STAFF, Role.CURATOR])
def test_a_reset_link_never_opens_an_account_with_more_rights(member, student, role):
    earlier = act("reset", member).context["link"]
    student.set_role(role)
    assert not use(earlier)
    assert "Only a curator" in act("reset", member).text
    assert "Only a curator" in act("unlock", member).text


def test_a_reset_link_ends_with_the_membership(member):
    link = act("reset", member).context["link"]
    act("remove", member)
    assert not use(link)


def test_a_reset_link_ends_with_its_teachers_role(member, teacher):
    link = act("reset", member).context["link"]
    teacher.set_role(Role.STUDENT)
    assert not use(link)


@pytest.mark.parametrize("action", ["reset", "unlock", "remove", "close"])
def test_only_their_own_teacher_acts_on_a_student(client, member, student, action):
    colleague = make_user("colleague", Role.STAFF)
    assert act(action, member, colleague).status_code == 404
    assert act(action, member, student).status_code == 403
    client.force_login(colleague)
    through_own_class = reverse("classes:act", args=[make_class(colleague).token])
    for token in (member.token, "nonsense"):
        assert client.post(through_own_class, {action: token}).status_code == 404


def test_a_lock_out_spares_the_address_and_a_teacher_lifts_it(client, member, teacher):
    make_user("neighbour")
    for _ in range(5):
        sign_in("student", "wrong")
    assert not sign_in("student", PASSWORD)
    assert sign_in("neighbour", PASSWORD)
    students = reverse("classes:students", args=[member.classroom.token])
    assert "Locked out" in page_of(client, teacher, students)
    assert "Locked out" not in act("unlock", member).text
    assert sign_in("student", PASSWORD)


def test_a_teacher_closes_only_accounts_made_for_their_class(member, teacher):
    assert "a curator must close it" in act("close", member).text
    stranger = User(username="stranger")
    enrolment.register(member.classroom, stranger)
    act("close", stranger.memberships.get())
    assert list(User.objects.filter(is_active=False)) == [stranger]
    assert list(member.classroom.students.all()) == [member.student]


def test_names_stay_text_and_can_be_searched(client, teacher, student):
    odd = make_user("odd", first_name='"><script>', last_name="Example")
    path = reverse("classes:students", args=[make_class(teacher, student, odd).token])
    page = page_of(client, teacher, f"{path}?name=example")
    assert "&quot;&gt;&lt;script&gt; Example" in page
    assert "<script>" not in page
    assert "1 student<" in page
