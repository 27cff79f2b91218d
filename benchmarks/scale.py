"""Each interface at 1,000 and at 100,000 images, and beside the peers' minimal servers."""

import io
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import requests
from PIL import Image

from benchmarks import archives, peer
from benchmarks.timing import Row, side_by_side
from tests.support.processes import free_port

SMALL, LARGE = 1_000, 100_000
SMALLER = f"ours at {SMALL:,}"


class Client:
    """A member of staff, on the pages and on the API. Every query image is new to the site."""

    def __init__(self, site: Any, queries: Iterator[bytes]) -> None:
        from tests.support.sites import Visitor

        self.site, self.queries = site, queries
        self.bearer = {"Authorization": f"Bearer {archives.call(site, 'api_token()')}"}
        self.cases = archives.call(site, "case_tokens(5)").split()
        started = time.perf_counter()
        self.server = site.serve()
        self.up_after = time.perf_counter() - started
        self.visitor = Visitor(self.server)
        self.search_by_api("best")
        self.searching_after = time.perf_counter() - started
        self.visitor = Visitor(self.server, "staff")
        self.results = self.search_by_page("best").request.path_url

    def get(self, path: str) -> Any:
        return _checked(self.visitor.get(path, headers=self.bearer))

    def search_by_page(self, method: str) -> Any:
        state, files = {"state": f"method={method}"}, {"image": next(self.queries)}
        return _checked(self.visitor.post("/search/upload/", state, files=files))

    def search_by_api(self, method: str) -> Any:
        url, files = f"{self.server.url}/api/search?method={method}", {"file": next(self.queries)}
        return _checked(self.visitor.session.post(url, files=files, headers=self.bearer))

    def search_by_command(self) -> None:
        (path := self.site.folder / "query").write_bytes(next(self.queries))
        self.site.run("search", path, "--json")


#: Each is timed at both sizes, with the most that the larger may take, in times the smaller.
WORK: list[tuple[str, float | None, Callable[[Client], object]]] = [
    ("Upload to results, page, best", 1.5, lambda c: c.search_by_page("best")),
    ("Upload to results, API, best", 1.5, lambda c: c.search_by_api("best")),
    ("Upload to results, API, looks", 1.5, lambda c: c.search_by_api("looks")),
    ("Upload to results, API, C7", None, lambda c: c.search_by_api("C7")),
    ("Change a strainer, page", None, lambda c: c.get(f"{c.results}&tumour=yes")),
    ("All seven configurations, page", None, lambda c: c.get(f"{c.results}&method=seven")),
    ("Browse, page", 3, lambda c: c.get("/")),
    ("Facet counts, page", 3, lambda c: c.get("/?type=cerebral&tumour=yes")),
    ("Text search, page", 3, lambda c: c.get('/?where=hypoechoic and "not circumscribed"')),
    ("Text search, API", 3, lambda c: c.get("/api/browse?where=hypoechoic and not benign")),
    ("Case, page", 3, lambda c: c.get(f"/cases/{c.cases[0]}/")),
    ("Case, API", 3, lambda c: c.get(f"/api/cases/{c.cases[0]}")),
    ("List of cases, API", 3, lambda c: c.get("/api/cases")),
    ("Practice question, page", None, lambda c: c.visitor.answer()),
    ("Curation queue, page", None, lambda c: c.get("/curate/")),
    ("Status, page", None, lambda c: c.get("/status/")),
]


def run(cases: Path) -> Iterable[Row]:
    rows, others = archives.split(cases, SMALL)
    # Outlined scans, on which `best` does all its work: it finds the lesion and looks again.
    queries = _new_images([cases / row["file"] for row in others if row["outline"]])
    with archives.new_site() as small_site, archives.new_site() as large_site:
        collection = archives.written(cases, rows, small_site.folder / "cases")
        small_site.run("import_cases", collection, "--publish")
        shutil.copytree(small_site.data, large_site.data, dirs_exist_ok=True)
        archives.call(large_site, f"grow({LARGE})")
        archives.call(large_site, "settle()")
        small, large = Client(small_site, queries), Client(large_site, queries)
        time.sleep(20)  # for the sweeps that follow a start
        yield from _against_the_peers(large, queries)
        for work, limit, act in WORK:
            ours, smaller = side_by_side(lambda: act(large), lambda: act(small))  # noqa: B023
            yield _against_the_small(work, ours, smaller, limit)
        times = side_by_side(large.search_by_command, small.search_by_command, repeats=3)
        yield _against_the_small("Search, command, start-up included", times[0], times[1], None)
        yield _after_a_publish(large)
        note = (
            f"pages after {large.up_after:.1f} s; "
            f"peak {archives.peak_megabytes(large.server.popen.pid):.0f} MB after all of the above"
        )
        yield Row("From starting the server to its first search", large.searching_after, note=note)


def _against_the_small(work: str, ours: float, smaller: float, limit: float | None) -> Row:
    return Row(work, ours, SMALLER, smaller, limit and 1 / limit)


def _against_the_peers(ours: Client, queries: Iterator[bytes]) -> Iterable[Row]:
    model, ports = (
        ours.site.environment["LOOKALIKE_MODEL"],
        {name: free_port() for name in peer.NAMES},
    )
    peer.quantised(Path(model))

    def ask(port: int, image: bytes) -> bool:
        try:
            return bool(_checked(ours.visitor.session.post(f"http://127.0.0.1:{port}", image)))
        except requests.ConnectionError:
            return False

    servers = []
    for name, port in ports.items():
        command = [sys.executable, "-m", "benchmarks.peer", "serve", name, model, port, LARGE]
        servers.append(ours.site.start(*command, PYTHONPATH=str(Path(__file__).parents[1])))
        servers[-1].wait_for(partial(ask, port, b""), "the peer answers")
    *times, onnx, pytorch = side_by_side(
        lambda: ours.search_by_api("looks"),
        lambda: ours.search_by_api("best"),
        lambda: ours.search_by_page("best"),
        lambda: ask(ports["onnx"], next(queries)),
        lambda: ask(ports["pytorch"], next(queries)),
        repeats=40,
        pause=0.05,
    )
    for server in servers:
        server.kill()
    for work, seconds in zip(["API, looks", "API, best", "page, best"], times, strict=True):
        for name, theirs in [("onnx", onnx), ("pytorch", pytorch)]:
            yield Row(f"Upload to results, {work}", seconds, peer.NAMES[name], theirs, 2)


def _after_a_publish(client: Client) -> Row:
    """The server has never indexed these cases, so it has their vectors to fetch."""
    pairs = []
    for token in client.cases:
        archives.call(client.site, f"publish_a_copy('{token}')")
        times = []
        for _ in range(2):
            started = time.perf_counter()
            client.search_by_api("best")
            times.append(time.perf_counter() - started)
        pairs.append(times)
    first, second = map(statistics.median, zip(*pairs, strict=True))
    return Row("The search after a publish, API", first, "the one after that", second, 1 / 2)


def _new_images(paths: list[Path]) -> Iterator[bytes]:
    """Return distinct JPEGs, ready made, so that no timing includes making one."""
    made = []
    for number, path in zip(range(1_200), cycle(paths)):
        Image.open(path).save(file := io.BytesIO(), "JPEG", quality=90 - number // len(paths))
        made.append(file.getvalue())
    return iter(made)


def _checked(response: Any) -> Any:
    response.raise_for_status()
    return response
