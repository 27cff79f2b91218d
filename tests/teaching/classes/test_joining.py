import pytest
from django.urls import reverse

from cbir_site.models import Role, User
from teaching.classes import enrolment
from tests.support.archive import PASSWORD, make_user
from tests.support.classes import in_hours, make_class, page_of
from tests.support.forms import Browser

NEW = {"first_name": "Test", "username": "new", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def classroom(teacher):
    return make_class(teacher)


def link(classroom):
    return reverse("classes:join", args=[classroom.join_code])


def test_a_link_makes_a_student_and_signs_them_in(client, classroom):
    response = client.post(link(classroom), NEW | {"is_superuser": "on"}, follow=True)
    assert "You have joined Year 3" in response.text
    assert classroom.students.get().role == Role.STUDENT


def test_a_code_may_be_typed_in_capitals(client, classroom):
    assert client.get(f"/join/{classroom.join_code.upper()}/").status_code == 200


def test_joining_twice_is_joining_once(client, classroom, student):
    client.force_login(student)
    client.get(link(classroom))
    assert not classroom.students.exists()
    client.post(link(classroom))
    client.post(link(classroom))
    assert list(classroom.students.all()) == [student]


@pytest.mark.parametrize("how", ["expired", "revoked", "renewed", "teacher left"])
def test_a_dead_link_registers_nobody(client, classroom, teacher, how):
    old = link(classroom)
    client.force_login(teacher)
    if how == "expired":
        classroom.join_expires_at = in_hours(-0.01)
        classroom.save()
    elif how == "teacher left":
        teacher.set_role(Role.STUDENT)
    else:
        name = {"revoked": "revoke_link", "renewed": "renew_link"}[how]
        client.post(reverse(f"classes:{name}", args=[classroom.token]), {"days": 7})
    client.logout()
    assert client.post(old, NEW).status_code == 404
    assert not User.objects.filter(username="new").exists()


@pytest.mark.parametrize(
    "change", [{"username": "TEACHER"}, {"password1": "short", "password2": "short"}]
)
def test_a_taken_name_or_weak_password_is_refused(client, classroom, change):
    assert client.post(link(classroom), NEW | change).context["form"].errors
    assert User.objects.count() == 1


def test_a_full_class_leaves_no_account_behind(client, classroom, monkeypatch):
    monkeypatch.setattr(enrolment, "MOST_STUDENTS", 0)
    assert "This class is full" in client.post(link(classroom), NEW).text
    assert User.objects.count() == 1


def test_staff_cannot_join(client, classroom, curator):
    client.force_login(curator)
    client.post(link(classroom))
    assert not classroom.students.exists()


def test_links_use_the_address_that_other_devices_know(client, classroom, teacher, settings):
    settings.SITE_URL = "http://127.0.0.2:8000"
    page = page_of(client, teacher, classroom.get_absolute_url())
    assert f"http://127.0.0.2:8000/join/{classroom.join_code}/" in page


@pytest.mark.parametrize(
    "name", ["classes:class", "classes:students", "progress:class", "assignments:gradebook"]
)
def test_a_class_is_its_teachers_alone(client, teacher, student, curator, name):
    path = reverse(name, args=[make_class(teacher, student).token])
    colleague = make_user("colleague", Role.STAFF)
    for user, status in [(teacher, 200), (student, 403), (colleague, 404), (curator, 404)]:
        client.force_login(user)
        assert client.get(path).status_code == status


def test_a_double_tap_joins_once_and_signs_in(teacher):
    classroom, tab = make_class(teacher), Browser()
    form = tab.form(reverse("classes:join", args=[classroom.join_code]))
    passwords = dict.fromkeys(["password1", "password2"], "a long enough phrase")
    for each in [tab, tab.twin()]:
        answer = each.send(form, first_name="Test", username="newcomer", **passwords)
        assert answer["Location"] == reverse("classes:home")
        assert "Year 3" in each.get(answer["Location"]).text
    assert classroom.students.get().username == "newcomer"


def test_a_double_tap_makes_one_class(teacher):
    tab = Browser(teacher)
    form = tab.form(reverse("classes:home"))
    assert len({tab.send(form, name="Year 3")["Location"] for _ in range(2)}) == 1
    assert teacher.classes_taught.count() == 1


def test_a_class_with_last_years_name_is_a_new_class(client, teacher, student):
    old = make_class(teacher, student, name="Year 3")
    client.force_login(teacher)
    page = client.post(reverse("classes:create"), {"name": "Year 3"}, follow=True)
    assert "This is a new class" in page.text
    assert page.context["classroom"] != old and page.context["size"] == 0
    client.post(reverse("classes:create"), {"name": " "})
    assert teacher.classes_taught.count() == 2


def test_renaming_and_deleting(client, teacher, student):
    classroom = make_class(teacher, student)
    client.force_login(teacher)
    client.post(reverse("classes:rename", args=[classroom.token]), {"name": "<b>Year 4"})
    assert "&lt;b&gt;Year 4" in page_of(client, teacher, reverse("classes:home"))
    client.post(reverse("classes:delete", args=[classroom.token]))
    assert not student.classes.exists()
    assert User.objects.get(pk=student.pk).is_active
