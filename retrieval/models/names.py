"""When two wordings are the same name."""

import re
import unicodedata
from functools import lru_cache

_WORD = re.compile(r"\w+")
_SPELLINGS = {"tumor": "tumour", "tumors": "tumours"}
#: British endings and ligatures, and plurals. Words of under five letters may be abbreviations.
_LOOSER = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        ("[ao]e(?=.)", "e"),
        ("(?<=[^s])ies$", "y"),
        ("(?<=[^ious])s$", ""),
        ("s(?:is|e)$", "s"),  # stenosis and stenoses, abscess and abscesses
        ("our$", "or"),
        ("tre$", "ter"),
        ("is(?=ed$|ing$|ation$)", "iz"),
        ("^leuc", "leuk"),
    ]
]
_SHORT_SPELLINGS = {"disk": "disc", "gray": "grey"}
_POSSESSIVE = re.compile(r"['’]s\b", re.IGNORECASE)
_ACCENT = re.compile("[\u0300-\u036f]")
_OF = re.compile(r"(.+?) of (?:the )?(.+)")
_ABBREVIATED = re.compile(r"(.+?)\s*\((?=.?[A-Z].?[A-Z0-9])([\w/&+-]{2,10})\)\s*")


def words(text: str) -> list[str]:
    """Split text into words that ignore letter case, punctuation and the spelling of "tumour"."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return [_SPELLINGS.get(word, word) for word in _WORD.findall(folded)]


def fold(name: str) -> str:
    """Return the form in which two names of one term are equal."""
    # The signs tell terms apart: HER2+ is not HER2-.
    signed = re.sub(r"-(?!\w)(?<=\w-)", " negative ", name.replace("+", " positive "))
    return " ".join(words(signed))


def loosen(name: str) -> str:
    """Return the form in which two wordings mean the same, though they stay different names.

    It ignores accents, hyphens, plurals, possessives and British spellings, and reads
    "adenocarcinoma of the lung" as "lung adenocarcinoma".
    """
    letters = unicodedata.normalize("NFKD", _POSSESSIVE.sub("", name).replace("_", " "))
    folded = fold(_ACCENT.sub("", letters))
    while parts := _OF.fullmatch(folded):
        folded = f"{parts[2]} {parts[1]}"
    return "".join(map(_loosened_word, folded.split()))


@lru_cache(2**14)
def _loosened_word(word: str) -> str:
    if len(word) < 5:
        return _SHORT_SPELLINGS.get(word, word)
    for pattern, plain in _LOOSER:
        word = pattern.sub(plain, word)
    return word


def readings(name: str) -> list[str]:
    """Return a name, then the two that "Ductal carcinoma in situ (DCIS)" also gives."""
    parts = _ABBREVIATED.fullmatch(name)
    return [name, *(parts.groups() if parts else ())]
