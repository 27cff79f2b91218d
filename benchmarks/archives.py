"""Sites for the benchmarks to drive: real cases, imported by the real command."""

import csv
import random
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from benchmarks.scratch import scratch_site
from retrieval.engine import embedding
from retrieval.engine.cores import usable_cores

Rows = list[dict[str, str]]


def split(cases: Path, size: int) -> tuple[Rows, Rows]:
    """Return the manifest rows of whole cases that make `size` images, and the other cases'."""
    with (cases / "cases.csv").open(encoding="utf-8-sig") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["case"])
    by_case = [list(group) for _, group in groupby(rows, lambda row: row["case"])]
    random.Random(0).shuffle(by_case)
    chosen: Rows = []
    others: Rows = []
    for case in by_case:
        (chosen if len(chosen) + len(case) <= size else others).extend(case)
    return chosen, others


def written(cases: Path, rows: Rows, folder: Path) -> Path:
    """Copy some rows and their files into a collection of its own."""
    folder.mkdir()
    for name in {row[column] for row in rows for column in ("file", "mask") if row.get(column)}:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(cases / name, folder / name)
    with (folder / "cases.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return folder


@contextmanager
def new_site(**environment: str) -> Iterator[Any]:
    """Give an empty site with the real model, the default threads and a user of each role."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(usable_cores()))
    defaults = {"LOOKALIKE_MODEL": str(embedding.fetch()), "LOOKALIKE_LEASE_SECONDS": "30"}
    with scratch_site() as folder:  # the drivers import the models, so they need settings too
        from tests.support.sites import Site

        site = Site(folder / "site", threads | defaults | environment).add_users()
        try:
            yield site
        finally:
            for process in site.processes:
                process.kill()


def call(site: Any, function: str) -> str:
    """Run a function of `benchmarks.inside` in the site, and return what it gives."""
    script = f"from benchmarks import inside; print(inside.{function})"
    return str(site.run("shell", "--no-imports", "--command", script).stdout.strip())


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024
