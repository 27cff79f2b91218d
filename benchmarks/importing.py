"""Import and index by command, beside the peer's batched embedding loop. Whole processes."""

import os
import shutil
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks import archives, peer
from benchmarks.timing import Row

SAMPLE = 1_000


def run(cases: Path) -> Iterable[Row]:
    rows, others = archives.split(cases, SAMPLE)
    with archives.new_site() as site:
        folder = site.folder / "pictures"
        folder.mkdir()
        for number, row in enumerate(rows):
            shutil.copyfile(cases / row["file"], folder / str(number))
        model = site.environment["LOOKALIKE_MODEL"]
        peer.quantised(Path(model))
        theirs = {}
        for name, described in peer.NAMES.items():
            command = [sys.executable, "-m", "benchmarks.peer", "embed", name, model, folder]
            started = site.start(*command, PYTHONPATH=str(Path(__file__).parents[1]))
            theirs[f"{described}, batches of {peer.BATCH}"], _ = measured(started)
        ours, _ = measured(site.begin("import_cases", folder, "--publish"))
        for described, seconds in theirs.items():
            yield Row(
                f"Import and index a folder of {SAMPLE:,} images", ours, described, seconds, 2
            )

    with archives.new_site() as site:
        ours, megabytes = measured(site.begin("import_cases", cases, "--publish"))
        count = len(rows) + len(others)
        stored = sum(path.stat().st_size for path in site.data.rglob("*") if path.is_file())
        yield Row(
            f"Import, index and learn the {count:,} annotated images",
            ours,
            note=f"{count / ours:.0f} images a second; peak {megabytes:.0f} MB; "
            f"{stored / count / 1e3:.0f} KB an image on disk",
        )


def measured(process: Any) -> tuple[float, float]:
    """Wait for a process that has just started. Returns its seconds and peak megabytes."""
    started = time.perf_counter()
    _, process.popen.returncode, usage = os.wait4(process.popen.pid, 0)
    if process.popen.returncode:
        raise RuntimeError(process.output)
    return time.perf_counter() - started, usage.ru_maxrss / 1024
