import numpy as np
import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from retrieval import index
from retrieval.archive import cases, erasure, features, images
from retrieval.demo.phantoms import draw
from retrieval.engine import regions
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import Frame
from retrieval.engine.ranking import CONFIGURATIONS
from retrieval.index.probe import Probe
from retrieval.models import State, Vector
from retrieval.search import service
from retrieval.search.strainers import Strainers
from retrieval.work import worker
from tests.support.archive import index_all, make_case

pytestmark = pytest.mark.django_db


def probe_like(case, region=()):
    return Probe.of_frame(images.frame_of(case.images.first()), region)


def found(probe, method="C7", user=None, **options):
    return [hit.case for hit in service.search(probe, user=user, method=method, **options).hits]


@pytest.mark.parametrize("method", CONFIGURATIONS)
def test_a_copy_finds_its_own_case_first(archive, method):
    assert found(probe_like(archive[4]), method)[0] == archive[4]


def test_only_strained_cases_are_ranked(archive):
    strainers = Strainers(type="mammogram", pathology="benign")
    results = service.search(
        probe_like(archive[0]), user=None, strainers=strainers, method="C7", top=2, explain=True
    )
    assert {hit.case for hit in results.hits} == set(archive[8:10])
    assert results.candidates == 2
    assert all(hit.distance == max(hit.ranks.values()) <= 2 for hit in results.hits)


def test_a_case_is_one_hit_shown_by_its_best_image():
    pictures = [draw("chest", "smooth", seed, 96).pixels for seed in range(3)]
    make_case(pixels=pictures)
    index_all()
    (hit,) = service.search(Probe.of_frame(Frame(pictures[2])), user=None, method="C1").hits
    assert (hit.image.series.position, hit.distance) == (2, 0)


def test_an_archive_image_leaves_out_its_own_patient():
    first, _, other = make_case(patient="A"), make_case(patient="A"), make_case(patient="B")
    index_all()
    assert found(Probe.of_image(first.images.get())) == [other]


def test_a_fixed_depth_can_leave_nothing(archive):
    probe = Probe.of_frame(Frame(draw("chest", "normal", 1, 96).pixels))
    assert found(probe, depth=1) == []
    assert len(found(probe, top=12)) == 12


def test_a_blank_image_gives_finite_distances(archive):
    probe = Probe.of_frame(Frame(np.zeros((64, 64), np.uint8)))
    for results in service.configurations(probe, user=None, strainers=Strainers(), top=5).values():
        assert np.isfinite([hit.distance for hit in results.hits]).sum() == 5


def test_a_region_is_compared_with_the_archives_lesions(archive):
    lesion = archive[4].images.get().outlines
    best = service.search(probe_like(archive[4], lesion), user=None, method="C1").hits[0]
    assert (best.case, best.distance) == (archive[4], 0)
    elsewhere = probe_like(archive[4], [regions.box(0.1, 0.1, 0.3, 0.3)])
    assert service.search(elsewhere, user=None, method="C1").hits[0].distance > 0


def test_the_next_search_sees_a_publish_an_edit_a_withdrawal_and_an_erasure(archive, curator):
    case = make_case("chest", state=State.DRAFT)
    index_all()
    probe, chest = probe_like(case), Strainers(type="chest", pathology="benign")

    def after(**changes):
        with cases.editing(case, by=curator):
            for name, value in changes.items():
                setattr(case, name, value)
        return found(probe, strainers=chest)

    assert found(probe, strainers=chest) == []
    assert after(state=State.PUBLISHED) == [case]
    assert after(pathology="malignant") == []
    assert after(pathology="benign") == [case]
    assert after(state=State.WITHDRAWN) == []
    assert after(state=State.PUBLISHED) == [case]
    erasure.erase([case], by=curator)
    assert service.candidates(None, chest).left == 0


def test_an_updated_index_equals_one_loaded_afresh(archive, curator):
    lesions = features.of_descriptor("texture", regional=True)

    def contents():
        catalogue = index.current()
        rows = catalogue.image_rows(catalogue.cases.alive)
        matrix = catalogue.vectors(lesions).matrix
        return {int(catalogue.images.id[row]): matrix[row].tolist() for row in rows}

    before, image = contents(), archive[2].images.get()
    with cases.editing(archive[2], by=curator):
        image.outlines = [regions.box(0.2, 0.2, 0.5, 0.5)]
        image.save()
    make_case()
    contents()
    index_all()
    updated = contents()
    index.forget()
    assert updated == contents()
    assert updated[image.pk] != before[image.pk]


def test_a_search_reads_no_vectors_and_makes_a_fixed_number_of_queries(archive):
    found(probe_like(archive[0]))
    probe = Probe.of_frame(Frame(draw("head", "smooth", 99, 96).pixels))
    with CaptureQueriesContext(connection) as queries:
        assert [case.title for case in found(probe, top=12, explain=True) if case.type]
    assert len(queries) == 2
    assert not any(Vector._meta.db_table in query["sql"] for query in queries)


def test_a_descriptor_is_computed_when_first_asked_for(archive):
    assert not Vector.objects.filter(descriptor="lbp")
    assert service.search(probe_like(archive[3]), user=None, method="lbp").pending == 12
    worker.drain()
    assert found(probe_like(archive[3]), "lbp")[0] == archive[3]


def test_students_get_only_the_listed_methods(archive, student):
    with pytest.raises(Refusal, match="C1 to C7"):
        found(probe_like(archive[0]), "lbp", student)


def test_without_a_model_best_falls_back(archive):
    assert service.search(probe_like(archive[0]), user=None).method == "C7"


def test_feedback_pulls_and_pushes(archive):
    probe = probe_like(archive[0])
    plain = found(probe, "C1", top=12)
    liked = found(probe, "C1", top=12, liked=[plain[-1].images.get().pk])
    assert liked.index(plain[-1]) < 11
    assert plain[1] not in found(probe, "C1", top=12, disliked=[plain[1].images.get().pk])


def test_a_withdrawn_cases_images_leave_the_index(archive, curator):
    """The learned methods read the images' own mark, to recognise a type or an original."""
    assert index.current().images.alive.sum() == 12
    with cases.editing(archive[0], by=curator):
        archive[0].state = State.WITHDRAWN
    catalogue = index.current()
    assert catalogue.images.alive.sum() == 11
    assert archive[0].images.get().pk not in catalogue.images.id[catalogue.images.alive]


def test_an_outage_while_the_index_catches_up_loses_no_case(curator):
    first, draft = make_case(), make_case(state=State.DRAFT)
    index_all()
    probe = probe_like(draft)
    assert found(probe, "C1") == [first]
    with cases.editing(draft, by=curator):
        draft.state = State.PUBLISHED

    def away_for_vectors(execute, sql, *rest):
        if Vector._meta.db_table in sql:
            raise OperationalError
        return execute(sql, *rest)

    with connection.execute_wrapper(away_for_vectors), pytest.raises(OperationalError):
        found(probe, "C1")
    assert found(probe, "C1") == [draft, first]
