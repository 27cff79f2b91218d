"""Making draft cases of files, as the upload page does."""

from typing import IO, Literal, cast
from uuid import UUID, uuid4

from django.db.models import Sum
from django.http import Http404
from ninja import File, Query, Router, Status, UploadedFile
from pydantic import BaseModel, Field

from cbir_site.access import Request
from cbir_site.models import User
from retrieval.api import cases, jobs, rates
from retrieval.api.access import Token
from retrieval.api.errors import PROBLEMS, Problem
from retrieval.api.jobs import JobStatus
from retrieval.api.parameters import Parameters
from retrieval.engine.errors import Refusal
from retrieval.intake import assembly
from retrieval.intake.duplicates import Finder
from retrieval.intake.receiving import Batch
from retrieval.models import JobState

router = Router(tags=["Uploads"], auth=jobs.STAFF)

_UPLOADERS = Token(rates.UPLOADS, student_refusal="Only staff and curators may upload cases.")
_REASONS_TOLD = 3


class UploadOptions(Parameters):
    keep_text: bool = Field(False, description="Do not mask text that is burned into the pixels.")
    restore_erased: bool = Field(False, description="Accept images that were erased here.")
    join_pictures: bool = Field(False, description="Make one case of all that is not DICOM.")


class Draft(cases.CaseSummary):
    masked: int = Field(description="How many of its frames had text masked.")


class Upload(BaseModel):
    id: UUID
    state: Literal["indexing", "indexed", "failed"]
    cases: list[Draft]
    jobs: list[JobStatus] = Field(description="Those still to finish, or that failed.")


class FileOutcome(BaseModel):
    file: int = Field(description="Its place among the files sent, from 1. Names are not kept.")
    entry: str = Field(description="Which entry of a zip.")
    state: Literal["accepted", "skipped", "failed"]
    reason: str


class Duplicate(BaseModel):
    case: UUID
    of: UUID
    exact: bool = Field(description="False for a rescaled, recompressed or masked copy.")


class NewUpload(Upload):
    files: list[FileOutcome]
    duplicates: list[Duplicate]


@router.post(
    "/uploads", response={201: NewUpload, PROBLEMS: Problem}, summary="Upload", auth=_UPLOADERS
)
def new_upload(
    request: Request, file: File[list[UploadedFile]], asked: Query[UploadOptions]
) -> Status[NewUpload]:
    """Staff only. Pictures, DICOM files and zips are de-identified and become your drafts.

    A DICOM study makes one case. More of it joins that case for as long as it is your draft. A
    bad file does not stop the others: check `files`.
    """
    user = request.user
    batch = Batch(user, uuid4(), asked.keep_text, asked.restore_erased)
    received = [
        (number, each)
        for number, sent in enumerate(file, 1)
        for each in batch.receive(cast(IO[bytes], sent))
    ]
    if not any(each.state == "accepted" for _, each in received):
        reasons = list(dict.fromkeys(each.reason for _, each in received))[:_REASONS_TOLD]
        raise Refusal(" ".join(["No image was accepted.", *reasons]))
    steps = assembly.finish(user, batch.id, join_pictures=asked.join_pictures)
    left_out = {receipt: why for step in steps for receipt, why in step.left_out.items()}
    outcomes = [
        FileOutcome(
            file=number,
            entry=each.entry,
            state="skipped" if each.receipt in left_out else each.state,
            reason=left_out.get(each.receipt or 0, each.reason),
        )
        for number, each in received
    ]
    finder = Finder(user)
    duplicates = [
        Duplicate(case=case.token, of=other.token, exact=exact)
        for case in cases.visible(user).filter(pk__in=assembly.cases_of(batch.id))
        for other, exact in finder.duplicates(case)
    ]
    made = NewUpload(**dict(_progress(user, batch.id)), files=outcomes, duplicates=duplicates)
    return Status(201, made)


@router.get(
    "/uploads/{uuid:id}", response={200: Upload, PROBLEMS: Problem}, summary="Follow an upload"
)
def upload(request: Request, id: UUID) -> Upload:
    """Staff only. Its cases, and whether they are indexed. Only published ones are searched."""
    found = _progress(request.user, id)
    if not found.cases:
        raise Http404
    return found


def _progress(user: User, batch: UUID) -> Upload:
    of_batch = assembly.cases_of(batch)
    made = cases.visible(user).filter(pk__in=of_batch).annotate(masked=Sum("origins__masked"))
    drafts = [
        Draft(**cases.summary(each, user), masked=each.masked) for each in made.order_by("pk")
    ]
    work = list(jobs.visible(user).filter(image__case__in=of_batch))
    state: Literal["indexing", "indexed", "failed"] = "indexed"
    if not all(job.is_finished for job in work):
        state = "indexing"
    elif any(job.state == JobState.FAILED for job in work):
        state = "failed"
    return Upload(id=batch, state=state, cases=drafts, jobs=list(map(jobs.status_of, work)))
