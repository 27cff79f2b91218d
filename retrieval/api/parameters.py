"""What the addresses' query strings share."""

from typing import Self, TypeVar

from django.db.models import Model, QuerySet
from ninja.errors import HttpError
from pydantic import BaseModel, Field, ValidationInfo, model_validator

from retrieval.search.forms import MAX_SHOWN

M = TypeVar("M", bound=Model)
MAX_OFFSET = 10**8


class Parameters(BaseModel):
    @model_validator(mode="after")
    def _nothing_is_ignored(self, info: ValidationInfo) -> Self:
        """A misspelt strainer would otherwise give a plausible, wrong result."""
        request = (info.context or {})["request"]
        known = type(self).model_fields
        for name, values in request.GET.lists():
            if name not in known:
                raise _mistake(name, f"is not one of the parameters ({', '.join(known)})")
            if len(values) > 1:
                raise _mistake(name, "is given more than once")
        for name in request.POST:
            raise _mistake(name, "is in the body, which takes only files. Put it in the address")
        return self


class Paging(Parameters):
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="How many to skip.")
    limit: int = Field(50, ge=1, le=MAX_SHOWN)

    def of(self, rows: QuerySet[M]) -> QuerySet[M]:
        return rows[self.offset : self.offset + self.limit]


def _mistake(name: str, cause: str) -> HttpError:
    return HttpError(422, f"“{name[:50]}” {cause}.")
