"""Making users and cases, through the same services as the site."""

from itertools import count

from django.conf import settings

from cbir_site.models import Role, User
from retrieval.archive import cases, images, patients, vocabulary
from retrieval.demo.phantoms import draw
from retrieval.engine.imaging import Frame
from retrieval.index import indexing
from retrieval.models import Case, Diagnosis, ImageType, State

PASSWORD = "a long test phrase"
_seeds = count(10_000)


def file_store_in(folder):
    store = settings.STORAGES["default"]
    options = store["OPTIONS"] | {"location": folder}
    return settings.STORAGES | {"default": store | {"OPTIONS": options}}


def make_user(name, role=Role.STUDENT, **fields):
    user = User.objects.create_user(name, password=PASSWORD, **fields)
    user.set_role(role)
    return user


def make_case(region="head", lesion="smooth", *, seed=None, size=96, pixels=None, **fields):
    """Publish a phantom as a real case. Fields override its labels; terms are given by name."""
    phantom = draw(region, lesion, next(_seeds) if seed is None else seed, size)
    fields = {
        "state": State.PUBLISHED,
        "type": phantom.type,
        "modality": phantom.modality,
        "tumour": phantom.tumour,
        "pathology": phantom.pathology or "",
        "diagnosis": phantom.condition.diagnosis,
        "history": phantom.history,
        "findings": phantom.condition.findings,
        "outlines": phantom.outlines,
    } | fields
    for name, model in [("type", ImageType), ("diagnosis", Diagnosis)]:
        fields[name] = vocabulary.term(model, fields[name]) if fields[name] else None
    if "patient" in fields:
        fields["patient"] = patients.pseudonym(fields["patient"])
    lists = cases.Lists(
        *(
            [vocabulary.term(Diagnosis, name) for name in fields.pop(part, ())]
            for part in ("further", "differential")
        ),
        fields.pop("listed_findings", ()),
    )
    pictures = [phantom.pixels] if pixels is None else pixels
    outlines = fields.pop("outlines")
    staged = [
        images.stage(Frame(picture), outlines=outlines)
        for picture in (pictures if isinstance(pictures, list) else [pictures])
    ]
    return cases.create(Case(**fields), staged, by=fields.get("author"), lists=lists)


def index_all():
    """Do the work that searches wait for."""
    indexing.finish(lambda done, total: None)
