"""The peer of `intake`: what a short script does with a DICOM series."""

import sys
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image
from pydicom.pixels.processing import apply_modality_lut, apply_voi_lut


def plain_intake(series: Path, target: Path) -> None:
    for number, path in enumerate(sorted(series.iterdir())):
        dataset = pydicom.dcmread(path)
        pixels = dataset.pixel_array
        unsigned = (pixels.astype(np.int32) - pixels.min()).astype(np.uint16)
        Image.fromarray(unsigned).save(target / f"{number}.png", compress_level=1)
        shown = apply_voi_lut(apply_modality_lut(pixels, dataset), dataset)
        thumbnail = Image.fromarray((255 * (shown - shown.min()) / np.ptp(shown)).astype(np.uint8))
        thumbnail.thumbnail((256, 256))
        thumbnail.save(target / f"{number}.jpg", quality=85)


if __name__ == "__main__":
    plain_intake(Path(sys.argv[1]), Path(sys.argv[2]))
