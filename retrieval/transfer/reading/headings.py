"""Finds a table's header, and works out which column each heading stands for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice

from retrieval.engine.errors import Refusal
from retrieval.transfer.reading import cells, classes, filenames, tables
from retrieval.transfer.reading.answers import Reading
from retrieval.transfer.reading.columns import (
    BOX_COLUMNS,
    BOXES,
    COLUMNS,
    certain_column,
    plain,
    squeezed,
)
from retrieval.transfer.reading.folders import Folder
from retrieval.transfer.reading.tables import Record

_LIKELY = {heading for column in COLUMNS.values() for heading in column.likely.split()}
#: These may head anything, so they count as labels only if the vocabulary has all that they hold.
_VAGUE = {"label", "labels", "class", "classification", "category", "abnormalitytype", "dx"}
_LONGEST_ABBREVIATION = 3  # a column "PA" or "MS" is rarely a disease


def find_header(data: bytes, reading: Reading) -> tuple[Record, Iterator[Record]]:
    """Choose the sheet or separator, and the row, with the most familiar headings."""
    choices = []
    for records in tables.readings(data):
        top = list(islice(records, tables.TOP_ROWS))
        for index, record in enumerate(top):
            texts = record.cells[: tables.MAX_COLUMNS]
            known = set(_certain_columns(texts, reading.mapping_for(texts))) - {""}
            familiar = max(len(known), len(set(filter(_is_familiar, texts))))
            filled = sum(map(bool, record.cells))
            score = (True, len(known), 0) if "file" in known else (False, familiar > 1, filled)
            choices.append((score, record, chain(top[index + 1 :], records)))
            if "file" in known and len(known) > 1:
                break
    if not choices:
        raise Refusal("The table is empty.")
    return max(choices, key=lambda choice: choice[0])[1:]


def _certain_columns(texts: Sequence[str], mapping: Mapping[str, str]) -> list[str]:
    """Return what the user or the heading itself says. `mapping` is by squeezed heading."""
    columns = [mapping.get(squeezed(text), certain_column(text)) for text in texts]
    # A column's own name, or the user's choice, wins over another name for it.
    named = [mapping.get(squeezed(text), squeezed(text)) for text in texts]
    return [
        column if own == column or column not in named else ""
        for column, own in zip(columns, named, strict=True)
    ]


def _is_familiar(text: str) -> bool:
    return bool(certain_column(text)) or plain(text) in _LIKELY


def holds_flags(texts: Collection[str]) -> bool:
    """Is every cell a yes or a no?"""
    try:
        for text in texts:
            cells.flag(text)
    except Refusal:
        return False
    return True


class Guesser:
    """Adds the columns that a table's likely headings stand for, as far as its cells agree."""

    def __init__(
        self, texts: Sequence[str], rows: list[Record], folder: Folder, mapping: Mapping[str, str]
    ) -> None:
        self.texts, self._rows, self._folder = texts, rows, folder
        self.columns = _certain_columns(texts, mapping)
        self._unmapped = [at for at, text in enumerate(texts) if squeezed(text) not in mapping]
        self._is_known = classes.recogniser()

    def guess(self, wanted: Collection[str]) -> list[str]:
        if "file" not in self.columns:
            self._take("file")
        for column in wanted:
            if column not in {"file", "label", *BOX_COLUMNS, *self.columns}:
                self._take(column)
        if "box" in wanted and {"outline", "mask"}.isdisjoint(self.columns):
            self._take_box()
        if "label" in wanted and {"diagnosis", "label"}.isdisjoint(self.columns):
            self._take("label")
            if "label" not in self.columns:
                self._take_flags()
        return [column if column in wanted else "" for column in self.columns]

    def cells_at(self, at: int) -> set[str]:
        return {row.cell(at) for row in self._rows} - {"", self.texts[at]}

    def naming_images(self) -> str | None:
        """Return a heading under which images are named, which tells a manifest from a stray."""
        for at, text in enumerate(self.texts):
            by_extension = any(map(filenames.has_image_extension, self.cells_at(at)))
            if by_extension or (at in self._unmapped and self._names_images(at)):
                return text
        return None

    def _candidates(self, column: str) -> list[int]:
        # Where each image is named after its patient, one heading stands for both.
        free = ("", "patient") if column == "file" else ("",)
        spelt = {at: plain(self.texts[at]) for at in self._unmapped if self.columns[at] in free}
        return [at for name in COLUMNS[column].likely.split() for at in spelt if spelt[at] == name]

    def _take(self, column: str) -> None:
        for at in self._candidates(column):
            if self._fits(at, column):
                self.columns[at] = column
                return

    def _fits(self, at: int, column: str) -> bool:
        if column in ("file", "mask"):
            return self._names_images(at)
        if column != "label":
            return True
        try:
            names = {name for text in self.cells_at(at) for name in cells.labels(text) or ()}
        except Refusal:
            return False
        if holds_flags(names) or not all(any(map(str.isalpha, name)) for name in names):
            return False
        return plain(self.texts[at]) not in _VAGUE or all(map(self._is_known, names))

    def _names_images(self, at: int) -> bool:
        """A few numbers may equal files' names by chance, so most have to fit."""
        texts = self.cells_at(at)
        if any(map(filenames.has_image_extension, texts)):
            return True
        found: set[str] = set()
        for text in texts:
            with suppress(Refusal):
                found.update(filter(filenames.may_be_image, self._folder.find(cells.path(text))))
        return bool(found) and 2 * len(found) >= min(len(self._rows), len(self._folder.images) / 2)

    def _take_box(self) -> None:
        if "x3" in map(plain, self.texts):  # the corners of a polygon
            return
        for form in BOXES:
            chosen: dict[int, str] = {}
            for column in form:
                if column not in self.columns:
                    free = [at for at in self._candidates(column) if at not in chosen]
                    # "box_width" wins over "width", which is then the image's.
                    free.sort(key=lambda at: plain(self.texts[at]) in ("width", "height"))
                    chosen |= dict.fromkeys(free[:1], column)
            if set(form) <= {*self.columns, *chosen.values()}:
                for at, column in chosen.items():
                    self.columns[at] = column
                return

    def _take_flags(self) -> None:
        """Take the yes-or-no columns that a diagnosis heads, or that adjoin "No Finding"."""
        for are_flags, group in groupby(
            range(len(self.texts)), lambda at: holds_flags(self.cells_at(at))
        ):
            run = [at for at in group if are_flags and at in self._unmapped]
            are_findings = any(classes.is_no_finding(self.texts[at]) for at in run)
            for at in run:
                text = self.texts[at]
                if self.columns[at] or len(text) <= _LONGEST_ABBREVIATION:
                    continue
                if are_findings or (self.cells_at(at) and self._is_known(text)):
                    self.columns[at] = "label"
