"""`import_cases` on a CT series, beside a plain loop of pydicom and Pillow."""

import contextlib
import io
import subprocess
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import pydicom
from django.core.management import call_command

from benchmarks.plain_intake import plain_intake
from benchmarks.scratch import scratch_site
from benchmarks.timing import Row, side_by_side

PEER = "pydicom and Pillow, to lightly compressed 16-bit PNGs and thumbnails"
#: The peer masks no text, and each round imports what the last one erased.
OPTIONS = ("--background", "--keep-text", "--restore-erased")


def lengthened(series: Path, target: Path, times: int) -> Path:
    """Repeat a series along its axis, as new slices."""
    target.mkdir()
    for path in series.iterdir():
        dataset = pydicom.dcmread(path)
        for copy in range(times):
            dataset.SOPInstanceUID = pydicom.uid.generate_uid()
            dataset.ImagePositionPatient[2] = round(dataset.ImagePositionPatient[2] + 500, 2)
            dataset.save_as(target / f"{copy}-{path.name}")
    return target


def our_intake(series: Path) -> None:
    with contextlib.redirect_stderr(io.StringIO()):
        call_command("import_cases", str(series), *OPTIONS)


def in_a_process(*module_and_arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *module_and_arguments], check=True, capture_output=True)


def empty_the_archive() -> None:
    from retrieval.archive import erasure
    from retrieval.models import Case

    if erasure.erase(Case.objects.all(), by=None) != 1:
        raise RuntimeError("The series did not become one case.")


def run(cases: Path) -> Iterable[Row]:
    series = cases.parent / "dicom" / "ct-series"
    with scratch_site() as scratch:
        long = lengthened(series, scratch / "long", 10)
        for folder, fresh, repeats in ((series, False, 5), (series, True, 3), (long, True, 1)):
            ours, _, theirs = side_by_side(
                partial(in_a_process, "cbir_site", "import_cases", folder, *OPTIONS)
                if fresh
                else partial(our_intake, folder),
                empty_the_archive,
                partial(in_a_process, "benchmarks.plain_intake", folder, scratch)
                if fresh
                else partial(plain_intake, folder, scratch),
                repeats=repeats,
            )
            work = f"Intake of a CT series of {len([*folder.iterdir()])} slices"
            note = "whole commands, start-up included" if fresh else "without start-up"
            yield Row(work, ours, PEER, theirs, target=2, note=note)
