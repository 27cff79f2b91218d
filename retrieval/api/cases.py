"""Cases, and their images' pixels."""

from typing import Any, Literal
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Query, Router
from pydantic import AliasPath, BaseModel, Field

from cbir_site.access import Request
from cbir_site.models import User
from retrieval.api import rates
from retrieval.api.access import Token
from retrieval.api.errors import PROBLEMS, Problem
from retrieval.api.parameters import Paging
from retrieval.models import Case, Certainty, Difficulty, OtherDiagnosis, Pathology, Sex, State
from retrieval.viewing import serving

router = Router(tags=["Cases"], auth=Token(rates.READS))


class CaseFilter(Paging):
    state: State | None = None


class CaseSummary(BaseModel):
    """A label that is not recorded is null."""

    id: UUID
    reference: str | None = Field(description="Null for a student.")
    state: State
    synthetic: bool = Field(description="A drawn phantom from the demo archive.")
    type: str | None
    tumour: Literal["yes", "no"] | None
    pathology: Pathology | None
    diagnosis: str | None
    modality: str | None


class CaseList(BaseModel):
    count: int
    items: list[CaseSummary]


class Window(BaseModel):
    level: float
    width: float


class Annotation(BaseModel):
    kind: Literal["outline", "box", "arrow", "measurement", "label"]
    points: list[list[float]] = Field(
        description="As [x, y], in fractions of the width and height: a polygon's corners, an "
        "arrow's tail and tip, a measurement's ends, or a label's place."
    )
    text: str = ""
    window: Window | None = Field(None, description="Null for the image's own.")
    finding: str | None = Field(None, description="The key of the listed finding that it shows.")


class ListedFinding(BaseModel, from_attributes=True):
    key: str
    text: str
    present: bool


class CaseSeries(BaseModel, from_attributes=True):
    stack: int = Field(validation_alias="position", description="The `stack` of its images.")
    name: str
    study: str = Field(description="The label of a later examination. Blank for the first.")


class CaseImage(BaseModel, from_attributes=True):
    id: UUID = Field(validation_alias="token")
    stack: int = Field(validation_alias=AliasPath("series", "position"))
    frame: int
    is_key: bool = Field(description="Searches find key images only.")
    width: int
    height: int
    caption: str
    outlines: list[list[list[float]]] = Field(
        description="Polygons of [x, y], in fractions of the width and height."
    )
    annotations: list[Annotation] = Field(description="The outlines, and every other mark.")
    side: str | None = Field(None, validation_alias=AliasPath("placement", "side"))
    view: str | None = Field(None, validation_alias=AliasPath("placement", "view"))


class CaseDetail(CaseSummary):
    """History, findings, discussion and credit are Markdown."""

    further_diagnoses: list[str] = Field(description="Besides `diagnosis`, the primary one.")
    differential: list[str] = Field(description="What the author thought it might have been.")
    listed_findings: list[ListedFinding]
    tags: list[str]
    difficulty: Difficulty | None
    must_not_miss: bool = Field(description="It is malignant, or its diagnosis is listed as one.")
    certainty: Certainty | None
    age: int | None = Field(description="In years; 90 stands for 90 or more.")
    sex: Sex | None
    history: str
    findings: str
    discussion: str
    credit: str
    series: list[CaseSeries]
    images: list[CaseImage]


def visible(user: User) -> QuerySet[Case]:
    return Case.objects.visible_to(user).select_related("type", "diagnosis")


def summary(case: Case, user: User) -> dict[str, Any]:
    return {
        "id": case.token,
        "reference": case.reference if user.is_teacher else None,
        "state": case.state,
        "synthetic": case.synthetic,
        "type": case.type.name if case.type else None,
        "tumour": case.tumour_label,
        "pathology": case.pathology or None,
        "diagnosis": case.diagnosis.name if case.diagnosis else None,
        "modality": case.modality or None,
    }


@router.get("/cases", response={200: CaseList, PROBLEMS: Problem}, summary="List cases")
def cases(request: Request, asked: Query[CaseFilter]) -> CaseList:
    """Oldest first. Staff also get their own unpublished cases, and curators everyone's."""
    found = visible(request.user).order_by("pk")
    if asked.state:
        found = found.filter(state=asked.state)
    items = [CaseSummary(**summary(each, request.user)) for each in asked.of(found)]
    return CaseList(count=found.count(), items=items)


@router.get("/cases/{uuid:id}", response={200: CaseDetail, PROBLEMS: Problem}, summary="Get a case")
def case(request: Request, id: UUID) -> CaseDetail:
    others = Prefetch("other_diagnoses", OtherDiagnosis.objects.select_related("term"))
    found = get_object_or_404(visible(request.user).prefetch_related(others), token=id)
    texts = {name: getattr(found, name) for name in ("history", "findings", "discussion", "credit")}
    return CaseDetail(
        **summary(found, request.user),
        **texts,
        further_diagnoses=[term.name for term in found.further_diagnoses],
        differential=[term.name for term in found.differential],
        listed_findings=[
            ListedFinding.model_validate(each) for each in found.listed_findings.all()
        ],
        tags=found.tags,
        difficulty=Difficulty(found.difficulty) if found.difficulty else None,
        must_not_miss=found.labels.must_not_miss,
        series=[CaseSeries.model_validate(each) for each in found.series.all()],
        certainty=Certainty(found.certainty) if found.certainty else None,
        age=found.age,
        sex=Sex(found.sex) if found.sex else None,
        images=[CaseImage.model_validate(image) for image in found.images.select_related("series")],
    )


def _picture(media_type: str) -> dict[str, Any]:
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {
        "response": {200: None, PROBLEMS: Problem},
        "openapi_extra": {"responses": {200: {"content": content}}},
    }


@router.get("/images/{uuid:id}/display.png", summary="Get an image", **_picture("image/png"))
def display(request: Request, id: UUID) -> HttpResponse:
    """The 8-bit image at full size, as the viewer first shows it and as searches see it."""
    return serving.display(request, id)


@router.get("/images/{uuid:id}/thumbnail.jpg", summary="Get a thumbnail", **_picture("image/jpeg"))
def thumbnail(request: Request, id: UUID) -> HttpResponse:
    return serving.thumbnail(request, id)
