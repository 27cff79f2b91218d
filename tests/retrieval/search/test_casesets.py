import cv2
import pytest

from retrieval.archive import images
from retrieval.engine.imaging import Frame
from retrieval.index.probe import Probe
from retrieval.models import Case, State
from retrieval.search import service
from retrieval.search.casesets import CaseSet, Kind
from retrieval.search.copies import CopyFinder
from retrieval.search.strainers import Strainers
from tests.support.archive import index_all, make_case


def ids(*some):
    return sorted(case.pk for case in some)


def test_a_set_holds_what_is_open_to_its_user(archive, student, withheld):
    withheld.append(archive[0].pk)
    draft = make_case(state=State.DRAFT)
    assert CaseSet.open_to(None).ids() == ids(*archive)
    opened = CaseSet.open_to(student)
    assert len(opened) == 11
    assert [case.pk in opened for case in (archive[0], archive[1], draft)] == [False, True, False]


def test_sets_narrow_and_combine(archive):
    everything = CaseSet.open_to(None)
    heads = everything.of_type(archive[0].type_id)
    malignant = everything.strained(Strainers(where="malignant"))
    assert (heads & malignant).ids() == ids(*archive[4:6])
    assert (heads - malignant).ids() == ids(*archive[:4])
    assert heads.only([archive[1].pk, archive[7].pk]).pick() == archive[1].pk
    assert not everything.of_type(None)
    assert [each.count for each in malignant.type_counts(Strainers())] == [2, 2]


def test_sets_made_before_and_after_a_change_combine(archive):
    before = CaseSet.open_to(None)
    new = make_case()
    assert (CaseSet.open_to(None) - before).ids() == [new.pk]


def test_cases_are_counted_and_chosen_by_what_they_record(db):
    blank = make_case(diagnosis="", tumour=None, pathology="")
    first, second = (make_case(diagnosis="lipoma", pathology="benign") for _ in range(2))
    everything, lipoma = CaseSet.open_to(None), Kind(first.diagnosis_id, True, "benign")
    assert everything.kinds() == {Kind(None, None, ""): 1, lipoma: 2}
    assert everything.of_kinds([lipoma]).ids() == ids(first, second)
    assert everything.only([blank.pk]).kinds() == {Kind(None, None, ""): 1}


def test_the_nearest_cases_leave_out_the_patient(archive):
    own, same = (make_case(seed=77, patient="one") for _ in range(2))
    twin = make_case(seed=77)
    index_all()
    everything = CaseSet.open_to(None)
    assert everything.nearest(own.pk, 1) == [(twin.pk, twin.images.get().pk)]
    assert same.pk not in everything.without_patient_of(own.pk)
    found = [each.case_id for each in everything.nearest(own.pk, 20, distinct=True)]
    assert sorted(Case.objects.filter(pk__in=found).values_list("diagnosis", flat=True)) == sorted(
        {case.diagnosis_id for case in archive}
    )


@pytest.mark.usefixtures("archive", "tiny_model")
def test_c7_stands_in_while_a_new_model_is_indexing():
    probe = Probe.of_image(Case.objects.first().images.get())
    among = CaseSet.open_to(None).strained(Strainers(where="malignant"))
    results = service.closest(probe, user=None, among=among)
    assert (results.method, ids(*(hit.case for hit in results.hits))) == ("C7", among.ids())


@pytest.mark.parametrize("state", [State.PUBLISHED, State.DRAFT])
def test_a_rescaled_copy_is_found(archive, teacher, state):
    original = make_case(size=256, state=state)
    index_all()
    smaller = cv2.resize(images.picture_of(original.images.get()), (200, 200))
    copy = images.add_private(Frame(smaller), owner=teacher)
    assert CopyFinder(Case.objects.all()).cases_with(copy) == [original.pk]
    assert CopyFinder(Case.objects.all()).cases_with(original.images.get()) == []
