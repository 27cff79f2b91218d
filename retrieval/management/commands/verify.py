from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from cbir_site.commands import LookalikeCommand, progress_report
from cbir_site.database import refuse_a_bad_setup, set_up_database
from retrieval.archive.jobs import orphan_files
from retrieval.engine.errors import Refusal
from retrieval.models import AuditEntry
from retrieval.operations import checks, verifying


class Command(LookalikeCommand):
    help = "Check every stored file, checksum and vector, and repair what can be recomputed."
    sets_up_database = needs_a_sound_setup = False  # until the key has been accepted

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--dry-run", action="store_true", help="report, but repair nothing")
        add("--quick", action="store_true", help="do not recompute the vectors that exist")
        add("--backup", type=Path, metavar="FILE", help="take lost pixels from this backup")
        add(
            "--accept-patient-key",
            action="store_true",
            help="go on with a new key; patients hashed with the old one will no longer match",
        )

    def handle(self, *, dry_run: bool, quick: bool, backup: Path | None, **given: Any) -> None:
        if dry_run and (backup or given["accept_patient_key"]):
            raise Refusal("--dry-run goes with neither --backup nor --accept-patient-key.")
        set_up_database(check_first=not given["accept_patient_key"])
        if given["accept_patient_key"]:
            checks.adopt_patient_key()
            AuditEntry.objects.create(action="accepted a patient key")
        refuse_a_bad_setup()
        if not verifying.database_is_sound():
            raise Refusal("The database file is damaged. Restore a backup into a new data folder.")

        if backup and (lost := self.check_images(mend=False, quick=True).lost):
            count = verifying.recover((image for image, _ in lost), backup)
            self.say(f"Images taken from the backup: {count:,}.")
        findings = self.check_images(mend=not dry_run, quick=quick)
        for image, fault in findings.lost:
            owner = f"Case {image.case.token}" if image.case else "A private image"
            self.say(f"{owner} ({image.pixels_path}): {fault}")
        for what, count in findings.mendable.items():
            self.say(f"{'Found' if dry_run else 'Repaired'} {what}: {count:,}.")
        if strays := len(orphan_files()):
            self.say(f"Files of no image, which the site deletes by itself: {strays:,}.")
        if findings.lost:
            raise CommandError(
                f"{len(findings.lost):,} of {findings.images:,} images cannot be read. "
                "`verify --backup FILE` takes them from a backup."
            )
        if dry_run and findings.mendable:
            raise CommandError("Run it without --dry-run to repair these.")
        self.say(f"All {findings.images:,} images are sound.")

    def check_images(self, *, mend: bool, quick: bool) -> verifying.Findings:
        with progress_report("Checking images") as report:
            return verifying.verify(mend=mend, quick=quick, report=report)

    def say(self, text: str) -> None:
        self.stderr.write(text, style_func=str)
