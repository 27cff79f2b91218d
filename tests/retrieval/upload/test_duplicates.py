import cv2
import pytest

from retrieval.demo.phantoms import draw
from retrieval.engine.imaging import thumbnail, to_png
from retrieval.intake.duplicates import duplicates
from retrieval.models import Case, State
from tests.support.archive import index_all, make_case
from tests.support.uploading import upload

SCAN = draw("head", "spiculated", 77, 320).pixels
COPIES = {
    "same": to_png(SCAN),
    "small jpeg": thumbnail(SCAN, 200),
    "brighter": to_png(cv2.convertScaleAbs(SCAN, alpha=1.1, beta=5)),
    "cropped": to_png(SCAN[9:-4, 7:-6]),
}


def found_for(data, client, user):
    upload(client, data)
    return duplicates(Case.objects.latest("pk"), user)


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_of_a_published_case_is_pointed_out(staff, teacher, archive, kind):
    original = make_case(pixels=SCAN)
    index_all()
    assert found_for(COPIES[kind], staff, teacher) == [(original, kind == "same")]


def test_another_patient_is_no_duplicate(staff, teacher):
    make_case(pixels=SCAN)
    index_all()
    assert found_for(to_png(draw("head", "spiculated", 78, 320).pixels), staff, teacher) == []


def test_own_drafts_count_and_other_peoples_do_not(staff, teacher, curator):
    make_case(pixels=SCAN, state=State.DRAFT, author=curator)
    assert found_for(COPIES["same"], staff, teacher) == []
    own = Case.objects.latest("pk")
    assert found_for(COPIES["small jpeg"], staff, teacher) == [(own, False)]
