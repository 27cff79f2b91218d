"""Sweeps that clear what has expired, and what a crash left behind."""

from datetime import timedelta
from uuid import UUID

from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone

from retrieval.archive import erasure
from retrieval.models import Image

#: Files are written before their rows, so a young file without one may be part of an upload.
ORPHAN_AGE = timedelta(hours=6)


def delete_expired_images() -> None:
    Image.objects.filter(expires_at__lte=timezone.now()).delete()
    erasure.empty_log()


def delete_expired_sessions() -> None:
    call_command("clearsessions")


def delete_orphan_files() -> None:
    for path in orphan_files():
        if default_storage.get_modified_time(path) < timezone.now() - ORPHAN_AGE:
            default_storage.delete(path)


def orphan_files() -> list[str]:
    """Return the stored image files that no row refers to."""
    try:
        folders, _ = default_storage.listdir("images")
    except FileNotFoundError:
        return []
    orphans = []
    for folder in folders:
        names = default_storage.listdir(f"images/{folder}")[1]
        span = UUID(folder.ljust(32, "0")), UUID(folder.ljust(32, "f"))
        ids = Image.objects.filter(file_id__range=span).values_list("file_id", flat=True)
        known = {file_id.hex for file_id in ids}
        orphans += [f"images/{folder}/{name}" for name in names if name[:32] not in known]
    return orphans
