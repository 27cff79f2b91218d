from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from cbir_site.commands import LookalikeCommand, progress_report
from retrieval.engine import embedding
from retrieval.index import indexing
from retrieval.models import Job
from retrieval.work import queue


class Command(LookalikeCommand):
    help = "Compute the vectors that are missing or outdated, and retry the images that failed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--background", action="store_true", help="only queue the work, as with REDIS_URL"
        )

    def handle(self, *, background: bool, **_: Any) -> None:
        indexing.prepare_default_methods()
        jobs = Job.objects.filter(kind__in=settings.SEARCH_JOB_KINDS)
        count = queue.retry(jobs) + indexing.request_missing()
        if background or settings.REDIS_URL:
            self.stderr.write(f"Queued {count} images.", style_func=str)
            return
        with embedding.keeping_views(), progress_report("Computing features") as report:
            indexing.finish(report)
        failures = jobs.failed().select_related("image__case")
        for job in failures:
            where = job.image.case.reference if job.image and job.image.case else job.kind
            self.stderr.write(f"{where}: {job.error}")
        if failures:
            raise CommandError(f"{len(failures)} could not be indexed.")
        self.stderr.write("The index is up to date.", style_func=str)
