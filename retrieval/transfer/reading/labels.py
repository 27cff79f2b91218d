"""Reads folder names as diagnoses. As often, folders are named after patients."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import identity
from retrieval.transfer.reading import cells, classes
from retrieval.transfer.reading.listing import Listing, Problem

FolderNames: TypeAlias = Literal["auto", "diagnoses", "ignore"]

#: Folders that only arrange files, as a PACS or a data set names them.
_ARRANGING = re.compile(
    r"((dicom\w*|dcm|ihe pdi|images?|imgs?|im|pictures?|photos?|scans?|files?|data(set)?|export"
    r"|train(ing)?|test(ing)?|val(id(ation)?)?|stud(y|ies)|series|st|se|sr|pa|pat|pt|patients?"
    r"|cases?|ct|mri?|us|new folder|unsorted|other|misc|[a-z])[ .\d]*|[ .\d]+|.*\.zip)"
)
_NAMES_TRIED = 200


class UnclearFolders(Refusal):
    def __init__(self) -> None:
        super().__init__(
            "Not every folder's name is in the vocabulary, and one might be a patient's. "
            "Say whether the folders are named after diagnoses."
        )


def described(
    listing: Listing,
    files: Sequence[str],
    folder_names: FolderNames,
    *,
    has_dicom: bool = False,
    may_ask: bool = True,
) -> list[dict[str, Any]]:
    """Return what its folders say of each case, given one of its files."""
    paths = [file.split("/")[:-1] for file in files]
    listing.has_folders = any(paths)
    nothing: list[dict[str, Any]] = [{} for _ in files]
    if folder_names == "ignore" or not listing.has_folders:
        return nothing
    is_diagnosis = classes.recogniser()
    names = _sorting_names(paths, is_diagnosis, forced=folder_names == "diagnoses")
    named = sorted(set(names) - {""})
    doubt = ""
    if any(identity.repeats(name, listing.identity) and not is_diagnosis(name) for name in named):
        doubt = "their names repeat a patient's name or number."
    elif folder_names == "auto" and not all(map(is_diagnosis, named)):
        # A PACS names its folders as it likes.
        if may_ask and (not has_dicom or any(map(is_diagnosis, named[:_NAMES_TRIED]))):
            raise UnclearFolders
        doubt = "not all are named after one. If they are, set “folders” to “diagnoses”."
    if doubt:
        listing.skipped.append(Problem("folders", 0, f"They give no diagnosis: {doubt}"))
        return nothing
    inner = [
        [each for each in path[path.index(name) + 1 :] if not _is_arranging(each)] if name else []
        for name, path in zip(names, paths, strict=True)
    ]
    if not all(all(map(is_diagnosis, folders)) for folders in inner):
        cause = "Inside a class's folder, only names in the vocabulary are read as diagnoses."
        listing.skipped.append(Problem("folders", 0, cause))
    return [
        _values_of([name, *filter(is_diagnosis, folders)])
        for name, folders in zip(names, inner, strict=True)
    ]


def _is_arranging(name: str) -> bool:
    return bool(_ARRANGING.fullmatch(cells.folded(name)))


def _sorting_names(
    paths: Sequence[list[str]], is_diagnosis: Callable[[str], bool], *, forced: bool
) -> list[str]:
    """Name each case after its folder at the first level that sorts the cases into classes."""
    sole = [""] * len(paths)
    for level in range(max(map(len, paths), default=0)):
        names = [path[level] if level < len(path) else "" for path in paths]
        names = ["" if _is_arranging(name) else name for name in names]
        if len({cells.folded(name) for name in names} - {""}) > 1:
            return names
        if is_diagnosis(max(names)):
            sole = names
    if forced and not any(sole):
        shared = len(posixpath.commonprefix([path[:-1] for path in paths]))
        return [path[shared] if path else "" for path in paths]
    return sole


def _values_of(folders: Sequence[str]) -> dict[str, Any]:
    """Return what nested folders say, as in benign/fibroadenoma. The outer diagnosis prevails."""
    names = (cells.name(folder.replace("_", " ")) for folder in folders)
    values = classes.settled({"label": tuple(filter(None, names))})
    values.pop("further_diagnoses", None)
    return values
