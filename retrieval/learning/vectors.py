"""The learned methods' cached vectors. All of an image's come from one pass of the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from retrieval.archive.features import Feature, Values
from retrieval.engine import embedding
from retrieval.engine.learning import looks
from retrieval.engine.learning.image_features import FOUND, STORED_AS, ImageFeatures
from retrieval.engine.types import Outlines, Pixels
from retrieval.learning import finders
from retrieval.learning.finders import StoredFinder

_REGIONAL = ("region", "region_look")


@dataclass(frozen=True)
class _Extractor:
    finder: StoredFinder | None

    def __call__(self, wanted: Sequence[Feature], picture: Pixels, outlines: Outlines) -> Values:
        image = ImageFeatures(picture, outlines, self.finder.finder if self.finder else None)
        return {feature: image.stored(_name_of(feature)) for feature in wanted}


def named(name: str, finder: StoredFinder | None = None) -> Feature:
    """Return the feature that holds one of the vectors of `ImageFeatures`."""
    version = finders.model_version() + (f"-{finder.token.hex}" if finder and name in FOUND else "")
    # Under one name, the two looks of an image without outlines are one cached vector.
    cached_as = "look" if name == "region_look" else name
    regional, extractor = name in _REGIONAL, _Extractor(finder)
    return Feature(cached_as, version, regional, extractor, STORED_AS[name], looks.distances)


def look(*, regional: bool = False) -> Feature:
    return named("region_look" if regional else "look")


def with_finder(finder: StoredFinder | None) -> list[Feature]:
    return [named(name, finder) for name in STORED_AS if finder or name not in FOUND]


def standard() -> list[Feature]:
    return with_finder(finders.latest()) if embedding.is_at_hand() else []


def _name_of(feature: Feature) -> str:
    return "region_look" if (feature.name, feature.regional) == ("look", True) else feature.name
