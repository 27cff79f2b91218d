"""Lists files that have no manifest: DICOM by study, and pictures by the folder they are in."""

from collections.abc import Mapping
from typing import Any

from retrieval.engine.imaging import NotAnImage, grouping
from retrieval.transfer.reading import filenames, labels, masks
from retrieval.transfer.reading.folders import Folder
from retrieval.transfer.reading.labels import FolderNames
from retrieval.transfer.reading.listing import ListedCase, Listing, Row

_TEXT_FILE = "Text files are not read. If it is a table of the images, save it as .csv."


def read_loose(
    name: str, folder: Folder, folder_names: FolderNames, unread_tables: Mapping[str, str]
) -> Listing:
    """`unread_tables` says why each table in the folder is not its manifest."""
    pairing = masks.pair(folder, folder.images)
    files = sorted(set(folder.names) - pairing.masks - unread_tables.keys())
    found = grouping.group(map(folder.source, files))
    listing = Listing(name, identity=frozenset().union(*(s.identity for s in found.studies)))
    for table, cause in unread_tables.items():
        listing.skip([table], cause)
    for file, refusal in found.skipped:
        if not isinstance(refusal, NotAnImage) or filenames.is_plain_picture(file):
            listing.problems.append(listing.problem(Row(0, {"file": file}), str(refusal)))
        else:
            listing.skip([file], _TEXT_FILE if file.casefold().endswith(".txt") else str(refusal))
    studies = [study for study in found.studies if study.stacks]
    described = labels.described(
        listing,
        [study.stacks[0].files[0][0].name for study in studies],
        folder_names,
        has_dicom=any(study.header.format == "DICOM" for study in studies),
    )
    for values, study in zip(described, studies, strict=True):
        case = ListedCase(values, study=study.key)
        for number, stack in enumerate(study.stacks):
            for source, _ in stack.files:
                row: dict[str, Any] = {"file": source.name, "stack": number}
                if source.name in pairing.of_image:
                    row["mask"] = pairing.of_image[source.name]
                case.rows.setdefault(source.name, Row(0, row))
        listing.cases.append(case)
    used = {mask for row in listing.rows for mask in row.values.get("mask", ())}
    listing.skip(sorted(pairing.masks - used), "It is a mask, and its image was not found.")
    return listing
