import os
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from retrieval.archive import erasure, images, jobs
from retrieval.engine.imaging import Frame
from retrieval.models import AuditEntry, Image, Revision, Vector
from tests.support.archive import index_all, make_case

pytestmark = pytest.mark.django_db(transaction=True)
FRAME = Frame(np.eye(40, dtype=np.uint8))


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_erasure_leaves_nothing(own_files, curator):
    case = make_case(history="a telltale history")
    index_all()
    erasure.erase([case], by=curator)
    assert not (files(own_files) or Vector.objects.all() or Revision.objects.all())
    assert AuditEntry.objects.first().action == "erased"
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        stored = b"".join(path.read_bytes() for path in database.parent.glob(f"{database.name}*"))
        assert b"curator" in stored
        assert b"telltale" not in stored


def test_erasure_keeps_the_vectors_of_another_case_with_the_same_pixels():
    first, _ = make_case(seed=1), make_case(seed=1)
    index_all()
    before = Vector.objects.count()
    erasure.erase([first], by=None)
    assert Vector.objects.count() == before > 0


def test_a_query_image_expires(own_files, teacher):
    images.add_private(FRAME, owner=teacher)
    jobs.delete_expired_images()
    Image.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert not Image.objects.get().is_shown_to(teacher)
    jobs.delete_expired_images()
    assert not files(own_files)


def test_only_old_files_without_a_row_are_swept(own_files):
    kept = make_case().images.get()
    images.stage(FRAME)
    for path in files(own_files):
        os.utime(path, (0, 0))
    young = images.stage(FRAME)
    jobs.delete_orphan_files()
    assert len(files(own_files)) == 4
    assert default_storage.exists(kept.pixels_path)
    assert default_storage.exists(young.pixels_path)
