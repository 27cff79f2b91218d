"""Fills a site. Release 0.1.0 runs this, so every name in it is one of that release's."""

import json
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from cbir_site.models import Role, User
from retrieval.archive import cases, erasure
from retrieval.curation import descriptions, second_look, terms, workflow
from retrieval.engine.learning import finder
from retrieval.lab import runs
from retrieval.models import Case, Diagnosis, ImageType
from retrieval.tokens.service import issue
from retrieval.upload import redaction
from teaching.assignments import setting
from teaching.playlists import editing
from teaching.submissions import services
from tests.support import dicom, study, uploading
from tests.support.archive import index_all, make_case, make_user
from tests.support.classes import make_assignment, make_class, sit

settings.ALLOWED_HOSTS.append("testserver")
finder._LEAST_STEPS = 20
client = Client()
student, staff, curator = (make_user(role.name.lower(), role) for role in Role)

# Cases: imported, uploaded as a stack, edited, redacted, withdrawn and erased.
call_command("import_cases", "cases", "--publish")
client.force_login(staff)
uploading.upload(client, *dicom.series(5, PatientName="TESTER^JO", PatientID="T-10001"))
stack = Case.objects.get(author=staff)
tokens = [str(image.token) for image in stack.images.all()]
written = {
    "type": "cerebral",
    "diagnosis": "Stroke | old",
    "history": "Sudden weakness.\nT2* <5 mm.",
    "keys": tokens[1:3],
    "outlines": {tokens[1]: study.SQUARE},
    "captions": {tokens[2]: "=Dense artery"},
}
descriptions.save(stack, written, by=staff, version=stack.version)
workflow.comment(stack, "Ready?", by=staff)
workflow.make(workflow.MOVES["publish"], stack, by=curator, version=stack.version, checked=True)
descriptions.save(stack, {"findings": "Dense artery."}, by=curator, version=stack.version)
for redacted in (stack, Case.objects.get(reference="case-11")):
    redaction.redact({redacted.images.first(): study.SQUARE}, by=curator)
make_case(diagnosis="Ductal carcinoma in situ (DCIS)", pathology="", tumour=None)
make_case(diagnosis="GBM", state="draft", author=staff)
withdrawn = make_case(diagnosis="menigioma")
with cases.editing(withdrawn, by=curator, action="withdrawn"):
    withdrawn.state = "withdrawn"
erasure.erase([make_case()], by=curator)
uploading.send(client, "00000000-0000-4000-8000-000000000001", dicom.series(1, first=9)[0])

# The vocabulary, with a merge that can still be undone.
cerebral = ImageType.objects.named("cerebral")
cerebral.name = "neuro"
terms.save(cerebral, by=curator)
terms.merge(*map(Diagnosis.objects.named, ["menigioma", "meningioma"]), by=curator)
second_look.confirm(stack, field="diagnosis", label=stack.diagnosis_id, by=curator)
index_all()

# Teaching: practice, a scored submission, a marked assignment and an open one.
classroom = make_class(staff, student)
first, second, third = Case.objects.published().filter(tumour=True).order_by("pk")[:3]
client.force_login(student)
asked = client.get(reverse("practice:next"), follow=True).request["PATH_INFO"]
client.post(asked, study.answer_data(None))
study.answer(study.question_for(stack), student, diagnosis="Stroke | old", at=(0.5, 0.5))
submitted = study.submit(client, student, type="neuro")
services.share(submitted.submission, teacher=staff, text="Is it one?")
truth = {"tumour": True, "pathology": "malignant", "diagnosis": "glioblastoma"}
services.set_truth(submitted.submission, teacher=staff, answer=truth)
marked = make_assignment(classroom, [first, second])
sit(client, student, marked, 1, diagnosis=first.diagnosis.name)
sit(client, student, marked, 2, at=(0.1, 0.1))
setting.close(marked)
still_open = make_assignment(classroom, [third], closes=24, title="Week 2")
playlist = editing.create("Tour", owner=staff, cases=[first, stack])
experiment = runs.Experiment(methods=["C1"])
run = runs.keep(experiment, runs.measure(experiment, lambda doing, share: None))

client.force_login(curator)
client.post(
    reverse("admin:cbir_site_user_change", args=[student.pk]),
    {
        "username": "student",
        "groups": [student.groups.get().pk],
        "is_active": "on",
        "email": "s@example.org",
    },
)
assert User.objects.get(username="student").email
assert student.attempts.answered().count() == 4


def of(name, *arguments):
    return reverse(name, args=arguments)


pages = {
    "student": [
        *map(of, ["practice:home", "practice:next", "progress:home", "submissions:home"]),
        asked,
        of("submissions:detail", submitted.token),
        of("assignments:results", marked.token),
        of("assignments:review", marked.token, 2),
        of("assignments:question", still_open.token, 1),
    ],
    "staff": [
        *map(of, ["upload:home", "submissions:queue"]),
        *(each.get_absolute_url() for each in (classroom, playlist, run)),
        of("progress:class", classroom.token),
        of("assignments:manage", marked.token),
        of("assignments:item", marked.token, 1),
    ],
    "curator": [
        *map(of, ["curation:home", "curation:second_look", "operations:home", "operations:audit"]),
        *(of("curation:edit", case.token) for case in Case.objects.all()),
        *(case.get_absolute_url() for case in Case.objects.all()),
    ],
}
bookmarks = {
    "pages": pages,
    "gradebook": of("assignments:gradebook", classroom.token),
    "token": issue(curator, "scripts"),
}
Path("bookmarks.json").write_text(json.dumps(bookmarks))
