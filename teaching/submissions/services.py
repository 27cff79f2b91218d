"""Everything that changes a submission."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from cbir_site.models import User
from retrieval.archive import cases, changes, identity, images, removals, vocabulary
from retrieval.archive.snapshots import Lists
from retrieval.engine.errors import Refusal
from retrieval.engine.types import Outlines
from retrieval.models import Case, Diagnosis, Image, ImageType
from teaching.models.submissions import Message, Reading, Submission
from teaching.questions import marking
from teaching.submissions import scoring

_MARKS = ["marks", "outcome", "score", "score_by_rule", "overrule_reason"]


def commit(
    image: Image, *, student: User, answer: dict[str, Any], mark: Outlines, no_lesion: bool
) -> Submission:
    """Record the student's answer, then unseal and keep their image. The first answer stands."""
    with transaction.atomic():
        own = Image.objects.owned_by(student).filter(pk=image.pk)
        if not own.update(sealed=False, expires_at=None):
            raise Refusal("This image has expired. Upload it again.")
        submission, is_new = Submission.objects.get_or_create(
            image=image, defaults={"student": student, "mark": mark, "no_lesion": no_lesion}
        )
        if is_new:
            submission.readings.create(kind=Reading.Kind.COMMITMENT, author=student, **answer)
    return submission


def give_second_opinion(submission: Submission, answer: dict[str, Any]) -> None:
    if submission.truth:
        raise Refusal("Your teacher has given the diagnosis, so it is too late for an opinion.")
    _set_reading(submission, Reading.Kind.SECOND_OPINION, submission.student, answer)


def share(submission: Submission, *, teacher: User | None) -> None:
    """Open a submission to one teacher or, given none, to all the staff."""
    to_all = teacher is None
    _update(
        submission, shared_at=timezone.now(), teacher=teacher, to_all_staff=to_all, waiting=True
    )


def unshare(submission: Submission) -> None:
    _update(submission, shared_at=None, teacher=None, to_all_staff=False, waiting=False)


def write(submission: Submission, *, author: User, text: str) -> None:
    from_student = author.pk == submission.student_id
    with transaction.atomic():
        # The update comes first because it locks the row, which makes a double click wait.
        _update(submission, waiting=from_student, unread=not from_student)
        latest = Message.objects.filter(submission=submission).last()
        if not latest or (latest.author_id, latest.text) != (author.pk, text):
            Message.objects.create(submission=submission, author=author, text=text)


def mark_read(submission: Submission) -> None:
    if submission.unread:
        _update(submission, unread=False)


@transaction.atomic
def set_truth(submission: Submission, *, teacher: User, answer: dict[str, Any]) -> None:
    """Record the true diagnosis, and score the commitment against it."""
    _lock_marks(submission)
    truth = _set_reading(submission, Reading.Kind.TRUTH, teacher, answer)
    submission.marks = [asdict(line) for line in scoring.lines(submission.commitment, truth)]
    marking.settle(submission)
    submission.save(update_fields=_MARKS)


@transaction.atomic
def overrule(submission: Submission, marks: float | None, reason: str) -> None:
    _lock_marks(submission)
    marking.overrule(submission, marks, reason)
    submission.save(update_fields=_MARKS)


def make_draft(submission: Submission, *, teacher: User) -> Case:
    """Copy the image into a draft case, labelled with the truth and with nothing of the student."""
    removals.refuse_erased(submission.image)
    staged = images.stage(images.frame_of(submission.image))
    with transaction.atomic():
        changes.bump("cases")
        submission.refresh_from_db(fields=["draft"])
        if submission.draft:
            images.discard([staged])
            return submission.draft
        case, further = Case(), []
        if truth := submission.readings.filter(kind=Reading.Kind.TRUTH).first():
            further = [vocabulary.term(Diagnosis, name) for name in truth.further_diagnoses]
            case.tumour, case.pathology = truth.tumour, truth.pathology
            case.type = ImageType.objects.named(truth.type)
            case.diagnosis = (
                vocabulary.term(Diagnosis, truth.diagnosis) if truth.diagnosis else None
            )
        cases.create(
            case, [staged], by=teacher, action="made from a submission", lists=Lists(further)
        )
        identity.carry_over(submission.image, case)
        _update(submission, draft=case)
    return case


def _lock_marks(submission: Submission) -> None:
    _update(submission, waiting=False, unread=True)
    submission.refresh_from_db(fields=_MARKS)


def _set_reading(
    submission: Submission, kind: Reading.Kind, author: User, answer: dict[str, Any]
) -> Reading:
    values = answer | {"author": author, "at": timezone.now()}
    return Reading.objects.update_or_create(submission=submission, kind=kind, defaults=values)[0]


def _update(submission: Submission, **fields: Any) -> None:
    Submission.objects.filter(pk=submission.pk).update(**fields)
    for name, value in fields.items():
        setattr(submission, name, value)
