"""A small school with one of everything that an address can name, and private text in each."""

from django.test import Client

from cbir_site.models import Role
from retrieval.demo.phantoms import draw
from retrieval.lab import runs
from retrieval.models import State
from retrieval.models.uploads import Origin
from retrieval.tokens.service import issue
from teaching.classes.recovery import ResetTokens
from teaching.playlists import editing
from teaching.submissions import services as submissions
from tests.support import study
from tests.support.archive import index_all, make_case, make_user
from tests.support.classes import make_assignment, make_class, sit
from tests.support.uploading import upload

ROLES = {
    "student": Role.STUDENT,
    "classmate": Role.STUDENT,
    "teacher": Role.STAFF,
    "colleague": Role.STAFF,
    "curator": Role.CURATOR,
}


def make_people():
    return {name: make_user(name, role) for name, role in ROLES.items()}


def furnish(people):
    """Return, by name, the ids of things that all belong to the student or to the teacher."""
    student, teacher, client = people["student"], people["teacher"], Client()
    case = make_case(reference="planted-reference")
    for lesion in ("normal", "smooth", "spiculated"):
        make_case("head", lesion)
    set_case = make_case(findings="planted-answer")
    draft = make_case(state=State.DRAFT, author=teacher, findings="planted-draft")
    client.force_login(teacher)
    batch = upload(client, draw("breast", size=96).png(), keep_text="on")
    index_all()

    classroom = make_class(teacher, student, people["classmate"], name="planted-class")
    assignment = make_assignment(classroom, [set_case], title="planted-assignment")
    sit(client, student, assignment, 1)
    attempt = study.answer(study.question_for(case), student)
    private = study.submit(client, student, reasoning="planted-private-reasoning")
    shared = study.upload(student, seed=501)
    study.submit(client, student, shared, reasoning="planted-shared-reasoning")
    submissions.share(shared.submission, teacher=teacher)
    submissions.write(shared.submission, author=student, text="planted-question")
    issue(student, "planted-token-name")

    experiment = runs.Experiment(methods=["C1"])
    finished = runs.keep(experiment, runs.measure(experiment, lambda doing, share: None))
    run = runs.start(experiment, by=teacher)
    # A link shows its class to whoever holds it, so this class is no secret.
    open_class = make_class(people["colleague"], forgetful := make_user("forgetful"))
    return {
        "case": case.token,
        "image": case.images.get().token,
        "set_case": set_case.token,
        "set_image": set_case.images.get().token,
        "draft": draft.token,
        "draft_image": draft.images.get().token,
        "term": case.diagnosis_id,
        "batch": batch,
        "uploaded": Origin.objects.get(batch=batch).case.token,
        "private": private.token,
        "shared": shared.token,
        "sealed": study.upload(student, seed=502).token,
        "attempt": attempt.question.token,
        "class": classroom.token,
        "member": classroom.memberships.get(student=student).token,
        "assignment": assignment.token,
        "playlist": editing.create("planted-playlist", owner=teacher, cases=[case]).token,
        "join_code": open_class.join_code,
        "forgetful": open_class.memberships.get().token,
        "reset_code": ResetTokens().make_token(forgetful),
        "api_token": student.api_tokens.get().pk,
        "finished_run": finished.token,
        "run": run.token,
        "job": run.job.token,
        "account": student.pk,
    }
