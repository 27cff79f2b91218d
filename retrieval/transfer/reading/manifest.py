"""Reads the rows of one table of images, however it was saved."""

from collections.abc import Collection, Container, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from retrieval.engine.errors import Refusal
from retrieval.transfer.reading import boxes, cells, classes, filenames, headings, masks, tables
from retrieval.transfer.reading.answers import Reading
from retrieval.transfer.reading.columns import BOX_COLUMNS, COLUMNS, is_likely
from retrieval.transfer.reading.folders import Folder
from retrieval.transfer.reading.listing import Heading, Problem
from retrieval.transfer.reading.tables import Record


class UnclearColumns(Refusal):
    """The headings need mapping before any row can be read."""

    def __init__(self, message: str, headings: list[Heading], *, names_images: bool) -> None:
        super().__init__(message)
        self.headings = headings
        #: Tells a manifest with unfamiliar headings from a table that is about something else.
        self.names_images = names_images


class Manifest:
    """A table in `folder`, whose header has been found.

    `exported` is given for an export. Each diagnosis in it is one name, whatever it holds.
    """

    def __init__(
        self,
        name: str,
        folder: Folder,
        reading: Reading,
        *,
        only: Collection[str] = COLUMNS,
        exported: Container[str] | None = None,
    ) -> None:
        self.name, self._folder, self._exported = name, folder, exported
        self._header, records = headings.find_header(folder.read_text_file(name), reading)
        self._records = [record for record in records if self._is_row(record)]
        texts = self._header.cells[: tables.MAX_COLUMNS]
        guesser = headings.Guesser(texts, self._records, folder, reading.mapping_for(texts))
        columns = guesser.guess(only)
        self.headings = list(map(Heading, texts, columns))
        self.columns = set(columns) - {""}
        self._check_columns(guesser)
        #: The columns whose cells never fail a row.
        self.likely = {h.column for h in self.headings if h.column and is_likely(h.text, h.column)}
        self._flags = {
            at
            for at, column in enumerate(columns)
            if column == "label" and headings.holds_flags(guesser.cells_at(at))
        }
        #: Are its images somewhere else than it says?
        self.has_strayed = False
        self._passed_over: dict[str, list[int]] = {}

    @cached_property
    def rows(self) -> list[tuple[Record, dict[str, Any] | Refusal]]:
        """Each row, with its known values or what is wrong with it."""
        rows: list[tuple[Record, dict[str, Any] | Refusal]] = []
        for record in self._records:
            try:
                rows.append((record, self._values(record)))
            except Refusal as refusal:
                rows.append((record, refusal.with_traceback(None)))
        return rows

    @cached_property
    def files(self) -> set[str]:
        """The files that its rows may mean, whether or not those rows can be read."""
        files: set[str] = set()
        for text in {self.file_cell(record) for record in self._records} - {""}:
            with suppress(Refusal):
                files.update(self._folder.find(cells.path(text)))
        return files

    def notes(self) -> Iterator[Problem]:
        for cause, (line, *others) in self._passed_over.items():
            more = f", here and on {len(others):,} more line{'s' * (len(others) > 1)}"
            yield Problem(self.name, line, f"{cause}. It was not read{more if others else ''}.")

    def pass_over(self, line: int, cause: str) -> None:
        self._passed_over.setdefault(cause, []).append(line)

    def file_cell(self, record: Record) -> str:
        return record.cell([heading.column for heading in self.headings].index("file"))

    def _is_row(self, record: Record) -> bool:
        is_comment = record.cell(0)[:2] == "# " and not any(record.cells[1:])
        return record.cells != self._header.cells and not is_comment

    def _check_columns(self, guesser: headings.Guesser) -> None:
        named = [heading.column for heading in self.headings if heading.column not in ("", "label")]
        if twice := next((column for column in named if named.count(column) > 1), None):
            first, second, *_ = (h.text for h in self.headings if h.column == twice)
            raise UnclearColumns(
                f"Both “{first}” and “{second}” stand for the column “{twice}”. Keep only one.",
                self.headings,
                names_images="file" in named,
            )
        if "file" not in named:
            text = guesser.naming_images()
            which = "the column that names the images"
            if text and not filenames.has_image_extension(text):
                which += f", which seems to be “{text[:100]}”"
            raise UnclearColumns(
                f"None of the {sum(map(bool, guesser.texts))} columns on line {self._header.line} "
                f"of {self.name} is headed “file”. Give that heading to {which}.",
                self.headings,
                names_images=text is not None,
            )

    def _values(self, record: Record) -> dict[str, Any]:
        if record.error:
            raise Refusal(record.error)
        if any(record.cells[len(self._header.cells) :]):
            raise Refusal(
                "The row has more cells than the header. Put quotation marks around "
                "text that holds the separator, and around a number with a decimal comma."
            )
        values = self._cells(record)
        if "file" not in values:
            raise Refusal("The row names no file.")
        if "outline" in values and "mask" in values:
            if "mask" not in self.likely:
                raise Refusal("The row has both an outline and a mask. Keep one.")
            del values["mask"]
        if numbers := {name: values.pop(name) for name in BOX_COLUMNS & values.keys()}:
            try:
                values = boxes.as_outline(numbers) | values
            except Refusal as refusal:
                self.pass_over(record.line, str(refusal))
        values["file"] = self._located(values["file"], is_mask=False)
        if "mask" in values:
            values["mask"] = tuple(self._located(name, is_mask=True) for name in values["mask"])
        return values

    def _cells(self, record: Record) -> dict[str, Any]:
        values: dict[str, Any] = {}
        flags: dict[str, bool | None] = {}
        faults = []
        for at, (heading, text) in enumerate(zip(self.headings, record.cells, strict=False)):
            column = heading.column
            if not (column and text):
                continue
            try:
                if at in self._flags:
                    flags |= dict.fromkeys(cells.labels(heading.text) or (), cells.flag(text))
                else:
                    _extend(values, self._read(column, text))
            except Refusal as refusal:
                if column in self.likely and column != "file":
                    self.pass_over(record.line, f"“{heading.text}” {refusal}")
                else:
                    faults.append(f"“{heading.text}” {refusal}.")
        if faults:
            raise Refusal(" ".join(faults))
        if flags:
            _extend(values, classes.of_flags(flags))
        return values

    def _read(self, column: str, text: str) -> Mapping[str, Any]:
        if tables.is_failed_formula(text):
            raise Refusal(tables.FAILED_FORMULA)
        if column == "modality" and self._exported is not None and text == text.upper():
            return {column: text}  # as an author typed it, such as PET/CT
        if column != "diagnosis":
            return {column: COLUMNS[column].read(text)}
        return {column: (text,)} if text in (self._exported or ()) else classes.of_diagnoses(text)

    def _located(self, name: str, *, is_mask: bool) -> str:
        """Return the file's real name. One that is missing or unclear is reported when opened."""
        if self._folder.has(name):
            return name
        found = self._folder.find(name)
        if len(found) == 2 and is_mask:
            found = [file for file in found if masks.looks_like_a_mask(self._folder, file)]
        elif len(found) > 1:  # an image and its mask often share a name
            found = [file for file in found if masks.is_in_mask_folder(file) == is_mask]
        if len(found) != 1:
            return name
        self.has_strayed |= not self._folder.at(name)
        return found[0]


def _extend(values: dict[str, Any], more: Mapping[str, Any]) -> None:
    """Only lists of names can come from several cells."""
    for column, value in more.items():
        if value is not None:
            values[column] = values[column] + value if column in values else value
