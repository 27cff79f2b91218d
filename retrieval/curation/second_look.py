"""The queue of doubtful labels, less those that a curator has stood by."""

from cbir_site.models import User
from retrieval.learning import doubts
from retrieval.models import Case
from retrieval.models.curation import ConfirmedLabel

FIELDS = ("type", "tumour", "pathology", "diagnosis")


def queue() -> list[doubts.Doubt] | None:
    """Return each doubtful case once, least supported first. None if there is no model to ask."""
    confirmed = set(ConfirmedLabel.objects.values_list("case_id", "field", "label"))
    return doubts.find(lambda doubt: (doubt.case_id, doubt.field, doubt.label) in confirmed)


def confirm(case: Case, *, field: str, label: int, by: User) -> None:
    ConfirmedLabel.objects.get_or_create(
        case=case, field=field, label=label, defaults={"author": by}
    )
