"""What a benchmark does inside a site's own process, through `archives.call`."""

import secrets
import uuid
from collections import defaultdict
from copy import copy
from itertools import cycle
from pathlib import Path

import numpy as np
from django.contrib.auth.hashers import make_password
from django.core.files.storage import default_storage
from django.db import transaction
from django.test import Client

from cbir_site.models import User
from retrieval.archive import cases, changes, features
from retrieval.archive.images import frame_of, stage
from retrieval.index import indexing
from retrieval.learning import training
from retrieval.models import Case, Image, Series, State, Vector
from retrieval.tokens.service import issue


def grow(size: int) -> int:
    """Fill the archive with copies of its cases: new patients and keys, and noisy vectors.

    The copies have no outlines, so that the lesion finder stays current.
    """
    random = np.random.default_rng(0)
    dtypes = {feature.name: feature.dtype for feature in features.standard()}
    vectors = defaultdict(list)
    for vector in Vector.objects.filter(region=""):
        vectors[vector.content].append(vector)
    plain = Image.objects.filter(region="").values("content")
    no_region = Vector.objects.filter(descriptor="region", content__in=plain).first()
    originals = cycle(list(Case.objects.prefetch_related("images")))
    count = Image.objects.count()
    while count < size:
        with transaction.atomic():
            change, copies = changes.bump("cases"), []
            images: list[Image] = []
            for _ in range(200):
                original = next(originals)
                series = Series.objects.create(case=_copied_case(original, change))
                for source in original.images.all()[: size - count - len(images)]:
                    images.append(image := _copied_image(source, series))
                    whole = [*vectors[source.content], *([no_region] if source.region else [])]
                    for vector in map(copy, filter(None, whole)):
                        values = np.frombuffer(vector.data, dtypes[vector.descriptor])
                        noisy = values * random.uniform(0.9, 1.0, len(values))
                        vector.pk, vector.content = None, image.content
                        vector.data = noisy.astype(values.dtype).tobytes()
                        copies.append(vector)
                if count + len(images) == size:
                    break
            Image.objects.bulk_create(images)
            Vector.objects.bulk_create(copies, ignore_conflicts=True)
        count += len(images)
    return count


def _copied_case(original: Case, change: int) -> Case:
    case = copy(original)
    case.pk, case.token, case.change = None, uuid.uuid4(), change
    case.reference = case.patient = secrets.token_hex(16)
    case.findings = f"{case.findings} Study {case.token.hex[:6]}."  # real texts all differ
    case.save(force_insert=True)
    return case


def _copied_image(source: Image, series: Series) -> Image:
    image = copy(source)
    image.pk, image.case, image.annotations, image.region = None, series.case, [], ""
    image.series = series
    image.token, image.file_id, image.content = uuid.uuid4(), uuid.uuid4(), secrets.token_hex(16)
    for name in ("pixels_path", "thumbnail_path"):
        link = Path(default_storage.path(getattr(image, name)))
        link.parent.mkdir(exist_ok=True)
        link.hardlink_to(default_storage.path(getattr(source, name)))
    return image


def settle() -> int:
    """Do all that is due, so that no background work falls into the timings."""
    training.refit()
    indexing.request_missing()
    indexing.finish(lambda done, total: None)
    return Image.objects.searched().count()


def sessions(students: int) -> str:
    """Sign in some new students, without the deliberate slowness of checking a password."""
    keys = []
    for number in range(students):
        client = Client()
        student = User.objects.create(username=f"s{number}", password=make_password(None))
        client.force_login(student, "django.contrib.auth.backends.ModelBackend")
        keys.append(client.cookies["sessionid"].value)
    return " ".join(keys)


def case_tokens(count: int) -> str:
    diagnosed = Case.objects.filter(state=State.PUBLISHED, diagnosis__isnull=False)[:count]
    return " ".join(str(case.token) for case in diagnosed)


def publish_a_copy(token: str) -> None:
    original = Case.objects.get(token=token)
    frames = [frame_of(image) for image in original.images.all()]
    case = Case(state=State.PUBLISHED, type=original.type, diagnosis=original.diagnosis)
    cases.create(case, [stage(frame) for frame in frames], by=None)


def api_token() -> str:
    return issue(User.objects.get(username="staff"), "benchmark")
