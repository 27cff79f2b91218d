"""Lists a folder by its tables: chooses among them, and accounts for what they leave out."""

import re
from collections.abc import Sequence
from itertools import combinations

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import grouping
from retrieval.transfer.reading import description, filenames, joining, labels, masks
from retrieval.transfer.reading.answers import Reading
from retrieval.transfer.reading.folders import Folder
from retrieval.transfer.reading.labels import FolderNames
from retrieval.transfer.reading.listing import MOST_NAMED, Listing
from retrieval.transfer.reading.manifest import Manifest, UnclearColumns
from retrieval.transfer.reading.mias import read_mias
from retrieval.transfer.reading.text import UnclearEncoding

_NO_IMAGES = "This table was not read: none of its columns names images that are here."
_PATIENT_FOLDER = re.compile(r"(?:^|/)(patient[ _-]?\d+)/", re.IGNORECASE)
_LABELS = {"diagnosis", "label", "pathology", "tumour"}


def read_tables(
    folder: Folder, files: Sequence[str], reading: Reading, *, named: bool = False
) -> tuple[Listing | None, dict[str, str]]:
    """Return the listing that these tables make, if any, and why each of the others is not read.

    `named` says that the user chose the table, whatever else its folder may hold.
    """
    # A sheet in a format that is not read often lies beside the copy that was saved from it.
    readable = [file for file in files if not file.casefold().endswith(filenames.UNREAD_TABLES)]
    usual = [file for file in readable or files if named or file.casefold().startswith("cases.")]
    vocabulary = exported = None
    if folder.has(description.NAME):
        vocabulary = description.read_vocabulary(folder.read_text_file(description.NAME))
        exported = {entry["name"] for entry in vocabulary["diagnoses"]}
    manifests, unread, unclear = [], {}, None
    for file in usual or files:
        try:
            if file.casefold().endswith(".txt"):
                listing = read_mias(file, folder.read_text_file(file))
                if listing.cases or listing.problems:
                    return listing, {}
            manifests.append(Manifest(file, folder, reading, exported=exported))
        except Refusal as refusal:
            if usual:
                raise
            is_columns = isinstance(refusal, UnclearColumns)
            unread[file] = _NO_IMAGES if is_columns else f"This table was not read. {refusal}"
            if isinstance(refusal, UnclearEncoding):
                unclear = Refusal(f"{file}: {refusal}")
            elif isinstance(refusal, UnclearColumns) and refusal.names_images:
                unread[file], unclear = f"This table was not read. {refusal}", refusal
    if not manifests:
        if unclear:
            raise unclear
        return None, unread
    chosen = _chosen(manifests)
    listing = joining.join(chosen)
    listing.vocabulary = vocabulary
    _complete(listing, chosen, folder, reading.folder_names, named=named)
    other = f"This table was not read, since {listing.name} is the manifest."
    read = {manifest.name for manifest in chosen}
    return listing, {file: unread.get(file, other) for file in files if file not in read}


def _chosen(manifests: list[Manifest]) -> list[Manifest]:
    """Tables are read together if they list different images, or say different things of them."""
    manifests = [each for each in manifests if each.files] or manifests
    certain = [each for each in manifests if "file" not in each.likely]
    for first, second in combinations(certain or manifests, 2):
        overlap = not (first.files and first.files.isdisjoint(second.files))
        if overlap and (certain or _texts(first) == _texts(second)):
            raise Refusal(
                f"Both {first.name} and {second.name} could be the manifest. Name or keep only one."
            )
    # The longest goes first, since a table of lesions knows less of which diagnosis is primary.
    return sorted(certain or manifests, key=lambda each: -len(each.files))


def _texts(manifest: Manifest) -> set[str]:
    return {heading.text for heading in manifest.headings if heading.column}


def _complete(
    listing: Listing,
    manifests: list[Manifest],
    folder: Folder,
    folder_names: FolderNames,
    *,
    named: bool,
) -> None:
    """A manifest says everything, but a collection's own table leaves some to its folders."""
    is_foreign = any(each.has_strayed or each.likely & {"file", "label"} for each in manifests)
    listed = {file for each in manifests for file in each.files}
    images = folder.images_beside(listed) if named and not is_foreign else folder.images
    if is_foreign and listing.columns.isdisjoint({"outline", "mask"}):
        of_image = masks.pair(folder, images).of_image
        for row in listing.rows:
            if found := of_image.get(row.values["file"]):
                row.values["mask"] = found
    files = [next(iter(case.rows)) for case in listing.cases]
    if listing.columns.isdisjoint(_LABELS) and (is_foreign or folder_names == "diagnoses"):
        described = labels.described(listing, files, folder_names, may_ask=False)
        for case, values in zip(listing.cases, described, strict=True):
            case.values = values | case.values
    if is_foreign and "patient" not in listing.columns:
        for case, file in zip(listing.cases, files, strict=True):
            if patient := _PATIENT_FOLDER.search(file):
                case.values["patient"] = patient[1]
    listed.update(mask for row in listing.rows for mask in row.values.get("mask", ()))
    unlisted = [name for name in images if name not in listed]
    dicom = filter(filenames.may_be_dicom, unlisted[:MOST_NAMED])
    studies = grouping.group(map(folder.source, dicom)).studies
    listing.identity = frozenset().union(*(study.identity for study in studies))
    listing.skip(unlisted, f"It is unlisted: no row of {listing.name} names it.")
