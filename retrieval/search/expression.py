"""Typed α queries, such as `mammogram and tumour and not benign`.

query   = clause {"or" clause}
clause  = operand {["and" | "with"] operand}
operand = ("not" | "no" | "without" | "-") operand | "(" query ")" | term | word | quoted phrase
"""

import difflib
import re
from dataclasses import dataclass
from typing import NamedTuple

from retrieval.engine.errors import Refusal
from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import PATHOLOGY_CODES
from retrieval.models.names import fold
from retrieval.search.conditions import All, Condition, Label, Not, Phrase, any_of

MAX_LENGTH = 500
MAX_NESTING = 20
_LONGEST_TERM = 24  # in words and brackets

_MINUS = r"(?<![^\s(])-(?=[^\s\d-])"  # before a word, as in web searches
_TOKEN = re.compile(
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
_LABELS: dict[str, Condition] = {
    **dict.fromkeys(["tumour", "tumours", "mass", "masses"], Label("tumour", (1,))),
    **{name: Label("pathology", (code,)) for name, code in PATHOLOGY_CODES.items()},
    "non malignant": Not(Label("pathology", (PATHOLOGY_CODES["malignant"],))),
}
_MODALITY_WORDS = {
    "mri": ("MR", "MRI"),
    "ultrasound": ("US",),
    **dict.fromkeys(["x ray", "xray", "radiograph"], ("DX", "CR")),
}


class Mistake(Refusal):
    """A fault in a query, and where it is."""

    def __init__(self, problem: str, text: str, start: int, end: int) -> None:
        super().__init__(f"{problem} (at character {start + 1} of the query).")
        self.problem = problem
        self.before, self.at, self.after = text[:start], text[start:end], text[end:]


class _Token(NamedTuple):
    kind: str  # an operator, "operand" or "end"
    start: int
    end: int
    condition: Condition | None = None


@dataclass(frozen=True)
class Expression:
    #: The parts that must all hold, each with its text, so that the funnel can show them apart.
    parts: list[tuple[str, Condition]]
    #: The words and phrases that are no term of the vocabulary.
    phrases: list[Phrase]


def parse(text: str, catalogue: Catalogue) -> Expression:
    if len(text) > MAX_LENGTH:
        raise Refusal(f"A query may have at most {MAX_LENGTH} characters.")
    tokens = _tokens(text, catalogue)
    phrases = [token.condition for token in tokens if isinstance(token.condition, Phrase)]
    return Expression(_Parser(text, tokens).whole() if text.strip() else [], phrases)


def nearest_word(phrase: Phrase, catalogue: Catalogue) -> str | None:
    """Return the known word that a misspelt one is most like."""
    names = [*_LABELS, *catalogue.vocabulary.type_named, *catalogue.vocabulary.diagnosis_named]
    known = {word for name in names for word in name.split()} - {phrase.folded}
    return next(iter(difflib.get_close_matches(phrase.folded, sorted(known), 1, 0.75)), None)


def modality(name: str, catalogue: Catalogue) -> Label:
    names = _MODALITY_WORDS.get(fold(name), (name.strip().upper(),))
    held = enumerate(catalogue.modalities)
    return Label("modality", tuple(code for code, known in held if known in names))


def _term(folded: str, catalogue: Catalogue) -> Condition | None:
    vocabulary = catalogue.vocabulary
    if folded in _LABELS:
        return _LABELS[folded]
    if folded in vocabulary.type_named:
        return Label("type", (vocabulary.type_named[folded].pk,))
    if folded in vocabulary.diagnosis_named:
        return Label("diagnosis", tuple(vocabulary.diagnoses_with(folded)))
    if folded in _MODALITY_WORDS or folded.upper() in catalogue.modalities:
        return modality(folded, catalogue)
    return None


def _tokens(text: str, catalogue: Catalogue) -> list[_Token]:
    pieces, tokens = list(_TOKEN.finditer(text)), []
    while pieces:
        first = pieces[0]
        used, condition = _longest_term(text, pieces, catalogue)
        if first[0][0] in '"“”':
            used, condition = 1, _quoted(text, first, catalogue)
        kind = "operand" if condition else _OPERATORS.get(first[0].casefold(), "operand")
        if kind == "operand" and not condition:
            if not fold(first[0]):
                raise Mistake("This is not a word or an operator", text, *first.span())
            condition = Phrase(fold(first[0]))
        tokens.append(_Token(kind, first.start(), pieces[used - 1].end(), condition))
        del pieces[:used]
    return [*tokens, _Token("end", len(text), len(text))]


def _longest_term(
    text: str, pieces: list[re.Match[str]], catalogue: Catalogue
) -> tuple[int, Condition | None]:
    """A term's name may hold brackets and operators: "carcinoma of no special type (NST)"."""
    if fold(pieces[0][0]):
        for used in range(min(len(pieces), _LONGEST_TERM), 0, -1):
            span = text[pieces[0].start() : pieces[used - 1].end()]
            is_broken = re.search(rf'["“”&|!]|\($|{_MINUS}| -$', span)
            whole = span.count("(") == span.count(")") and not is_broken
            if whole and (condition := _term(fold(span), catalogue)):
                return used, condition
    return 1, None


def _quoted(text: str, piece: re.Match[str], catalogue: Catalogue) -> Condition:
    if len(piece[0]) < 2 or piece[0][-1] not in '"“”':
        raise Mistake("This quote is never closed", text, piece.start(), piece.start() + 1)
    if not (folded := fold(piece[0])):
        raise Mistake("These quotes hold no words", text, *piece.span())
    if " " in folded and folded in catalogue.vocabulary.type_named:
        return Label("type", (catalogue.vocabulary.type_named[folded].pk,))
    return Phrase(folded)


class _Parser:
    def __init__(self, text: str, tokens: list[_Token]) -> None:
        self._text, self._tokens, self._at = text, tokens, 0

    def whole(self) -> list[tuple[str, Condition]]:
        parts = self._query(depth=0)
        if self._next.kind != "end":
            raise self._mistake("This bracket closes nothing", self._next)
        return parts

    @property
    def _next(self) -> _Token:
        return self._tokens[self._at]

    def _take(self, kind: str) -> bool:
        found = self._next.kind == kind
        self._at += found
        return found

    def _text_since(self, start: int) -> str:
        return self._text[start : self._tokens[self._at - 1].end]

    def _mistake(self, problem: str, token: _Token) -> Mistake:
        return Mistake(problem, self._text, token.start, token.end)

    def _query(self, depth: int) -> list[tuple[str, Condition]]:
        start, clauses = self._next.start, [self._clause(depth)]
        while self._take("or"):
            clauses.append(self._clause(depth))
        if len(clauses) == 1:
            return clauses[0]
        return [(self._text_since(start), any_of(tuple(map(_together, clauses))))]

    def _clause(self, depth: int) -> list[tuple[str, Condition]]:
        parts = []
        while True:
            start, condition = self._next.start, self._operand(depth)
            parts.append((self._text_since(start), condition))
            if self._next.kind in ("or", ")", "end"):
                return parts
            self._take("and")

    def _operand(self, depth: int) -> Condition:
        token = self._next
        if depth > MAX_NESTING:
            raise self._mistake(f"A query may nest at most {MAX_NESTING} deep", token)
        if self._take("not"):
            return Not(self._operand(depth + 1))
        if self._take("("):
            inner = _together(self._query(depth + 1))
            if not self._take(")"):
                raise self._mistake("This bracket is never closed", token)
            return inner
        if token.condition is None:
            if token.kind == "end" and self._at:
                raise self._mistake("A word must follow this", self._tokens[self._at - 1])
            raise self._mistake("A word must come before this", token)
        self._at += 1
        return token.condition


def _together(parts: list[tuple[str, Condition]]) -> Condition:
    return All(tuple(condition for _, condition in parts))
