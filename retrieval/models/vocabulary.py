"""The editable vocabularies: types of image and diagnoses."""

from typing import Any, ClassVar, Self, TypeVar

from django.apps import apps
from django.db import models
from django.db.models import Exists, OuterRef, Q

from retrieval.models.labels import Nature
from retrieval.models.names import fold, loosen, readings

MAX_NAME = 200

T = TypeVar("T", bound="Term")


class Source(models.TextChoices):
    BUILT_IN = "built-in", "Built in"
    CURATOR = "curator", "Added by a curator"
    CASE = "case", "Added with a case"


class TermQuerySet(models.QuerySet[T]):
    def by_any_name(self) -> dict[str, T]:
        """Map each folded name and synonym to its term. A name wins over a synonym."""
        terms = list(self)
        synonyms = {fold(synonym): term for term in terms for synonym in term.synonyms}
        return synonyms | {term.key: term for term in terms}

    def named(self, name: str) -> T | None:
        """Return the term with this name or synonym."""
        key = fold(name)
        return self.filter(key=key).first() or self.answering_to(key).by_any_name().get(key)

    def answering_to(self, wording: str) -> Self:
        """The terms that have a folded or loosened wording among all theirs."""
        # Unordered, or the database reads every row through the index of keys, far more slowly.
        return self.filter(wordings__contains=f"|{wording}|").order_by() if wording else self.none()

    def of(self, cases: models.QuerySet[Any]) -> Self:
        """The terms that any of the cases names."""
        return self.filter(self._named_by(cases))

    def of_real_cases(self) -> Self:
        cases = apps.get_model("retrieval", "Case").objects.filter(synthetic=False)
        return self.of(cases)

    def standing_or_of(self, cases: models.QuerySet[Any]) -> Self:
        """Leave out the terms that came with a case, unless one of these cases names them."""
        return self.filter(~Q(source=Source.CASE) | self._named_by(cases))

    def _named_by(self, cases: models.QuerySet[Any]) -> Q:
        tests = (Exists(cases.filter(**{path: OuterRef("pk")})) for path in self.model.CASE_PATHS)
        return Q(*tests, _connector=Q.OR)

    def containing(self, text: str) -> Self:
        """The terms whose wordings hold each of the words, or of their beginnings."""
        found = self
        for word in fold(text).split()[:10]:
            either = Q(wordings__contains=word) | Q(wordings__contains=loosen(word) or word)
            found = found.filter(either)
        return found


class Term(models.Model):
    #: The ways from a case to a term.
    CASE_PATHS: ClassVar[tuple[str, ...]]

    name = models.CharField(max_length=MAX_NAME)
    key = models.CharField(max_length=400, unique=True, editable=False)
    #: A case that is given one of these gets this term, and so its name.
    synonyms = models.JSONField(default=list, blank=True)
    #: Understood in an answer or a search, but a case that is given one keeps its own wording.
    aliases = models.JSONField(default=list, blank=True)
    radlex = models.CharField("RadLex code", max_length=20, blank=True)
    source = models.CharField(max_length=10, choices=Source, default=Source.CASE)
    #: All its names, folded and loosened, between bars. The database looks terms up by these.
    wordings = models.TextField(default="", editable=False)

    objects = TermQuerySet.as_manager()

    class Meta:
        abstract = True
        ordering = ["key"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.derive_keys()
        super().save(*args, **kwargs)

    @property
    def other_names(self) -> list[str]:
        return [*self.synonyms, *self.aliases]

    def derive_keys(self) -> None:
        """Call it before a bulk write, which does not go through `save`."""
        self.key = fold(self.name)
        self.wordings = wordings_of([self.name, *self.other_names])


def wordings_of(names: list[str]) -> str:
    forms = (form(each) for name in names for each in readings(name) for form in (fold, loosen))
    return f"|{'|'.join(dict.fromkeys(forms))}|"


class ImageType(Term):
    """Strainer P1."""

    CASE_PATHS = ("type",)


class Diagnosis(Term):
    """`retrieval.models.labels` says what follows from its nature and flags."""

    CASE_PATHS = ("diagnosis", "other_diagnoses__term")

    parent = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="children"
    )
    #: The term of which this is another wording, kept because a case came with it.
    same_as = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="rewordings"
    )
    nature = models.CharField(max_length=20, choices=Nature, blank=True)
    is_normal = models.BooleanField("means normal", default=False)
    must_not_miss = models.BooleanField("must not be missed", default=False)

    class Meta(Term.Meta):
        verbose_name_plural = "diagnoses"

    @property
    def concept(self) -> int:
        """Equal for the terms that mean the same."""
        return self.same_as_id or self.pk
