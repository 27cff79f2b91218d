"""Each function reads one cell as people type it. None means that the cell says "unknown"."""

import json
import math
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import Display, Frame, Placement, identity, render
from retrieval.engine.imaging.header import OLDEST_AGE
from retrieval.engine.regions import Polygons

T = TypeVar("T")

_UNKNOWN = {"", "n/a", "#n/a", "na", "nan", "null", "unknown", "not known", "?", "—", "–"}
_LONGEST_NAME = 200
_LONGEST_SERIES_NAME = 100
_GAPS = re.compile(r"[\s_\-\u200b\ufeff]+")
_AGE = re.compile(r"(?:>=?|≥)? ?(\d{1,3}(?:[.,]\d{1,15})?(?:e\+?0?[012])?) ?(\+|[a-z/. ]*)")
_AGE_UNITS = {
    **dict.fromkeys(["", "+", "y", "yo", "y/o", "yr", "yrs", "year", "years"], 1.0),
    **dict.fromkeys(["mo", "month", "months"], 12.0),
    **dict.fromkeys(["w", "week", "weeks"], 52.2),
    **dict.fromkeys(["d", "day", "days"], 365.25),
}
_MODALITIES = {
    **{"mri": "MR", "ultrasound": "US", "uss": "US", "mammogram": "MG", "mammography": "MG"},
    **{"x ray": "DX", "xray": "DX", "xr": "DX", "radiograph": "DX", "cxr": "DX", "pet": "PT"},
}
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_AS_EXPORTED = "must be left as the export wrote it, or blank"


def folded(text: str) -> str:
    """Drop the differences of case, spacing and hyphens that carry no meaning."""
    return _GAPS.sub(" ", unicodedata.normalize("NFKC", text).casefold()).strip()


def is_unknown(text: str) -> bool:
    return len(text) < 100 and folded(text) in _UNKNOWN


def prose(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub("\r\n?", "\n", text)).strip()


def name(text: str) -> str | None:
    return None if is_unknown(text) else " ".join(prose(text).split())


def is_placeholder(text: str) -> bool:
    """Zeros are left in: they may be an age, or the first patient's number."""
    return is_unknown(text) or (identity.is_placeholder(text) and "0" not in text)


def identifier(text: str) -> str | None:
    return None if is_placeholder(text) else name(text)


def split(text: str) -> tuple[str, ...]:
    """Return the names that `|` separates. `\\|` is that sign inside a name."""
    parts = (name(part.replace("\\|", "|")) for part in re.split(r"(?<!\\)\|", text))
    return distinct(filter(None, parts))


def joined(names: Iterable[str]) -> str:
    """Write a cell that `split` reads."""
    return " | ".join(each.replace("|", "\\|") for each in names)


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for each in names:
        first.setdefault(each.casefold(), each)
    return tuple(first.values())


def names(text: str) -> tuple[str, ...] | None:
    listed = split(text)
    if not all(len(each) <= _LONGEST_NAME and re.search(r"\w", each) for each in listed):
        raise Refusal(f"must be names of at most {_LONGEST_NAME} characters, with | between them")
    return listed or None


def series_name(text: str) -> str | None:
    if len(text) > _LONGEST_SERIES_NAME:
        raise Refusal(f"must be at most {_LONGEST_SERIES_NAME} characters")
    return name(text)


def labels(text: str) -> tuple[str, ...] | None:
    """Read labels as programs write them too: `Pleural_Thickening`, or `['Mass', 'Cyst']`."""
    if re.fullmatch(r"\[(\s*'[^']*',?)*\]", text):
        text = joined(re.findall("'([^']*)'", text))
    return names(text.replace("_", " "))


def path(text: str) -> str:
    relative = posixpath.normpath(text.replace("\\", "/"))
    if re.match(r"/|[A-Za-z]+:/|\.\.(/|$)", relative):
        raise Refusal("must be a path inside the manifest's folder, and relative to it")
    return relative


def paths(text: str) -> tuple[str, ...] | None:
    return tuple(path(part.strip()) for part in text.split("|") if not is_unknown(part)) or None


def choice(meanings: dict[T, str]) -> Callable[[str], T | None]:
    """Return a reader for values that have several spellings, the usual one first."""
    spelt = {word: value for value, words in meanings.items() for word in words.split(", ")}
    usual = ", ".join(words.split(", ")[0] for words in meanings.values())

    def read(text: str) -> T | None:
        if is_unknown(text):
            return None
        if (word := folded(text).rstrip(".")) not in spelt:
            raise Refusal(f"must be {usual} or blank")
        return spelt[word]

    return read


yes_or_no = choice(
    {True: "yes, y, true, t, 1, 1.0, present", False: "no, n, false, f, 0, 0.0, absent"}
)
pathology = choice({"benign": "benign, b, benign without callback", "malignant": "malignant, m"})
sex = choice({"F": "f, female, woman", "M": "m, male, man"})
certainty = choice(
    {
        "proven": "proven, proved, confirmed, biopsy, histology",
        "follow-up": "follow up, followup",
        "probable": "probable, likely",
    }
)
state = choice(
    {
        "draft": "draft",
        "review": "in review, review",
        "published": "published",
        "withdrawn": "withdrawn",
    }
)
difficulty = choice({"easy": "easy", "moderate": "moderate, medium", "hard": "hard, difficult"})
side = choice({"left": "left, l", "right": "right, r", "both": "both, b, bilateral"})
view = choice(
    {code: code.lower() for code in ("AP", "PA", "CC", "MLO", "ML", "LM", "XCCL", "oblique")}
    | {"lateral": "lateral, lat, ll, rl"}
)
sample_type = choice({kind: kind for kind in ("int8", "int16", "int32", "uint32")})


def flag(text: str) -> bool | None:
    """Read a yes or a no, where -1 means that the labeller was unsure."""
    return None if text in ("-1", "-1.0") else yes_or_no(text)


def age(text: str) -> int | None:
    if is_placeholder(text):
        return None
    words = " ".join(text.casefold().split()).removesuffix(" old")
    match = _AGE.fullmatch(re.sub(r"^(0\d\d)m$", r"\1mo", words))  # 018M, as in DICOM
    if match and (per_year := _AGE_UNITS.get(match[2].replace(".", ""))):
        years = float(match[1].replace(",", ".")) / per_year
        if years <= 125:
            return min(int(years), OLDEST_AGE)
    raise Refusal("must be a number of years, from 0 to 125")


def modality(text: str) -> str | None:
    if is_unknown(text):
        return None
    code = _MODALITIES.get(folded(text), text.upper())
    if not re.fullmatch("[A-Z]{2,8}", code):
        raise Refusal("must be a code such as CT, MR, US, MG or DX")
    return code


def _numbers(text: str) -> list[float]:
    """Read a pair, in which a comma is a decimal mark if something else parts the two."""
    parts = text.replace(", ", " ").split()
    parts = parts[0].split(",") if len(parts) == 1 else [part.replace(",", ".") for part in parts]
    if all(len(part) < 30 and _NUMBER.fullmatch(part) for part in parts):
        return [value for part in parts if math.isfinite(value := float(part))]
    return []


def number(text: str) -> float | None:
    if is_unknown(text):
        return None
    text = unicodedata.normalize("NFKC", text).removesuffix("px").strip()
    found = [] if re.fullmatch(r"[1-9]\d?,\d{3}", text) else _numbers(text.replace(",", "."))
    if len(found) != 1:
        raise Refusal("must be a number, with no comma or other mark for thousands")
    return found[0]


def box(text: str) -> list[float] | None:
    if is_unknown(text):
        return None
    if len(found := _numbers(re.sub(r"[][(),;]", " ", text))) != 4:
        raise Refusal("must be four numbers: x, y, width and height")
    return found


def outline(text: str) -> Polygons | None:
    """Read `x y;x y;…`, several joined by `|`, as polygons in pixels."""
    if is_unknown(text):
        return None
    polygons = [
        [_numbers(corner) for corner in polygon.split(";") if corner.strip()]
        for polygon in text.split("|")
        if polygon.strip()
    ]
    if not all(len(corners) >= 3 and {*map(len, corners)} == {2} for corners in polygons):
        raise Refusal("must be three or more corners, written as x y;x y;x y")
    return polygons


def spacing(text: str) -> tuple[float, float] | None:
    if is_unknown(text):
        return None
    text = unicodedata.normalize("NFKC", text).removesuffix("mm").strip()
    if re.fullmatch(r"[1-9]\d*,\d+", text):
        raise Refusal("must not have a comma that may part two numbers: write 1.5, or 1 5")
    sides = _numbers(re.sub(r"^0,(?=\d+$)", "0.", text).replace("\\", " "))
    if len(sides) not in (1, 2) or min(sides) <= 0:
        raise Refusal("must be the millimetres between rows and between columns, as in 0.5 0.5")
    return sides[0], sides[-1]


def display(text: str) -> dict[str, Any]:
    """Read display settings, and try them out: they are applied whenever the image is shown."""
    try:
        settings = Display.from_json(json.loads(text))
        json.dumps(settings.to_json(), allow_nan=False)
        if not 1 / 20 <= settings.aspect <= 20:
            raise ValueError
        with np.errstate(divide="raise", invalid="raise"):
            render(Frame(np.eye(2, dtype=np.uint8), settings))
    except Exception as error:  # whatever is wrong with them, they cannot be used
        raise Refusal(_AS_EXPORTED) from error
    return settings.to_json()


def annotations(text: str) -> list[dict[str, Any]] | None:
    listed = _json(text)
    if not (isinstance(listed, list) and all(isinstance(each, dict) for each in listed)):
        raise Refusal(_AS_EXPORTED)
    return listed or None


def placement(text: str) -> dict[str, Any] | None:
    try:
        place = Placement.from_json(_json(text))
        is_sound = (
            all(re.fullmatch(r"[\w /+-]{0,32}", word) for word in (place.view, *place.orientation))
            and place.side in ("", "left", "right", "both")
            and len(place.orientation) in (0, 2)
            and len(place.origin) in (0, 3)
            and len(place.cosines) in (0, 6)
            and all(len(scale) == 6 for scale in place.scales)
            and all(map(math.isfinite, chain(place.origin, place.cosines, *place.scales)))
        )
    except (TypeError, AttributeError, OverflowError):
        is_sound = False
    if not is_sound:
        raise Refusal(_AS_EXPORTED)
    return place.to_json() or None


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Refusal(_AS_EXPORTED) from None
