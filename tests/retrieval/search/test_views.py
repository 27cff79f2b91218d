import io
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.urls import reverse
from django.utils import timezone

from retrieval.demo.phantoms import draw
from retrieval.models import Case, Image, Job, State
from tests.support.archive import index_all, make_case

SCAN = draw("head", "smooth", 77, 96).png()


def upload(client, data=SCAN, **fields):
    return client.post(reverse("upload:query"), {"image": io.BytesIO(data), **fields})


@pytest.fixture
def staff(client, teacher):
    client.force_login(teacher)
    return client


def test_a_query_is_private_and_never_joins_the_archive(staff, archive, curator):
    address = upload(staff).url
    assert len(staff.get(address).context["results"].hits) == 12
    assert Case.objects.count() == 12
    staff.force_login(curator)
    assert staff.get(address).status_code == 404


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "empty"), (SCAN[:200], "truncated"), (b"a letter", "not an image")]
)
def test_a_bad_file_names_its_cause_and_stores_nothing(staff, own_files, data, cause):
    assert cause in staff.get(upload(staff, data).url).text
    assert not Image.objects.exists()
    assert not list(own_files.iterdir())


def test_strainers_chosen_before_the_image_carry_over(staff):
    query = parse_qs(urlsplit(upload(staff, state="type=cerebral&page=2").url).query)
    assert query.keys() == {"type", "image"}


def test_a_student_must_commit_before_searching(client, student, archive):
    client.force_login(student)
    response = upload(client)
    token = Image.objects.get(owner=student).token
    assert response.url == reverse("submissions:commit", args=[token])
    assert client.get("/", {"image": token}).url == response.url


def test_a_student_cannot_search_from_a_draft(client, student):
    client.force_login(student)
    token = make_case(state=State.DRAFT).images.get().token
    assert client.get("/", {"image": token}).status_code == 404


def test_the_owner_can_delete_a_query(staff):
    upload(staff)
    staff.post(reverse("search:forget", args=[Image.objects.get().token]))
    assert not Image.objects.exists()


@pytest.mark.parametrize(
    "state",
    [
        {"top": "x"}, {"region": "[[[0,0]]]"}, {"region": "{"}, {"like": "x"},
        {"type": "knee"}, {"method": "nope"}, {"distance": "nope"}, {"where": "<b>(("},
    ],
)  # fmt: skip
def test_a_mistyped_address_gets_a_message(staff, archive, state):
    page = staff.get("/", {"image": archive[0].images.get().token, **state}, follow=True)
    assert page.status_code == 200
    assert "notice error" in page.text
    assert "<b>" not in page.text


def test_the_page_shows_how_far_indexing_is(staff, archive):
    make_case()
    assert "12 of 13 images" in staff.get("/").text
    Job.objects.create(kind="refit", state="running", done=25, total=1500)
    assert "25 of 1,500" in staff.get("/").text


def test_the_number_of_queries_does_not_grow_with_the_hits(
    staff, archive, django_assert_max_num_queries
):
    state = {"image": archive[0].images.get().token}
    staff.get("/", state)
    with django_assert_max_num_queries(12):
        assert len(staff.get("/", state).context["results"].hits) == 11


def test_a_page_past_the_last_shows_the_last(staff):
    case = make_case()
    assert [hit.case for hit in staff.get("/", {"page": 9}).context["results"].hits] == [case]


def test_feedback_counts_only_the_images_that_had_a_say(staff):
    query, shown, hidden = (
        make_case(state=state).images.get().token.hex
        for state in (State.PUBLISHED, State.PUBLISHED, State.DRAFT)
    )
    assert "1 liked" in staff.get("/", {"image": query, "like": f"{shown}.{hidden}"}).text
    assert " liked" not in staff.get("/", {"image": query, "like": hidden}).text


def test_the_banner_follows_an_import_from_before_its_first_case_to_its_end(staff):
    def banner():
        return staff.get(reverse("search:progress")).text

    make_case(state=State.DRAFT)
    assert "hx-get" in banner() and "notice" not in banner()
    make_case()
    assert "0 of 1 images" in banner()
    index_all()
    assert "hx-get" in banner() and "Cases are arriving" in banner()
    Case.objects.update(updated_at=timezone.now() - timedelta(minutes=1))
    assert "hx-get" not in banner() and "is indexed" in banner()
