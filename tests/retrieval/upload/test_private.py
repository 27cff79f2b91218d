import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from retrieval.archive import identity
from retrieval.archive import images as store
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import to_png
from retrieval.intake import private
from retrieval.models import Image
from tests.support.archive import make_case
from tests.support.dicom import RAMP, dicom
from tests.support.uploading import with_text


@pytest.mark.parametrize("keep", [False, True])
def test_text_is_masked_unless_kept(student, keep):
    picture, ink = with_text()
    file = SimpleUploadedFile("scan.dcm", to_png(picture))
    image = private.receive(file, owner=student, keep_text=keep)
    assert store.picture_of(image)[ink].any() == keep
    assert np.array_equal(store.picture_of(image)[40:], picture[40:])
    assert image.origins.filter(masked=1).exists() != keep


def test_a_stack_gives_its_middle_frame_at_full_depth(student):
    image = private.receive(dicom(np.stack([RAMP * 0, RAMP, RAMP * 0])), owner=student)
    assert np.array_equal(store.frame_of(image).pixels, RAMP)


def test_a_bad_file_stores_nothing(student):
    with pytest.raises(Refusal, match="truncated"):
        private.receive(dicom()[:-9], owner=student)
    assert not Image.objects.exists()


def test_the_name_is_still_caught_in_a_case_made_from_the_image(student):
    image, case = private.receive(dicom(PatientName="Quimby^Zelda"), owner=student), make_case()
    assert identity.repeated_words(image, "Mrs Quimby fell")
    assert not identity.repeated_words(case, "Mrs Quimby fell")
    identity.carry_over(image, case)
    assert identity.repeated_words(case, "Mrs Quimby fell")
    assert not identity.repeated_words(case, "She fell")
