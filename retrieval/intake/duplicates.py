"""Find cases that hold the same picture, or a rescaled, recompressed or masked copy of it."""

from cbir_site.models import User
from retrieval.models import Case, Image
from retrieval.search.copies import CopyFinder

_MOST_KEY_IMAGES = 6
_MOST_CASES = 5


def duplicates(case: Case, user: User) -> list[tuple[Case, bool]]:
    """Return the other cases, each with whether its pixels are exactly the same."""
    return Finder(user).duplicates(case)


class Finder:
    """Keep one for a batch of cases."""

    def __init__(self, user: User) -> None:
        self._visible = Case.objects.visible_to(user)
        self._copies = CopyFinder(self._visible)

    def duplicates(self, case: Case) -> list[tuple[Case, bool]]:
        keys = list(case.images.filter(is_key=True)[:_MOST_KEY_IMAGES])
        others = Image.objects.filter(case__in=self._visible).exclude(case=case).order_by()
        same = others.filter(content__in={image.content for image in keys})
        exact = dict.fromkeys(same.values_list("case", flat=True)[:100], True)
        near = (pk for image in keys for pk in self._copies.cases_with(image))
        found = exact | {pk: False for pk in near if pk not in exact}
        cases = Case.objects.select_related("diagnosis").in_bulk(list(found)[:_MOST_CASES])
        return [(cases[pk], is_exact) for pk, is_exact in found.items() if pk in cases]
