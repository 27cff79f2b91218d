import io
import json
import math
from argparse import ArgumentTypeError
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cbir_site.commands import LookalikeCommand, progress_report
from retrieval.engine import imaging, regions
from retrieval.engine.errors import Refusal
from retrieval.engine.types import Outlines
from retrieval.index import indexing
from retrieval.index.probe import Probe
from retrieval.learning.training import finish_first_fit
from retrieval.models import Pathology
from retrieval.search import methods, report, service
from retrieval.search.strainers import Strainers
from retrieval.transfer.queries import read_queries


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError("must be a whole number above 0")
    return int(text)


def pixel_box(text: str) -> list[list[float]]:
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError("must be X,Y,W,H in pixels") from None
    if not (width > 0 and height > 0 and math.isfinite(x + y + width + height)):
        raise ArgumentTypeError("needs a width and a height above 0")
    return regions.box(x, y, width, height)


def read_file(path: Path) -> tuple[imaging.Frame, Outlines]:
    try:
        with path.open("rb") as file:
            return imaging.decode_key(file)[0], ()
    except OSError as fault:
        raise Refusal(f"The file cannot be read: {fault.strerror}.") from None


class Command(LookalikeCommand):
    help = "Find the cases that look like an image. With no image, list the cases that pass."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("images", nargs="*", metavar="IMAGE")
        add("--queries", type=Path, metavar="MANIFEST", help="search with each row's file")
        add("--use-regions", action="store_true", help="use the manifest's outlines or masks")
        add("--region", type=pixel_box, metavar="X,Y,W,H", help="the lesion, in pixels")
        add("--type", default="")
        add("--tumour", default="", type=str.lower, choices=["yes", "no"])
        add("--pathology", default="", type=str.lower, choices=Pathology.values)
        add("--modality", default="")
        add("--where", default="", metavar="EXPRESSION", help='such as "brain and not glioma"')
        add("--unlabelled", action="store_true", help="keep cases that lack a strainer's label")
        add("--method", default="best", help="best, looks, C1 to C7, or a descriptor")
        add("--distance", metavar="NAME")
        add("--top", type=positive, default=10, metavar="N")
        add("--depth", type=positive, metavar="N", help="a fixed depth for C4 to C7")
        add("--json", action="store_true", help="print one JSON object for each query")

    def handle(self, **options: Any) -> None:
        self.options = options
        names = ["type", "tumour", "pathology", "modality", "where", "unlabelled"]
        self.strainers = Strainers(**{name: options[name] for name in names})
        if options["use_regions"] and not options["queries"]:
            raise Refusal("--use-regions needs --queries.")
        if not options["images"] and not options["queries"]:
            self.list_cases()
            return
        self.prepare()
        failed = 0
        for name, answer in self.answers():
            failed += "error" in answer
            self.show(name, answer)
        if failed:
            raise CommandError(f"{failed} of the queries could not be read.")

    def prepare(self) -> None:
        options = self.options
        if options["method"].lower() in methods.LEARNED:
            indexing.prepare_default_methods()
        method = methods.choose(options["method"], options["distance"])
        if options["method"].lower() in methods.LEARNED and method.name not in methods.LEARNED:
            self.stderr.write(methods.NO_MODEL)
        # A manifest's rows may have a region or not.
        kinds = {False, True} if options["use_regions"] else {bool(options["region"])}
        for regional in kinds:
            with progress_report("Computing features") as progress:
                service.compute_lacking(method, self.strainers, regional=regional, report=progress)
        if method.name == "best" and not settings.REDIS_URL:
            with progress_report("Learning from the archive") as progress:
                finish_first_fit(progress)

    def answers(self) -> Iterator[tuple[str, dict[str, Any]]]:
        options = self.options
        queries = [(name, partial(read_file, Path(name))) for name in options["images"]]
        if options["queries"]:
            rows = read_queries(options["queries"], options["use_regions"])
            queries += [(row.name, row.load) for row in rows]  # type: ignore[misc]
        for name, load in queries:
            try:
                yield name, self.answer(*load())
            except Refusal as refusal:
                yield name, {"error": str(refusal)}

    def answer(self, frame: imaging.Frame, region: Outlines) -> dict[str, Any]:
        options = self.options
        if options["region"] and not region:
            region = regions.from_pixels([options["region"]], *frame.size)
        probe = Probe.of_frame(frame, region)
        results = service.search(
            probe,
            user=None,
            strainers=self.strainers,
            **{name: options[name] for name in ("method", "distance", "top", "depth")},
        )
        return report.as_json(probe, results, with_references=True)

    def list_cases(self) -> None:
        results = service.browse(user=None, strainers=self.strainers, top=self.options["top"])
        self.show(None, report.as_json(None, results, with_references=True))

    def show(self, name: str | None, answer: dict[str, Any]) -> None:
        if self.options["json"]:
            self.stdout.write(json.dumps({"query": name, **answer}))
        elif "error" in answer:
            self.stderr.write(f"{name}: {answer['error']}")
        else:
            title = f"{name}, by {answer['method']}" if name else "The archive"
            self.stdout.write(f"{title}: {answer['candidates']} cases pass the strainers.")
            columns = ["case", "distance", "type", "tumour", "pathology", "diagnosis"]
            table = Table(*columns, box=None)
            for hit in answer["results"]:
                cells = ("" if hit[key] is None else hit[key] for key in columns)
                table.add_row(*(Text(c if isinstance(c, str) else f"{c:.4g}") for c in cells))
            Console(file=(text := io.StringIO()), width=160).print(table)
            self.stdout.write(text.getvalue())
            for each in answer["differential"]:
                self.stdout.write(f"{each['probability']:5.0%}  {each['diagnosis']}")
            for caveat in answer["caveats"]:
                self.stdout.write(caveat)
