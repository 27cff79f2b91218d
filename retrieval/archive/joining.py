"""Making one case of two drafts."""

from django.db import transaction

from cbir_site.models import User
from retrieval.archive import cases, erasure, patients, series
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Finding, State
from retrieval.models.cases import new_finding_key

ACTION = "joined with another draft"
_PROSE = ["history", "findings", "discussion", "credit"]
_SINGLE = ["type", "diagnosis", "modality", "age", "sex", "difficulty"]


class OtherPatient(Refusal):
    """The drafts are not known to be of one patient."""


def join(case: Case, other: Case, *, by: User, study: str = "", same_patient: bool = False) -> None:
    """Move all of `other` into `case`, and delete it. `study` labels its series as a follow-up.

    Texts are put one after the other. Where there is room for one value, that of `case` stands.
    """
    with transaction.atomic():
        with cases.editing(case, by=by, action=ACTION):
            fresh = Case.objects.filter(pk=other.pk, state=State.DRAFT).exclude(pk=case.pk).first()
            if fresh is None or case.state != State.DRAFT:
                raise Refusal("Only two drafts can be joined.")
            if fresh.synthetic != case.synthetic:
                raise Refusal("A demo case cannot be joined with a real one.")
            if not same_patient:
                _check_patients(case, fresh)
            _combine(case, fresh)
            series.take_over(case, fresh, study)
            fresh.origins.update(case=case)
            fresh.comments.update(case=case, stands=False)
        erasure.erase([fresh], by=by, action="joined to another draft")


def _has_patient(case: Case) -> bool:
    """A case whose files name nobody stands for a patient of its own."""
    first = case.revisions.values_list("snapshot", flat=True).last() or {}
    return case.patient != patients.pseudonym(first.get("reference", case.reference))


def _check_patients(case: Case, other: Case) -> None:
    if case.patient == other.patient:
        return
    if _has_patient(case) and _has_patient(other):
        raise OtherPatient("The files of these two drafts name different patients.")
    raise OtherPatient("Nothing in their files shows that these two drafts are of one patient.")


def _combine(case: Case, other: Case) -> None:
    findings = _findings_of_both(case, other)
    for field in _PROSE:
        texts = dict.fromkeys(getattr(each, field).strip() for each in (case, other))
        setattr(case, field, "\n\n".join(filter(None, texts)))
    for field in _SINGLE:
        if getattr(case, field) in (None, ""):
            setattr(case, field, getattr(other, field))
    if other.diagnosis in (None, case.diagnosis):  # else these are about another disease
        case.certainty = case.certainty or other.certainty
        case.tumour = other.tumour if case.tumour is None else case.tumour
        case.pathology = case.pathology or (other.pathology if case.tumour else "")
    if _has_patient(other) and not _has_patient(case):
        case.patient = other.patient
    case.tags = list(dict.fromkeys([*case.tags, *other.tags]))
    further = [*case.further_diagnoses, other.diagnosis, *other.further_diagnoses]
    differential = [*case.differential, *other.differential]
    cases.set_lists(case, cases.Lists(list(filter(None, further)), differential, findings))


def _findings_of_both(case: Case, other: Case) -> list[Finding]:
    """Imported cases may use the same keys for different findings."""
    own, added = list(case.listed_findings.all()), list(other.listed_findings.all())
    for finding in added:
        if any(finding.key == each.key for each in own):
            _change_key(other, finding)
    return own + added


def _change_key(case: Case, finding: Finding) -> None:
    old, finding.key = finding.key, new_finding_key()
    for field in _PROSE:
        text = getattr(case, field).replace(f"(#finding-{old})", f"(#finding-{finding.key})")
        setattr(case, field, text)
    for image in case.images.exclude(annotations=[]):
        for mark in image.annotations:
            if mark.get("finding") == old:
                mark["finding"] = finding.key
        image.save(update_fields=["annotations"])
