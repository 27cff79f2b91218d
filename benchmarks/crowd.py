"""A lecture hall searches and answers on one machine, without pause, while an import runs."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import archives
from benchmarks.timing import Row

STUDENTS, ROUNDS = 50, 4
A_GUESS = {"confidence": "25"}


def run(cases: Path) -> Iterable[Row]:
    rows, others = archives.split(cases, 300)
    with archives.new_site() as site:
        from tests.support.sites import Visitor

        site.run("import_cases", archives.written(cases, rows, site.folder / "first"), "--publish")
        sessions = archives.call(site, f"sessions({STUDENTS})").split()
        server = site.serve()
        Visitor(server, "staff").find_similar()
        more = archives.written(cases, others, site.folder / "more")
        importing = site.begin("import_cases", more, "--publish")
        responses: list[Any] = []

        def study(number: int) -> None:
            student = Visitor(server)
            student.get("/accounts/sign-in/")
            student.session.cookies["sessionid"] = sessions[number]
            student.session.hooks["response"].append(lambda got, **_: responses.append(got))
            for turn in range(ROUNDS):
                image = (cases / others[-1 - number * ROUNDS - turn]["file"]).read_bytes()
                form = student.post("/search/upload/", files={"image": image})
                student.post(form.request.path_url, A_GUESS).raise_for_status()
                student.answer()

        started = time.perf_counter()
        with ThreadPoolExecutor(STUDENTS) as pool:
            list(pool.map(study, range(STUDENTS)))
        seconds = time.perf_counter() - started
        if not importing.is_running:
            raise RuntimeError(f"The import ended before the students did:\n{importing.output}")
        answers = site.count("teaching_attempt WHERE answered_at IS NOT NULL")
        kept = answers + site.count("teaching_submission")
        errors = sum(not response.ok for response in responses)
        waits = [response.elapsed.total_seconds() for response in responses]
        yield Row(
            f"{STUDENTS} students submit images and practise during an import: p95 of a request",
            float(np.percentile(waits, 95)),
            note=f"{len(waits) / seconds:.0f} requests a second, median {np.median(waits):.2f} s; "
            f"{errors} errors; {kept} of {2 * STUDENTS * ROUNDS} writes kept",
        )
