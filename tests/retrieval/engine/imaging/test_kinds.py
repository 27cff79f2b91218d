"""Files that have pixels, but are not plain images of a patient."""

import cv2
import numpy as np
import pytest
from pydicom import uid

from retrieval.engine.imaging import NotAnImage, content, decode_key, open_image
from retrieval.engine.imaging.grouping import arrange
from tests.support.dicom import dicom

SCAN = cv2.resize(np.random.default_rng(0).integers(0, 256, (12, 12), np.uint8), (128, 128))
DISC = cv2.circle(np.zeros_like(SCAN), (60, 60), 14, 255, -1)
PAGE = cv2.putText(np.zeros_like(SCAN), "TEST NAME", (4, 40), 0, 0.6, 255, 1, cv2.LINE_AA)
PAGE[:16] = 90
SCREEN = {"ImageType": ["DERIVED", "SECONDARY", "SCREEN SAVE"]}


@pytest.mark.parametrize(
    ("pixels", "tags", "reason"),
    [
        (DISC, {"SOPClassUID": uid.SegmentationStorage}, "segmentation"),
        (DISC, {"SeriesDescription": "ROI mask images"}, "mask"),
        (SCAN, {"Modality": "RTDOSE"}, "dose grid"),
        (SCAN, {"SeriesDescription": "Dose Report"}, "page of text"),
        (SCAN, {"ImageType": ["DERIVED", "SECONDARY", "OTHER", "CT_SOM5 PROT"]}, "page of text"),
        (SCAN, {"ConversionType": "SD"}, "page of text"),
        (PAGE, SCREEN, "page of text"),
        (255 - PAGE, {"BurnedInAnnotation": "YES"}, "page of text"),
    ],
)
def test_left_out_with_the_reason(pixels, tags, reason):
    data = dicom(pixels, **tags)
    with pytest.raises(NotAnImage, match=reason):
        open_image(data)
    assert (decode_key(data, as_mask=True)[0].pixels == pixels).all()


@pytest.mark.parametrize(
    ("tags", "key_index"),
    [
        (SCREEN, None),
        (SCREEN | {"Modality": "US", "BurnedInAnnotation": "YES"}, 0),
        ({"SeriesDescription": "Low dose chest, mask phase"}, 0),
    ],
)
def test_anatomy_is_kept_but_a_screen_is_no_key_image(tags, key_index):
    header = open_image(dicom(np.maximum(SCAN, PAGE), **tags)).header
    assert header.shows_identity == ("BurnedInAnnotation" in tags)
    assert arrange([("file", header)])[0].stacks[0].key_index == key_index


def test_label_maps_are_flat_patches():
    labels = cv2.circle(DISC // 255, (60, 60), 6, 2, -1)
    ramp = np.tile(np.arange(128, dtype=np.uint8) // 4, (128, 1))
    found = [content.is_label_map(each) for each in (DISC, labels, SCAN, SCAN & DISC, ramp)]
    assert found == [True, True, False, False, False]
