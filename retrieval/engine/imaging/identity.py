"""Tell whether free text repeats a patient's name or numbers.

Both sides are reduced to runs of lower-case letters and digits, so that "DOE^JOHN" is found in
"John Doe's" and "AB-12345" in "ab 12345". Matching is by equality alone, which means that it
works as well on keyed hashes of the words as on the words.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import permutations, product

_RUN = re.compile(r"[^\W\d_]+|\d+")
_LONGEST_PHRASE = 8  # runs, as in 1.2.34/AB-56-7
_SHORTEST_NAME = 3
_SHORTEST_NUMBER = 4
_SHORTEST_BARE_DIGITS = 5  # four would make a year of "ACC-2024"
_MOST_NAME_PARTS = 12
_TITLES = ("mr", "mrs", "ms", "miss", "mx", "dr", "patient", "name")

# Names that are also everyday words of a report. They count only after a title or beside
# another part of the name: Mr White may have a white matter lesion.
_ORDINARY = frozenset(
    """
    abdomen and black body bone brain breast brown case chest child cross day del der early
    female field free general gray green grey hand head high large left liver little long low lung
    major male man march mark mass may minor new normal old one patient right rose sharp short
    small stone strong study test the two van von ward weeks well west white will young
    """.split()  # noqa: SIM905
)
_PLACEHOLDERS = frozenset(
    {"anon", "anonymous", "anonymized", "anonymised", "none", "removed", "unknown"}
)
_NO_NUMBER = re.compile(
    "deidentified|redacted|deleted|hidden|withheld|masked|blinded|missing"
    "|not(available|given|recorded)|noid|xx+|0*"
)


def identity_words(names: Iterable[str], numbers: Iterable[str]) -> frozenset[str]:
    """Return the phrases that would give away these names, and these patient or case numbers."""
    words: set[str] = set()
    for name in names:
        parts = [run for run in _runs(name) if run not in _TITLES][:_MOST_NAME_PARTS]
        parts = [part for part in parts if part not in _PLACEHOLDERS]
        words.update(part for part in parts if _stands_alone(part))
        words.update(_ideographic_names(parts))
        pairs = (first + second for first, second in permutations(parts, 2))
        words.update(pair for pair in pairs if len(pair) > 3 and pair not in _ORDINARY)
        words.update(t + part for t in _TITLES for part in parts if part[1:] and part.isalpha())
    for number in numbers:
        runs = _runs(number)
        if len(whole := "".join(runs)) >= _SHORTEST_NUMBER:
            words.add(whole)
        digits = (run.lstrip("0") for run in runs if run.isdigit())
        words.update(run for run in digits if len(run) >= _SHORTEST_BARE_DIGITS)
    # "MR" is also a modality, and "MR head" no patient.
    innocent = {"mr" + word for word in ("head", "brain", "abdomen", "breast", "liver", "study")}
    return frozenset(words - _PLACEHOLDERS - _ORDINARY - innocent)


def words_of_identifier(identifier: str) -> frozenset[str]:
    """Return `identity_words` for what may be a name, a number or both, such as a table's cell."""
    return identity_words([_name_in(identifier)], [identifier] if _has_digit(identifier) else [])


def is_full_name(identifier: str) -> bool:
    parts = [run for run in _runs(_name_in(identifier)) if run not in _TITLES]
    return len(parts) > 1 and any(_stands_alone(each) and each not in _ORDINARY for each in parts)


def _name_in(identifier: str) -> str:
    """The letters of a code such as "brain-003" are no name, unlike those of "Doe_Jane_003"."""
    words: list[str] = []
    for word in re.split(r"[\s,^]+", identifier):
        titled = [run for run in _RUN.findall(word) if run.istitle() and run[1:]]
        words += [word] if not _has_digit(word) else titled if len(titled) > 1 else []
    return " ".join(words)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def is_placeholder(number: str) -> bool:
    """Is it what an anonymiser writes for every patient, such as "ANONYMOUS" or "000000"?"""
    whole = "".join(_runs(number))
    return whole in _PLACEHOLDERS or bool(_NO_NUMBER.fullmatch(whole))


def phrases(text: str) -> set[str]:
    """Return everything in a text that could equal one of `identity_words`."""
    return {phrase for phrase, _, _ in _placed_phrases(text)}


def repeats(text: str, identity: frozenset[str]) -> bool:
    return bool(identity) and not identity.isdisjoint(phrases(text))


def quoted(text: str, is_identity: Callable[[str], bool]) -> list[str]:
    """Return, once each and as they were typed, the words whose phrases give the patient away."""
    spans: list[list[int]] = []
    for start, end in sorted((s, e) for each, s, e in _placed_phrases(text) if is_identity(each)):
        if spans and start < spans[-1][1]:
            spans[-1][1] = max(end, spans[-1][1])
        else:
            spans.append([start, end])
    words = (" ".join(text[start:end].split()) for start, end in spans)
    return list({word.casefold(): word for word in words}.values())


def _placed_phrases(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each phrase, with where it starts and ends in the text."""
    folded = list(map(_folded_character, text))
    starts = [at for at, letters in enumerate(folded) for _ in letters]
    runs = list(_RUN.finditer("".join(folded)))
    for first, run in enumerate(runs):
        start, phrase = starts[run.start()], ""
        yield run[0].lstrip("0"), start, starts[run.end() - 1] + 1
        for following in runs[first : first + _LONGEST_PHRASE]:
            phrase += following[0]
            yield phrase, start, starts[following.end() - 1] + 1
        if _is_ideographic(run[0]):  # written without spaces
            for at, size in product(range(*run.span()), range(2, 6)):
                if at + size <= run.end():
                    yield run.string[at : at + size], starts[at], starts[at + size - 1] + 1


def _runs(text: str) -> list[str]:
    return _RUN.findall(_folded(text))


@lru_cache(4096)
def _folded_character(character: str) -> str:
    letters = unicodedata.normalize("NFKD", character.casefold())
    return "".join(each for each in letters if not unicodedata.combining(each))


def _folded(text: str) -> str:
    return "".join(map(_folded_character, text))


def _stands_alone(part: str) -> bool:
    return len(part) >= (_SHORTEST_BARE_DIGITS if part.isdigit() else _SHORTEST_NAME)


def _ideographic_names(parts: list[str]) -> list[str]:
    wide = [part for part in parts if _is_ideographic(part)]
    return [name for name in (*wide, "".join(wide[:2])) if len(name) >= 2]


def _is_ideographic(run: str) -> bool:
    return unicodedata.east_asian_width(run[0]) == "W"
