"""Searching by an image's id, by a file, or by the strainers alone."""

import json
import re
from dataclasses import fields
from typing import IO, Literal, cast
from uuid import UUID

from django.http import Http404
from ninja import File, Query, Router, UploadedFile
from pydantic import BaseModel, Field

from cbir_site.access import Request
from cbir_site.models import User
from retrieval.api import rates
from retrieval.api.access import Token
from retrieval.api.errors import PROBLEMS, Problem
from retrieval.api.parameters import MAX_OFFSET, Parameters
from retrieval.engine import imaging, regions
from retrieval.engine.errors import Refusal
from retrieval.index.probe import Probe
from retrieval.models import Image, Pathology
from retrieval.search import report, service
from retrieval.search.forms import MAX_SHOWN
from retrieval.search.results import Results
from retrieval.search.strainers import Strainers

router = Router(tags=["Search"], auth=Token(rates.SEARCHES))

_BOX = re.compile(",".join([r" *(\d+(?:\.\d+)?) *"] * 4))
_COMMIT_FIRST = (
    "A student's image is searched only after they commit to an answer. "
    "Submit it on the site, then search by its id."
)
_STAFF = Token(rates.SEARCHES, student_refusal=_COMMIT_FIRST)


class Straining(Parameters):
    type: str = Field("", description="P1, such as `cerebral` or `mammogram`.")
    tumour: str = Field("", description="P2: `yes` or `no`.")
    pathology: str = Field("", description="P3: `benign` or `malignant`.")
    modality: str = Field("", description="Such as `MR`.")
    where: str = Field("", description="An expression, such as `brain and not glioma`.")
    unlabelled: bool = Field(False, description="Keep cases that lack a strainer's label.")
    top: int = Field(10, ge=1, le=MAX_SHOWN, description="How many cases to return.")

    def strainers(self) -> Strainers:
        return Strainers(**{each.name: getattr(self, each.name) for each in fields(Strainers)})


class Browsing(Straining):
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="How many cases to skip.")


class Ranking(Straining):
    method: str = Field("best", description="`best`, `looks`, `C1` to `C7`; staff: a descriptor.")
    distance: str = Field("", description="In place of the descriptor's own distance.")
    depth: int | None = Field(None, ge=1, le=MAX_OFFSET, description="A fixed depth for C4 to C7.")
    box: str = Field("", description="The lesion as `X,Y,W,H`, in pixels from the top left.")
    region: str = Field(
        "",
        description="Or as polygons, in fractions of the width and height, like an image's "
        "`outlines`: `[[[0.2,0.2],[0.6,0.2],[0.4,0.7]]]`.",
    )

    def lesion(self, width: int, height: int) -> regions.Polygons:
        if self.box and self.region:
            raise Refusal("Give the lesion as a box or as a region, not both.")
        if self.box:
            if not (numbers := _BOX.fullmatch(self.box)):
                raise Refusal("The box must be X,Y,W,H in pixels.")
            return regions.from_pixels([regions.box(*map(float, numbers.groups()))], width, height)
        try:
            polygons = json.loads(self.region or "[]")
        except (ValueError, RecursionError):
            raise Refusal("The region must be a JSON list of polygons.") from None
        return regions.checked(polygons)


class Hit(BaseModel):
    case: str = Field(description="Its reference, for staff; its id, for a student.")
    distance: float | None = Field(description="For C4 to C7, the worst rank.")
    type: str | None
    tumour: Literal["yes", "no"] | None
    pathology: Pathology | None
    diagnosis: str | None
    id: UUID
    image: UUID = Field(description="The case's closest image.")


class Likelihood(BaseModel):
    diagnosis: str
    probability: float


class Pixel(BaseModel):
    x: int
    y: int


class SearchResults(BaseModel):
    method: str | None = Field(description="The one used: C7 where the site has no image model.")
    candidates: int = Field(description="How many cases pass the strainers.")
    pending: int = Field(description="Images left out until their vectors have been computed.")
    results: list[Hit]
    differential: list[Likelihood]
    lesion: Pixel | None = Field(description="The likeliest place of a lesion.")
    nature: dict[str, float] = Field(description="The chances of a tumour, and of malignancy.")
    caveats: list[str]
    recognised_type: str | None
    unfamiliar: bool = Field(description="The image is unlike anything in the archive.")


_RESPONSES = {200: SearchResults, PROBLEMS: Problem}


@router.get("/browse", response=_RESPONSES, summary="Strain, with no image")
def browse(request: Request, asked: Query[Browsing]) -> SearchResults:
    """α alone: the published cases that pass. Those with a diagnosis come first, newest first."""
    results = service.browse(
        user=request.user, strainers=asked.strainers(), start=asked.offset, top=asked.top
    )
    return _answer(None, results, request.user)


@router.post("/search", response=_RESPONSES, summary="Search with a file", auth=_STAFF)
def search_file(request: Request, file: File[UploadedFile], asked: Query[Ranking]) -> SearchResults:
    """Staff only. The file, a picture or DICOM, is not stored. Of a stack, the middle is used."""
    frame, _ = imaging.decode_key(cast(IO[bytes], file))
    return _search(Probe.of_frame(frame, asked.lesion(*frame.size)), asked, request.user)


@router.get("/images/{uuid:id}/search", response=_RESPONSES, summary="Search with a stored image")
def search_image(request: Request, id: UUID, asked: Query[Ranking]) -> SearchResults:
    """From an image of a case, whose own patient is left out, or from an image of your own."""
    image = Image.objects.select_related("case").filter(token=id).first()
    if not image or not image.is_open_to(request.user):
        raise Http404
    probe = Probe.of_image(image, asked.lesion(image.width, image.height))
    return _search(probe, asked, request.user)


def _search(probe: Probe, asked: Ranking, user: User) -> SearchResults:
    results = service.search(
        probe,
        user=user,
        strainers=asked.strainers(),
        method=asked.method or "best",
        distance=asked.distance or None,
        top=asked.top,
        depth=asked.depth,
    )
    return _answer(probe, results, user)


def _answer(probe: Probe | None, results: Results, user: User) -> SearchResults:
    answer = report.as_json(probe, results, with_references=user.is_teacher)
    return SearchResults(**answer, pending=results.pending)
