"""Splitting a typed query into operators, terms and words."""

import re
from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import and_
from typing import NamedTuple

from retrieval.engine.errors import Refusal
from retrieval.engine.straining import Condition
from retrieval.index.catalogue import Catalogue
from retrieval.models import Pathology
from retrieval.models.names import fold
from retrieval.search import conditions

_LONGEST_TERM = 24  # in words and brackets
_LONGEST_WORDING = 12
_QUOTES = '"“”'
_MINUS = r"(?<![^\s(])-(?=[^\s\d-])"  # before a word, as in web searches
_PIECE = re.compile(
    rf"""["“”][^"“”]*["“”]?|[()]|&+|\|+|(?:non\s+)?\w+(?:[-'’./]\w+)*[-+]?|!|{_MINUS}""",
    re.IGNORECASE,
)
_OPERATORS = {
    **dict.fromkeys(["and", "with", "but", "&", "&&"], "and"),
    **dict.fromkeys(["or", "|", "||"], "or"),
    **dict.fromkeys(["not", "no", "without", "!", "-"], "not"),
    "(": "(",
    ")": ")",
}
LABELS: dict[str, Callable[[Catalogue], Condition]] = {
    **dict.fromkeys(["tumour", "tumours", "mass", "masses"], conditions.tumour),
    **{name: partial(conditions.pathology, name=name) for name in Pathology.values},
    "non malignant": lambda catalogue: ~conditions.pathology(catalogue, Pathology.MALIGNANT),
}


class Mistake(Refusal):
    """A fault in a query, and where it is."""

    def __init__(self, problem: str, text: str, start: int, end: int) -> None:
        super().__init__(f"{problem} (at character {start + 1} of the query).")
        self.problem = problem
        self.before, self.at, self.after = text[:start], text[start:end], text[end:]


class Lexeme(NamedTuple):
    #: An operator; "label" for a type, modality, P2 or P3; "words" for any other operand; "end".
    kind: str
    start: int
    end: int
    condition: Condition | None = None


def read(text: str, catalogue: Catalogue) -> list[Lexeme]:
    lexemes = _with_other_wordings(text, list(_as_typed(text, catalogue)), catalogue)
    return [*lexemes, Lexeme("end", len(text), len(text))]


def _as_typed(text: str, catalogue: Catalogue) -> Iterator[Lexeme]:
    pieces = list(_PIECE.finditer(text))
    while pieces:
        first = pieces[0]
        if first[0][0] in _QUOTES:
            lexeme = _quoted(text, first, catalogue)
        else:
            lexeme = _longest_term(text, pieces, catalogue) or _word(text, first, catalogue)
        yield lexeme
        pieces = [piece for piece in pieces if piece.start() >= lexeme.end]


def _longest_term(text: str, pieces: list[re.Match[str]], catalogue: Catalogue) -> Lexeme | None:
    start, terms = pieces[0].start(), catalogue.terms
    for end in (piece.end() for piece in reversed(pieces[:_LONGEST_TERM])):
        if not _may_be_a_name(text[start:end]):
            continue
        if (folded := fold(text[start:end])) in LABELS:
            return Lexeme("label", start, end, LABELS[folded](catalogue))
        if type_id := terms.type_named.get(folded):
            return Lexeme("label", start, end, conditions.of_type(catalogue, [type_id]))
        if folded in terms.diagnosis_named:
            return Lexeme("words", start, end, conditions.diagnosis(catalogue, folded))
        if folded in conditions.MODALITY_WORDS or folded.upper() in catalogue.modalities:
            return Lexeme("label", start, end, conditions.modality(catalogue, folded))
    return None


def _may_be_a_name(span: str) -> bool:
    """A name may hold brackets and operators: "carcinoma of no special type (NST)"."""
    is_broken = re.search(rf"^\W|[{_QUOTES}&|!]|\($|{_MINUS}| -$", span)
    return span.count("(") == span.count(")") and not is_broken


def _word(text: str, piece: re.Match[str], catalogue: Catalogue) -> Lexeme:
    if operator := _OPERATORS.get(piece[0].casefold()):
        return Lexeme(operator, *piece.span())
    if not (folded := fold(piece[0])):
        raise Mistake("This is not a word or an operator", text, *piece.span())
    return Lexeme("words", *piece.span(), conditions.words(catalogue, folded))


def _quoted(text: str, piece: re.Match[str], catalogue: Catalogue) -> Lexeme:
    if len(piece[0]) < 2 or piece[0][-1] not in _QUOTES:
        raise Mistake("This quote is never closed", text, piece.start(), piece.start() + 1)
    if not (folded := fold(piece[0])):
        raise Mistake("These quotes hold no words", text, *piece.span())
    if " " in folded and (type_id := catalogue.terms.type_named.get(folded)):
        return Lexeme("label", *piece.span(), conditions.of_type(catalogue, [type_id]))
    return Lexeme("words", *piece.span(), conditions.words(catalogue, folded))


def _with_other_wordings(
    text: str, lexemes: list[Lexeme], catalogue: Catalogue
) -> Iterator[Lexeme]:
    """Join the longest runs that are another name of something that cases have.

    Such a run finds those cases besides what its words find. Labels alone are never joined, so
    `brain tumour` keeps to the recorded type and tumour, whatever diagnosis bears that name.
    """
    while lexemes:
        runs = (lexemes[:length] for length in range(min(len(lexemes), _LONGEST_WORDING), 0, -1))
        joined = next(filter(None, (_joined(text, run, catalogue) for run in runs)), lexemes[0])
        yield joined
        lexemes = [lexeme for lexeme in lexemes if lexeme.start >= joined.end]


def _joined(text: str, run: list[Lexeme], catalogue: Catalogue) -> Lexeme | None:
    start, end = run[0].start, run[-1].end
    if not (run[0].condition and any(lexeme.kind == "words" for lexeme in run)):
        return None
    meant = _may_be_a_name(text[start:end]) and conditions.meant_by(catalogue, text[start:end])
    if not meant:
        return None
    parts = [lexeme.condition for lexeme in run if lexeme.condition]
    if len(parts) == len(run):  # otherwise it has an operator, which here is only a word
        meant = reduce(and_, parts) | Condition.of(meant.holds)
    return Lexeme("words", start, end, meant)
