"""The images of a manifest as queries. Their labels are never read."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retrieval.engine import imaging
from retrieval.engine.errors import Refusal
from retrieval.engine.regions import Polygons
from retrieval.transfer.reading.answers import Reading
from retrieval.transfer.reading.columns import BOX_COLUMNS
from retrieval.transfer.reading.folders import DiskFolder, Folder
from retrieval.transfer.reading.lesions import outlines_of
from retrieval.transfer.reading.manifest import Manifest


@dataclass(frozen=True)
class ListedQuery:
    #: The `file` cell, as it was written.
    name: str
    folder: Folder
    values: dict[str, Any] | Refusal

    def load(self) -> tuple[imaging.Frame, Polygons]:
        """Return the frame to search with and its region, or raise what is wrong with the row."""
        if isinstance(self.values, Refusal):
            raise self.values
        with self.folder.open(self.values["file"]) as file:
            frame, _ = imaging.decode_key(file)
        return frame, outlines_of(self.values, self.folder, frame)


def read_queries(path: Path, use_regions: bool = False) -> Iterator[ListedQuery]:
    if not path.is_file():
        raise Refusal(f"{path} is not a manifest file.")
    folder = DiskFolder(path.resolve().parent)
    columns = ["file", "outline", "mask", *BOX_COLUMNS] if use_regions else ["file"]
    manifest = Manifest(path.resolve().name, folder, Reading(), only=columns)
    for record, values in manifest.rows:
        yield ListedQuery(manifest.file_cell(record) or f"line {record.line}", folder, values)
