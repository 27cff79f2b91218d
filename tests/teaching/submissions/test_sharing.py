import pytest
from django.urls import reverse

from cbir_site.models import Role
from retrieval.archive import images
from retrieval.models import Case, Diagnosis
from teaching.models.classes import Classroom
from teaching.models.submissions import Message, Submission
from teaching.submissions.urls import urlpatterns
from tests.support.archive import make_user
from tests.support.study import address, count_queries, submit

QUEUE = reverse("submissions:queue")
SCRIPT = "<script>alert(1)</script>"
TRUTH = {"type": "cerebral", "tumour": "yes", "pathology": "benign", "diagnosis": "meningioma"}


@pytest.fixture
def image(client, archive, student, teacher):
    Classroom.objects.create(name="Year 3", teacher=teacher).students.add(student)
    return submit(client, student)


def share(client, image, to="to-teacher", text="Is it dural?"):
    client.force_login(image.owner)
    return client.post(address("share", image), {"to": to, "text": text, "checked": "on"})


def set_truth(client, teacher, image, **changes):
    client.force_login(teacher)
    data = {f"truth-{name}": value for name, value in (TRUTH | changes).items()}
    return client.post(address("truth", image), data)


def reachable(client, user, image):
    """Return the names of the image's addresses that answer the user at all."""
    client.force_login(user)
    paths = {url.name: address(url.name, image) for url in urlpatterns if url.pattern.converters}
    paths |= {
        name: reverse(f"viewing:{name}", args=[image.token]) for name in ("thumbnail", "display")
    }
    return {
        name
        for name, path in paths.items()
        if {client.get(path).status_code, client.post(path).status_code} - {403, 404, 405}
    }


def test_a_submission_is_private_until_shared_and_then_only_with_that_teacher(
    client, image, teacher, curator
):
    strangers = [make_user("peer"), make_user("colleague", Role.STAFF), curator]
    assert not any(reachable(client, user, image) for user in [*strangers, teacher])

    share(client, image)
    assert not any(reachable(client, user, image) for user in strangers)
    assert not client.get(QUEUE).context["page"]
    allowed = {"detail", "compare", "write", "delete_message", "truth", "overrule", "draft"}
    allowed |= {"thumbnail", "display"}
    assert reachable(client, teacher, image) == allowed
    assert "Is it dural?" in client.get(QUEUE).text

    client.force_login(image.owner)
    client.post(address("unshare", image))
    assert not reachable(client, teacher, image)


def test_any_member_of_staff_can_be_asked_but_not_another_class_s_teacher(client, image, curator):
    assert "to" in share(client, image, to="to-curator").context["forms"]["share"].errors
    share(client, image, to="staff")
    assert "detail" in reachable(client, curator, image)
    assert not reachable(client, make_user("peer"), image)


def test_sharing_needs_the_check_for_identity(client, image):
    page = client.post(address("share", image), {"to": "staff"})
    assert list(page.context["forms"]["share"].errors) == ["checked"]
    assert Submission.objects.get().shared_at is None


def test_a_student_cannot_mark_their_own_answer(client, image, student):
    share(client, image)
    assert set_truth(client, student, image).status_code == 403
    assert client.post(address("draft", image)).status_code == client.get(QUEUE).status_code == 403


def test_a_reply_leaves_the_queue_and_is_new_until_read(client, image, student, teacher):
    share(client, image)
    share(client, image)
    client.force_login(teacher)
    for _ in range(2):
        client.post(address("write", image), {"text": "Yes."})
    assert [str(message) for message in Message.objects.all()] == ["Is it dural?", "Yes."]
    assert client.get(QUEUE).context["counts"] == {"open": 0, "done": 1}

    client.force_login(student)
    assert "New reply" in client.get(reverse("submissions:home")).text
    assert "Yes." in client.get(address("detail", image)).text
    assert "New reply" not in client.get(reverse("submissions:home")).text


@pytest.mark.parametrize(
    ("truth", "outcome", "score"),
    [
        ({}, "right", 1),
        ({"diagnosis": "schwannoma"}, "wrong", 1 / 3),
        ({"diagnosis": "glioblastoma", "pathology": "malignant"}, "dangerous", 0),
        ({"diagnosis": "", "tumour": "no"}, "wrong", 0),
    ],
)
def test_the_true_diagnosis_scores_the_commitment(client, image, teacher, truth, outcome, score):
    share(client, image)
    set_truth(client, teacher, image, **truth)
    submission = Submission.objects.get()
    assert (submission.outcome, submission.score) == (outcome, pytest.approx(score))
    client.force_login(image.owner)
    assert f"{3 * score:g} of " in client.get(address("detail", image)).text


@pytest.mark.parametrize(
    ("said", "truth", "marks"),
    [
        ("cerebral infarction", "ischaemic stroke", {"Diagnosis": "right"}),
        ("cerebral atrophy", "ischaemic stroke", {"Diagnosis": "further"}),
        ("normal", "ischaemic stroke", {"Diagnosis": "critical"}),
        ("DCIS", "Ductal carcinoma in situ (DCIS)", {"Nature": "right", "Diagnosis": "right"}),
        ("lymphoma", "glioblastoma", {"Nature": "right", "Diagnosis": "wrong"}),
        ("cerebral atrophy", "glioblastoma", {"Nature": "further", "Diagnosis": "further"}),
        ("meningioma", "glioblastoma", {"Nature": "dangerous", "Diagnosis": "dangerous"}),
    ],
)
def test_nature_follows_from_the_diagnosis(client, student, teacher, said, truth, marks):
    image = submit(client, student, diagnosis=said, tumour="", pathology="")
    share(client, image, to="staff")
    given = {"diagnosis": truth, "further_diagnoses": "cerebral atrophy"}
    set_truth(client, teacher, image, tumour="", pathology="", **given)
    assert {line["title"]: line["outcome"] for line in Submission.objects.get().marks} == marks


def test_an_overruled_mark_outlasts_a_new_truth_and_can_be_withdrawn(client, image, teacher):
    share(client, image)
    set_truth(client, teacher, image, diagnosis="schwannoma")
    given = {"overrule-marks": "2.5", "overrule-reason": "A fair differential."}
    client.post(address("overrule", image), given)
    set_truth(client, teacher, image, diagnosis="glioblastoma", pathology="malignant")
    client.force_login(image.owner)
    page = client.get(address("detail", image)).text
    for words in ("Partly right: 2.5 of 3 marks", "The rule gives 0 of 3", "A fair differential."):
        assert words in page

    client.force_login(teacher)
    client.post(address("overrule", image), {"overrule-marks": ""})
    submission = Submission.objects.get()
    assert (submission.outcome, submission.score, submission.is_overruled) == (
        "dangerous",
        0,
        False,
    )


@pytest.mark.parametrize("button", ["truth", "write", "draft", "delete_message"])
def test_any_of_a_teachers_buttons_saves_the_reply_and_the_truth(client, image, teacher, button):
    share(client, image, text="")
    client.force_login(teacher)
    client.post(address(button, image), {"text": "See the tail.", "truth-diagnosis": "meningioma"})
    assert (Message.objects.get().text, Submission.objects.get().score) == ("See the tail.", 1)


@pytest.mark.parametrize("button", ["second_opinion", "write", "unshare"])
def test_any_of_a_students_buttons_saves_all_that_they_typed(client, image, button):
    share(client, image, text="")
    typed = {"text": "Or this?", "second-diagnosis": "glioma", "second-confidence": "50"}
    client.post(address(button, image), typed)
    assert Message.objects.get().text == "Or this?"
    assert str(Submission.objects.get().second_opinion) == "glioma"


def test_a_fault_in_one_form_keeps_the_text_of_another(client, image, teacher):
    share(client, image, text="")
    client.force_login(teacher)
    page = client.post(address("truth", image), {"text": "See the tail."}).text
    assert "Give a diagnosis" in page and "See the tail.</textarea>" in page


def test_a_reply_from_an_old_page_does_not_restore_its_truth(client, image, teacher):
    share(client, image)
    set_truth(client, teacher, image, diagnosis="schwannoma")
    old_page = dict.fromkeys(["truth-diagnosis", "initial-truth-diagnosis"], "glioma")
    client.post(address("write", image), old_page | {"text": "Yes."})
    assert str(Submission.objects.get().truth) == "schwannoma"


def test_only_its_author_deletes_a_message(client, image, student, teacher):
    share(client, image)
    chosen = {"message": Message.objects.get().pk}
    for user, left in [(teacher, 1), (student, 0), (student, 0)]:
        client.force_login(user)
        assert client.post(address("delete_message", image), chosen).status_code == 302
        assert Message.objects.count() == left


def test_a_truth_that_says_nothing_is_refused(client, image, teacher):
    share(client, image)
    page = set_truth(client, teacher, image, tumour="don't know", pathology="", diagnosis="")
    assert "Give a diagnosis" in page.text and Submission.objects.get().score is None


def test_one_draft_is_made_and_outlives_the_submission(client, image, student, teacher):
    share(client, image)
    set_truth(client, teacher, image, diagnosis="rarity", further_diagnoses="hydrocephalus")
    assert not Diagnosis.objects.named("rarity")
    targets = {client.post(address("draft", image)).url for _ in range(2)}
    draft = Case.objects.get(state="draft")
    assert targets == {reverse("curation:edit", args=[draft.token])}
    assert (draft.author, draft.title, draft.type.name) == (teacher, "rarity", "cerebral")
    assert list(map(str, draft.further_diagnoses)) == ["hydrocephalus"]

    pixels = images.picture_of(image)
    client.force_login(student)
    client.post(address("delete", image))
    assert (images.picture_of(draft.images.get()) == pixels).all()
    assert client.get(draft.get_absolute_url()).status_code == 404


def test_names_and_free_text_stay_text(client, archive, teacher):
    student = make_user("mallory", first_name=SCRIPT)
    image = submit(client, student, diagnosis=SCRIPT, queried=SCRIPT, reasoning=SCRIPT)
    share(client, image, to="staff", text=SCRIPT)
    set_truth(client, teacher, image, diagnosis=f"x{SCRIPT}")
    both = [address("detail", image), address("compare", image)]
    for user, own in [(teacher, f"{QUEUE}?answered=1"), (student, reverse("submissions:home"))]:
        client.force_login(user)
        for path in [own, *both]:
            page = client.get(path).text
            assert SCRIPT not in page and "&lt;script&gt;" in page


def test_queries_do_not_grow_with_submissions_or_messages(client, image, student, teacher):
    def counts():
        found = []
        for user, own in [(teacher, QUEUE), (student, reverse("submissions:home"))]:
            client.force_login(user)
            for path in [own, address("detail", image), address("compare", image)]:
                client.get(path)
                found.append(count_queries(client, path))
        return found

    share(client, image)
    few = counts()
    for number in range(5):
        share(client, submit(client, student))
        share(client, image, text=f"And {number}?")
    assert counts() == few
