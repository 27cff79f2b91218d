import sys
from argparse import ArgumentParser
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from django.conf import settings
from django.core.management import CommandError
from django.urls import reverse

from cbir_site.commands import LookalikeCommand, progress_bars
from retrieval.engine import embedding
from retrieval.engine.errors import Refusal
from retrieval.index import indexing
from retrieval.transfer.importing import import_collections
from retrieval.transfer.mappings import Mappings
from retrieval.transfer.reading.columns import COLUMNS, column_for, squeezed
from retrieval.transfer.reading.labels import FolderNames, UnclearFolders
from retrieval.transfer.reading.manifest import UnclearColumns
from retrieval.transfer.reading.survey import Collection, Reading, survey_paths
from retrieval.transfer.report import Report
from retrieval.transfer.writing import Options


class Command(LookalikeCommand):
    help = "Import manifests, folders, zips, DICOM files and images. Running it again adds nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", metavar="PATH", nargs="+", type=Path)
        add("--publish", action="store_true", help="confirm that no image shows who it is of")
        add("--dry-run", action="store_true", help="check and report, but store nothing")
        add("--background", action="store_true", help="leave the indexing to the site's workers")
        add("--apply-changes", action="store_true", help="confirm a changed manifest's changes")
        add("--keep-text", action="store_true", help="do not mask text that is in the pixels")
        add("--restore-erased", action="store_true", help="bring back images that were erased")
        add(
            "--not-a-name",
            metavar="WORD",
            action="append",
            default=[],
            help="confirm that a word of the text is not the patient's name or number",
        )
        add(
            "--column",
            metavar="HEADING=COLUMN",
            action="append",
            default=[],
            help="read an unfamiliar heading as a column; HEADING= ignores it",
        )
        add(
            "--folders",
            choices=get_args(FolderNames),
            default="auto",
            help="whether folders are named after diagnoses, where there is no manifest",
        )

    def handle(self, *args: Any, **given: Any) -> None:
        options = Options(
            publish=given["publish"],
            apply_changes=given["apply_changes"],
            dry_run=given["dry_run"],
            keep_text=given["keep_text"],
            restore_erased=given["restore_erased"],
            not_identity=tuple(given["not_a_name"]),
            describe=not (settings.REDIS_URL or given["background"] or given["dry_run"]),
        )
        self._is_for_a_log = given["verbosity"] == 0
        mappings = Mappings()
        reading = Reading(dict(map(_mapping, given["column"])), given["folders"], mappings.recall)
        try:
            with survey_paths(given["paths"], reading) as collections:
                self._name_columns(collections, mappings, reading)
                if not options.dry_run:
                    tables = (table for each in collections for table in each.listing.tables)
                    mappings.remember(tables, reading.mapping)
                report = self._run(collections, options)
                problems = len(report.problems)
                if report.unconfirmed and not options.dry_run and self._confirmed():
                    self._run(collections, replace(options, apply_changes=True), details=False)
                elif report.unconfirmed:
                    self._say("To apply these changes, run it again with --apply-changes.")
        except UnclearColumns as unclear:
            raise Refusal(f"{unclear} --column HEADING=COLUMN maps a heading.") from None
        except UnclearFolders as unclear:
            raise Refusal(f"{unclear} Add --folders diagnoses or --folders ignore.") from None
        self._advise(report, options)
        if problems:
            raise CommandError(f"{problems:,} left out, as listed above. Mend and run it again.")

    def _run(self, collections: list[Collection], options: Options, details: bool = True) -> Report:
        listings = [collection.listing for collection in collections]
        if not any(listing.cases or listing.problems for listing in listings):
            reasons = (skipped.cause for listing in listings for skipped in listing.skipped)
            raise Refusal(f"There is no image to import. {next(reasons, '')}".strip())
        if options.describe:
            indexing.prepare_default_methods()
        report = Report()
        with (
            embedding.keeping_views(),  # so that learning need not run the model again
            progress_bars() as bars,
            closing(import_collections(collections, options, report)) as steps,
        ):
            bar = bars.add_task("Checking" if options.dry_run else "Importing", total=None)
            for _ in steps:
                bars.update(bar, completed=report.files_read, total=report.files)
            if options.describe:
                bar = bars.add_task("Indexing", total=None)
                indexing.finish(lambda done, total: bars.update(bar, completed=done, total=total))
                bars.remove_task(bar)
        if details:
            self._list(report)
        if report.new_terms:
            self._say(f"New terms: {', '.join(report.sorted_terms)}.")
        self._say(report.summary(dry_run=options.dry_run))
        return report

    def _list(self, report: Report) -> None:
        lines = [*(f"Skipped {each}" for each in report.skipped), *report.changes, *report.problems]
        shown = lines
        if self._is_for_a_log:  # a file's name or a case's text may be a patient's
            shown = [problem for problem in report.problems if problem.line]
        for line in shown:
            self._say(str(line))
        if hidden := len(lines) - len(shown):
            self._say(f"Notes on files and changes: {hidden:,}. import_cases --dry-run lists them.")

    def _advise(self, report: Report, options: Options) -> None:
        if report.masked:
            page = reverse("upload:batch_masks", args=[report.batch])
            self._say(f"See what was masked at {page} on the site. --keep-text masks nothing.")
        if report.erased:
            self._say("To bring back what was erased, run it again with --restore-erased.")
        if report.doubted.keys() - {word.casefold() for word in options.not_identity}:
            self._say("If a starred word is not the patient's, give it in full: --not-a-name WORD.")
        if report.drafts and not options.dry_run:
            self._say("Drafts are not searched. Review them, or run it again with --publish.")

    def _name_columns(
        self, collections: list[Collection], mappings: Mappings, reading: Reading
    ) -> None:
        given = set(map(squeezed, reading.mapping))
        recalled = {
            text: to for text, to in mappings.recalled.items() if squeezed(text) not in given
        }
        if recalled:
            read = ", ".join(f"“{text}” as {to or 'nothing'}" for text, to in recalled.items())
            self._say(f"Read as last time: {read}.")
        for listing in (collection.listing for collection in collections):
            if unused := [f"“{h.text}”" for h in listing.headings if h.text and not h.column]:
                self._say(
                    f"{listing.name}: not read: {', '.join(unused)}. "
                    "--column HEADING=COLUMN maps a heading."
                )

    def _confirmed(self) -> bool:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return False
        self._say("Apply these changes? [y/N]")
        return sys.stdin.readline().strip().casefold() in ("y", "yes")

    def _say(self, text: str) -> None:
        # Control characters in a manifest or a file name must not steer the terminal.
        printable = "".join(letter if letter.isprintable() else " " for letter in text)
        self.stderr.write(printable, style_func=str)


def _mapping(argument: str) -> tuple[str, str]:
    heading, equals, column = argument.rpartition("=")
    if not equals or (column and not column_for(column)):
        raise Refusal(
            f"--column takes HEADING=COLUMN, where COLUMN is one of {', '.join(COLUMNS)}."
        )
    return heading, column_for(column)
