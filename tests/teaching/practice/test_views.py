import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from retrieval.archive import erasure
from retrieval.models import Finding
from teaching.models.attempts import Question
from teaching.questions import reveal
from tests.support.archive import index_all, make_case, make_user
from tests.support.study import STROKE, answer, answer_data, correct, count_queries, question_for

HOME, NEXT = reverse("practice:home"), reverse("practice:next")


@pytest.fixture
def client(client, student):
    client.force_login(student)
    return client


def start(client, **choice):
    page = client.post(reverse("practice:start"), choice, follow=True)
    return Question.objects.last(), page.request["PATH_INFO"], page


def test_the_page_is_the_same_whatever_the_answer(client):
    def anonymous_page(diagnosis):
        case = make_case(
            lesion="normal" if diagnosis == "normal brain" else "smooth",
            diagnosis=diagnosis,
            history="Headache.",
            findings=f"marker {diagnosis}",
            discussion=diagnosis,
            credit=diagnosis,
            tags=[diagnosis],
            listed_findings=[Finding(text=diagnosis)],
        )
        arrow = {"kind": "arrow", "points": [[0, 0], [1, 1]], "text": diagnosis}
        case.images.update(caption=diagnosis, annotations=[*case.images.get().annotations, arrow])
        case.series.update(name=diagnosis, study=diagnosis)
        question, _, page = start(client, topic=f'"marker {diagnosis}"')
        assert question.case == case
        assert str(case.token) not in page.text and case.reference not in page.text
        return re.sub(r"[0-9a-f-]{36}|\b[0-9a-f]{8}\b|[\w-]{20,}", "random", page.text)

    for lesion in ("normal", "smooth", "spiculated"):
        make_case("head", lesion)
    make_case(diagnosis="brain abscess", tumour=False, pathology="")
    pages = {anonymous_page(name) for name in ("meningioma", "glioblastoma", "normal brain")}
    assert len(pages) == 1
    assert "Headache." in pages.pop()


def test_a_reload_keeps_the_question_and_a_double_click_records_one_answer(
    client, archive, student
):
    question, path, _ = start(client)
    assert client.get(NEXT).url == path
    assert client.get(path + "mimics/").status_code == 404

    client.post(path, answer_data(question, diagnosis=question.diagnosis))
    card = student.reviews.get().card
    page = client.post(path, answer_data(question), follow=True)

    assert student.attempts.get().outcome == "right"
    assert student.reviews.get().card == card
    assert question.case.findings in page.text and "Mimics" in page.text
    assert client.get(path + "mimics/").status_code == 200
    assert client.get(NEXT).url != path


def test_an_incomplete_answer_is_kept_and_reveals_nothing(client, archive, student):
    question, path, _ = start(client)
    page = client.post(path, answer_data(question, confidence="", diagnosis=question.options[1]))
    assert "Choose one." in page.text and question.case.findings not in page.text
    assert page.context["form"]["diagnosis"].value() == question.options[1]
    assert not student.attempts.answered().exists()


def test_a_stroke_is_answered_in_the_students_own_words(client, student):
    make_case(**STROKE, history="Known [ischemic strokes](https://example.org/infarct), *AF*.")
    question, path, page = start(client)
    for secret in ("alignant", "umour", "example.org", "ischemic"):
        assert secret not in page.text.split("<main")[1]
    assert "Known […], <em>AF</em>." in page.text

    typed = answer_data(question, typed="ishaemic strok")
    page = client.post(path, typed)
    assert not student.attempts.answered().exists()
    assert "is not a diagnosis that Lookalike knows" in page.text
    assert 'value="ischaemic stroke"' in str(page.context["form"]["meant"])

    typed |= {"queried": "ishaemic strok", "meant": "ischaemic stroke"}
    assert "Right: 2 of 2 marks" in client.post(path, typed, follow=True).text


def test_words_that_are_kept_are_marked_and_words_that_are_changed_are_queried_again(client):
    make_case(**STROKE)
    question, path, _ = start(client)
    changed = answer_data(question, typed="brain bruise", queried="wet brain", meant="stroke")
    assert "“brain bruise” is not" in client.post(path, changed).text
    kept = changed | {"queried": "brain bruise", "meant": ""}
    page = client.post(path, kept, follow=True).text
    assert "Wrong: 0 of 2 marks" in page and "you said brain bruise" in page
    assert "You said brain bruise" in client.get(HOME).text


def test_skipping_gives_another_case(client, archive):
    question, _, _ = start(client)
    client.post(reverse("practice:skip"))
    assert Question.objects.last().case != question.case


def test_nobody_else_reaches_an_attempt(client, archive, curator):
    question, path, _ = start(client)
    client.post(path, answer_data(question))
    for other in (make_user("other"), curator):
        client.force_login(other)
        assert {client.get(path + end).status_code for end in ("", "mimics/")} == {404}


@pytest.mark.parametrize("change", ["correct", "withdraw", "erase"])
def test_a_change_to_the_case_breaks_no_page_and_no_mark(client, archive, student, change):
    done, done_path, _ = start(client, topic="meningioma")
    client.post(done_path, answer_data(done, diagnosis="meningioma"))
    waiting, waiting_path, _ = start(client, topic="meningioma")
    for case in (done.case, waiting.case):
        if change == "erase":
            erasure.erase([case], by=None)
        else:
            correct(
                case, **{"diagnosis": "cyst"} if change == "correct" else {"state": "withdrawn"}
            )

    page = client.get(done_path).text
    assert "Partly right: 2 of 3 marks" in page and "Meningioma" in page
    assert ("has been corrected" if change == "correct" else "not available now") in page
    assert client.post(waiting_path, answer_data(waiting)).url == NEXT
    assert student.attempts.answered().count() == 1
    assert client.get(HOME).status_code == 200


def test_withheld_cases_are_not_asked_shown_or_offered_as_mimics(client, archive, withheld):
    past, past_path, _ = start(client, topic="meningioma")
    client.post(past_path, answer_data(past))
    mimics = client.get(past_path).context["reveal"].mimics
    withheld += [image.case_id for image in mimics]
    assert mimics and client.get(past_path).context["reveal"].mimics == []

    withheld[:] = [case.pk for case in archive if case != archive[4]]
    assert client.get(past_path).url == HOME
    assert client.get(HOME).context["recent"] == []
    question, _, _ = start(client)
    assert (question.case, question.mimics) == (archive[4], [])


@pytest.mark.parametrize("choice", [{"topic": "unicorn"}, {"topic": "(("}, {"type": "toe"}])
def test_a_choice_that_leaves_nothing_is_explained(client, archive, choice):
    _, path, page = start(client, **choice)
    assert path == HOME and len(page.context["messages"]) == 1


def test_an_empty_archive_says_so(client):
    assert "nothing to practise on" in client.get(HOME).text


def test_queries_do_not_grow_with_answers_or_cases(client, archive, student):
    def counts():
        student.reviews.all().delete()
        client.post(reverse("practice:start"), {"topic": "meningioma"})
        asking = count_queries(client, NEXT)
        question = Question.objects.last()
        path = reverse("practice:attempt", args=[question.token])
        shown = count_queries(client, path)
        client.post(path, answer_data(question))
        return asking, shown, count_queries(client, path), count_queries(client, HOME)

    counts()
    few = counts()
    for case in [*archive, *(make_case() for _ in range(5))] * 2:
        answer(question_for(case), student)
    index_all()
    counts()
    assert counts() == few


def test_the_reveal_looks_cases_up_and_lists_no_archive(client, archive, student):
    question = question_for(archive[2])
    answer(question, student)
    with CaptureQueriesContext(connection) as queries:
        assert reveal.of(question, None, user=student).mimics
    assert not any('"case_id" IN (SELECT' in query["sql"] for query in queries)
