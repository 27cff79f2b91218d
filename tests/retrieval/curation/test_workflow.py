import pytest
from django.urls import reverse

from retrieval.archive import cases
from retrieval.curation import gaps, workflow
from retrieval.models import Case, Finding, State
from retrieval.search import service
from tests.support.archive import make_case
from tests.support.curation import send

HOME = reverse("curation:home")


def found_by(user):
    return [hit.case for hit in service.browse(user=user).hits]


def test_staff_submit_and_curators_publish_and_withdraw(client, teacher, curator, student):
    case = make_case(state=State.DRAFT, author=teacher)
    client.force_login(teacher)
    send(client, case, move="submit")

    client.force_login(curator)
    assert client.get(HOME).context["cases"] == [case]
    assert "confirm that nothing identifies" in send(client, case, move="publish").text
    assert found_by(student) == []
    send(client, case, move="publish", checked="on")
    assert found_by(student) == [case]
    send(client, case, move="withdraw", comment="Not proven")
    assert found_by(student) == []
    assert [(one.action, one.author) for one in case.revisions.all()[:3]] == [
        ("withdrawn", curator), ("published", curator), ("submitted for review", teacher),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("state", "of_staff", "of_curators"),
    [
        (State.DRAFT, ["submit"], ["publish", "submit"]),
        (State.IN_REVIEW, ["return"], ["publish", "return"]),
        (State.PUBLISHED, [], ["withdraw"]),
        (State.WITHDRAWN, [], ["publish", "return"]),
    ],
)
def test_who_may_move_what(teacher, curator, state, of_staff, of_curators):
    case = Case(state=state, author=teacher)
    assert [move.name for move in workflow.moves_for(case, teacher)] == of_staff
    assert [move.name for move in workflow.moves_for(case, curator)] == of_curators


def test_erasure_needs_a_confirmation(
    client, teacher, own_files, django_capture_on_commit_callbacks
):
    case = make_case(state=State.DRAFT, author=teacher)
    url = reverse("curation:erase", args=[case.token])
    client.force_login(teacher)
    client.post(url, {})
    assert Case.objects.exists()
    with django_capture_on_commit_callbacks(execute=True):
        client.post(url, {"understood": "on"})
    assert not Case.objects.exists()
    assert not list(own_files.rglob("*.*"))


def test_staff_cannot_erase_what_students_have_seen(teacher, curator):
    case = make_case(author=teacher)
    with cases.editing(case, by=curator):
        case.state = State.DRAFT
    assert not workflow.erasable_by(teacher).exists()
    assert workflow.erasable_by(curator).exists()


def test_the_list_filters_and_costs_a_fixed_number_of_queries(
    client, archive, curator, django_assert_max_num_queries
):
    client.force_login(curator)
    with django_assert_max_num_queries(16):
        assert len(client.get(HOME).context["cases"]) == 12
    assert len(client.get(HOME, {"q": "MENINGIOMA"}).context["cases"]) == 2
    assert client.get(HOME, {"type": "nonsense", "state": "x"}).context["cases"] == []


def test_gaps_are_counted_and_listed(client, curator):
    make_case()
    make_case("head", "normal")
    bare = make_case(outlines=[], pathology="", type=None)
    assert {name for name, count in gaps.counts().items() if count} == {
        "type",
        "pathology",
        "outline",
    }
    client.force_login(curator)
    assert client.get(HOME, {"gap": "outline"}).context["cases"] == [bare]


def test_a_stroke_has_no_tumour_gap_and_listed_findings_fill_theirs(db):
    listed = [Finding(text="Dense artery")]
    blank = {"tumour": None, "pathology": "", "findings": ""}
    make_case(diagnosis="ischaemic stroke", listed_findings=listed, **blank)
    assert not any(gaps.counts().values())
    make_case(diagnosis=None, **blank)
    assert gaps.counts()["tumour"] == gaps.counts()["findings"] == 1


def test_the_list_finds_a_case_by_any_of_its_parts(client, curator):
    make_case(tags=["exam board"], difficulty="easy")
    wanted = make_case(
        reference="ÖDEM-1",
        tags=["on call", "Übung", "exam"],
        difficulty="hard",
        further=["cerebral atrophy"],
        listed_findings=[Finding(text="Dense artery")],
    )
    client.force_login(curator)
    for asked in [
        {"tag": "übung"}, {"tag": "Exam"}, {"difficulty": "hard"}, {"q": "ödem"},
        {"q": "atrophy artery"}, {"diagnosis": wanted.further_diagnoses[0].pk},
    ]:  # fmt: skip
        assert client.get(HOME, asked).context["cases"] == [wanted], asked
