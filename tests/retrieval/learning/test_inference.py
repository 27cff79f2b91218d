"""`best` and `looks`, through the search service."""

import numpy as np
import pytest
from skimage import data

from retrieval.demo.phantoms import draw
from retrieval.engine import regions
from retrieval.engine.imaging import Frame
from retrieval.engine.learning.judging import Judgement
from retrieval.index.probe import Probe
from retrieval.learning import fits, opinions
from retrieval.search import service
from retrieval.search.casesets import CaseSet
from retrieval.search.strainers import Strainers
from tests.support.archive import index_all, make_case

pytestmark = pytest.mark.django_db


def probe_of(pixels, region=()):
    return Probe.of_frame(Frame(np.ascontiguousarray(pixels)), region)


def search(probe, **options):
    return service.search(probe, user=None, **options)


def read(probe):
    return service.read(probe, user=None)


def says(results, words):
    return any(words in caveat for caveat in results.opinion.caveats)


def publish(*kinds, count=8, size=96, **fields):
    made = [
        make_case(region, lesion, seed=100 * number + seed, size=size, **fields)
        for number, (region, lesion) in enumerate(kinds)
        for seed in range(count)
    ]
    index_all()
    return made


def two_diagnoses():
    """One type whose diagnoses even random weights tell apart."""
    common = {"type": "cerebral", "tumour": True, "outlines": []}
    heads = publish(("head", "smooth"), diagnosis="meningioma", **common)
    return heads, publish(("chest", "spiculated"), diagnosis="glioma", **common)


def test_the_real_model_learns_type_lesion_and_diagnosis(real_model):
    made = publish(("head", "smooth"), ("head", "spiculated"), count=12, size=192)
    publish(("chest", "normal"), count=5, size=192)
    new = draw("head", "spiculated", 999, 192)

    reading = read(probe_of(new.pixels))
    assert reading.type.name == "cerebral"
    assert regions.contains(new.outlines, *reading.peak)
    left, top, right, bottom = regions.bounds(new.outlines)
    for region in ((), new.outlines, [regions.box(left, top, right - left, bottom - top)]):
        results = search(probe_of(new.pixels, region))
        assert {hit.case.diagnosis.name for hit in results.hits} == {"glioblastoma"}
        assert results.opinion.differential[0].probability > 0.7

    copy = np.pad(draw("head", "smooth", 3, 192).pixels[:, ::-1], 30, constant_values=255)
    for method in ("best", "looks"):
        assert search(probe_of(copy), method=method).hits[0].case == made[3]

    chest = probe_of(draw("chest", "normal", 999, 192).pixels)
    assert read(chest).peak is None
    assert says(search(chest), "only one diagnosis, normal chest")
    photograph = probe_of(data.astronaut())
    assert read(photograph).unfamiliar
    assert search(photograph).opinion == opinions.Opinion(caveats=[opinions.UNFAMILIAR])


@pytest.mark.parametrize("method", ["best", "looks"])
@pytest.mark.parametrize("region", [(), [regions.box(0.2, 0.2, 0.3, 0.3)]])
def test_an_archive_can_be_searched_from_empty_upwards(tiny_model, method, region):
    probe = probe_of(draw("head").pixels, region)
    for count, fields in enumerate([{"type": "", "diagnosis": "", "outlines": []}, {}, {}]):
        read(probe)
        results = search(probe, method=method)
        assert (results.method, len(results.hits)) == (method, count)
        assert np.isfinite([hit.distance for hit in results.hits]).all()
        make_case(**fields)
        index_all()


def test_the_differential_names_what_the_archive_holds_and_lacks(tiny_model):
    two_diagnoses()
    results = search(probe_of(draw("head", "smooth", 999, 96).pixels), grouped=True)
    first, second = results.opinion.differential
    assert (first.label, second.label) == ("meningioma", "glioma")
    assert first.probability + second.probability == pytest.approx(1)
    assert 0.7 < first.probability < 0.995  # sixteen patients prove nothing
    assert [hit.case.diagnosis.name for hit in results.groups[1].hits] == ["glioma"] * 4
    assert results.opinion.nature[0].label == "benign"
    assert says(results, "hold glioma and meningioma")
    assert says(results, "no cerebral cases diagnosed as normal")

    publish(("head", "normal"), count=1)
    results = search(probe_of(draw("head", "smooth", 999, 96).pixels))
    assert not says(results, "as normal")
    chances = {each.label: each.probability for each in results.opinion.differential}
    assert chances["normal brain"] is None


@pytest.mark.parametrize("diagnosis", ["normal pressure hydrocephalus", ""])
def test_only_a_diagnosis_that_means_normal_counts_as_normal(tiny_model, diagnosis):
    two_diagnoses()
    publish(("head", "normal"), count=1, diagnosis=diagnosis, findings="")
    assert says(search(probe_of(draw("head", "smooth", 999, 96).pixels)), "as normal")


def test_wordings_of_one_diagnosis_are_one_class_under_the_commonest(tiny_model):
    common = {"type": "cerebral", "tumour": True, "outlines": []}
    publish(("chest", "spiculated"), diagnosis="meningioma", **common)
    for seed in range(8):
        make_case(seed=50 + seed, diagnosis="GBM" if seed < 6 else "glioblastoma", **common)
    index_all()
    results = search(probe_of(draw("head", "smooth", 999, 96).pixels), grouped=True)
    first, second = results.opinion.differential
    assert (first.label, second.label) == ("GBM", "meningioma")
    assert first.probability + second.probability == pytest.approx(1)
    assert {hit.case.title for hit in results.hits[:8]} == {"GBM", "glioblastoma"}


def test_strainers_that_leave_one_diagnosis_leave_no_differential(tiny_model):
    two_diagnoses()
    probe = probe_of(draw("head", "smooth", 999, 96).pixels)
    opinion = search(probe, strainers=Strainers(pathology="malignant")).opinion
    assert opinion.differential == opinion.nature == []


def test_diagnoses_that_cannot_be_told_apart_get_no_percentages(tiny_model):
    for seed in range(16):
        make_case(seed=seed, diagnosis=f"kind {seed % 2}", outlines=[])
    index_all()
    results = search(probe_of(draw("head", "smooth", 999, 96).pixels))
    assert [each.probability for each in results.opinion.differential] == [None, None]
    assert says(results, "cannot yet tell these diagnoses apart")


def test_a_case_and_its_screenshot_are_judged_without_its_patient(tiny_model, monkeypatch):
    case = two_diagnoses()[0][0]
    folds, distances = [], Judgement.distances
    monkeypatch.setattr(
        Judgement,
        "distances",
        lambda self, *given: folds.append(self.fold) or distances(self, *given),
    )
    own = Probe.of_image(case.images.get())
    search(own)
    search(probe_of(np.pad(own.picture, 20)), among=CaseSet.open_to(None).without([case.pk]))
    assert folds == [fits.current().knowledge.folds[own.patient]] * 2


@pytest.mark.parametrize("method", ["best", "looks"])
def test_liked_images_pull_the_results_their_way(tiny_model, method):
    _, gliomas = two_diagnoses()
    probe = probe_of(draw("head", "smooth", 999, 96).pixels)
    liked = [case.images.get().pk for case in gliomas[:3]]
    assert search(probe, method=method).hits[0].case not in gliomas
    assert search(probe, method=method, liked=liked).hits[0].case in gliomas


def test_a_type_too_rare_to_learn_still_comes_first(tiny_model):
    publish(("head", "smooth"), ("chest", "smooth"), outlines=[])
    rare = publish(("breast", "smooth"), count=2)
    probe = probe_of(draw("breast", "smooth", 999, 96).pixels)
    assert {hit.case for hit in search(probe).hits[:2]} == set(rare)


def test_cases_without_any_label_do_not_hide_the_differential(tiny_model):
    two_diagnoses()
    new = draw("head", "smooth", 999, 96).pixels
    blank = {"type": "", "diagnosis": "", "pathology": "", "tumour": None, "outlines": []}
    twin = make_case(pixels=new, **blank)
    index_all()
    results = search(probe_of(new))
    assert results.hits[0].case == twin
    assert results.opinion.differential[0].label == "meningioma"


def test_a_half_indexed_archive_offers_no_type_and_no_differential(tiny_model):
    two_diagnoses()
    probe = probe_of(draw("head", "smooth", 999, 96).pixels)
    assert read(probe).type.name == "cerebral"
    for _ in range(5):
        make_case("breast")
    assert read(probe).type is None
    assert search(probe).opinion == opinions.Opinion(caveats=[opinions.STILL_LEARNING])
