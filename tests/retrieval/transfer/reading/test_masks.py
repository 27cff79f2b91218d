import io

import numpy as np
import pytest
from PIL import Image

from retrieval.engine import imaging, regions
from retrieval.transfer.reading import masks
from retrieval.transfer.reading.lesions import outlines_of
from tests.retrieval.transfer.reading.support import disc, disc_pixels, folder_of, surveyed
from tests.support.collections import picture

FRAME = imaging.Frame(np.zeros((64, 64), np.uint8))


def saved(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def once_a_jpeg(pixels, quality):
    return saved(np.asarray(Image.open(io.BytesIO(saved(pixels, "JPEG", quality=quality)))))


def traced(data):
    outlines = outlines_of({"mask": ("m",)}, folder_of({"m": data}), FRAME)
    return sorted(np.multiply(regions.bounds([each]), 64).tolist() for each in outlines)


@pytest.mark.parametrize(
    "layout",
    [
        {"b (1).png": ("b (1)_mask.png", "b (1)_mask_1.png"), "b (11).png": ("b (11)_mask.png",)},
        {"a.jpg": ("a-Mask2.png", "a_segmentation.png"), "b.jpg": ("mask_b.png",)},
        {"case1.png": ("case1_other1.png", "case1_tumor.png")},
        {"train/images/1.png": ("train/masks/1.png",), "test/images/1.png": ("test/masks/1.png",)},
        {"images/x/1.png": ("GT/x/1_gt.png",), "images/y/1.png": ("GT/y/1_gt.png",)},
        {"imagesTr/1.png": ("labelsTr/1.png",), "imagesTs/1.png": ()},
        {"Images/bus_01-l.png": ("Masks/mask_01-l.png",), "Images/bus_01-r.png": ()},
        {"1/image.png": ("1/roi-1.png", "1/roi-2.png"), "2/image.png": ("2/mask.png",)},
        {"benign/7.png": ("masks/7.png",), "malignant/8.png": ("masks/8_mask.png",)},
        {"set_with_GT/a.png": ("set_with_GT/a_mask.png",), "other/b.png": ()},
        {"brain_tumor_1.png": ("brain_tumor_1_mask.png",), "brain.png": ()},
        {"oxygen_mask.png": (), "a.png": (), "a_roi.png": (), "labels/b.png": ()},
    ],
)
def test_masks_are_paired_with_their_images(layout):
    files = {name: picture(seed) for seed, name in enumerate(layout)}
    files |= {mask: disc() for each in layout.values() for mask in each}
    pairing = masks.pair(folder_of(files), files)
    assert pairing.of_image == {name: each for name, each in layout.items() if each}
    assert pairing.masks == files.keys() - layout.keys()


@pytest.mark.django_db
@pytest.mark.parametrize("mask", [disc(), once_a_jpeg(disc_pixels(), 60)], ids=["clean", "jpeg"])
def test_a_mask_without_its_image_is_named_and_is_no_case(mask):
    listing = surveyed({"x/images/1.png": picture(), "y/masks/1.png": mask}, None, "ignore")
    assert [row.values for row in listing.rows] == [{"file": "x/images/1.png", "stack": 0}]
    assert [(note.place, note.cause[:12]) for note in listing.skipped] == [
        ("y/masks/1.png", "It is a mask")
    ]


def two_discs(first, second):
    return disc_pixels(16, 16) // 255 * first + disc_pixels(44, 44) // 255 * second


TWO = two_discs(255, 255)


@pytest.mark.parametrize(
    "data",
    [
        saved(TWO),
        saved(TWO > 0),
        saved(255 - TWO),
        saved(two_discs(1, 2)),
        saved(two_discs(10, 255)),
        saved(np.dstack([two_discs(128, 0), two_discs(0, 255), 0 * TWO])),
        saved(np.dstack([TWO, 0 * TWO, 0 * TWO, TWO])),
        saved(TWO, "JPEG", quality=50),
        once_a_jpeg(TWO, 30),
        once_a_jpeg(TWO, 100),
        once_a_jpeg(two_discs(90, 255), 80),
    ],
    ids=range(11),
)
def test_however_a_mask_was_saved_it_outlines_its_lesions(data):
    assert np.array(traced(data)) == pytest.approx(
        np.array([[8, 8, 25, 25], [36, 36, 53, 53]]), abs=1.6
    )


def test_a_blank_mask_outlines_nothing():
    assert traced(saved(0 * TWO)) == []


@pytest.mark.parametrize(
    "table", ["xmin,ymin,xmax,ymax\n.25,.25,.5,.75", "cx,cy,w,h\n.375,.5,.25,.5"]
)
def test_a_box_in_fractions(table):
    (row,) = surveyed({"cases.csv": "file," + table.replace("\n", "\na,")}).rows
    assert regions.bounds(outlines_of(row.values, None, FRAME)) == (0.25, 0.25, 0.5, 0.75)
