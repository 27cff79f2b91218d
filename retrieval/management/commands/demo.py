from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from cbir_site.commands import LookalikeCommand, progress_report
from retrieval.demo.archive import demo_load, demo_remove
from retrieval.engine import embedding
from retrieval.index import indexing


class Command(LookalikeCommand):
    help = "Load the demo archive of synthetic cases, or remove it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--remove", action="store_true", help="erase every synthetic case")
        add("--mix", action="store_true", help="load it although the archive has real cases")
        add("--background", action="store_true", help="leave the indexing to the site's workers")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["remove"]:
            outcome = f"Removed {demo_remove(by=None)} synthetic cases."
        else:
            outcome = f"Published {demo_load(mix=options['mix'])} synthetic cases."
            if not (options["background"] or settings.REDIS_URL):
                indexing.prepare_default_methods()
                with embedding.keeping_views(), progress_report("Indexing") as report:
                    indexing.finish(report)
        self.stderr.write(outcome, style_func=str)
