from importlib import import_module

from django.apps import apps

from retrieval.archive import cases
from retrieval.models import Finding
from retrieval.models.curation import TermChange
from tests.support.archive import make_case

complete = import_module("retrieval.migrations.0007_complete_snapshots").complete
ADDED = {
    "further_ids", "differential_ids", "type_names", "diagnosis_names", "listed_findings", "series",
}  # fmt: skip


def test_an_old_snapshot_is_completed_to_what_would_be_taken_now(db):
    lists = {"further": ["glioma"], "differential": ["lipoma"]}
    case = make_case(listed_findings=[Finding(text="Oedema")], **lists)
    taken = case.revisions.get().snapshot
    assert taken == cases.snapshot(case, case.images.all())
    old = {name: value for name, value in taken.items() if name not in ADDED}
    case.revisions.update(snapshot=old)
    case.revisions.create(number=0, snapshot=old | {"diagnosis_id": 10**6})
    TermChange.objects.create(vocabulary="Diagnosis", terms=[{"id": 10**6, "name": "merged away"}])

    complete(apps, None)
    assert case.revisions.get(number=1).snapshot == taken
    assert case.revisions.get(number=0).snapshot["diagnosis_names"]["1000000"] == "merged away"
