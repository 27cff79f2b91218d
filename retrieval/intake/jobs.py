"""The sweep that finishes what a crash or a closed browser left of an upload."""

from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from cbir_site.models import User
from retrieval.models.uploads import Receipt

#: Until then, the uploader may come back and add the rest.
ABANDONED_AFTER = timedelta(hours=24)


def finish_abandoned_uploads() -> None:
    batches = Receipt.objects.values("owner", "batch").annotate(latest=Max("at"))
    for batch in batches.filter(latest__lt=timezone.now() - ABANDONED_AFTER):
        from retrieval.intake import assembly  # loads the search, which most workers never need

        list(assembly.finish(User.objects.get(pk=batch["owner"]), batch["batch"]))
