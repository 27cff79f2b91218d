"""Typed α queries, such as `mammogram and tumour and not benign`.

query   = clause {"or" clause}
clause  = operand {["and" | "with"] operand}
operand = ("not" | "no" | "without" | "-") operand | "(" query ")" | term | word | quoted phrase
"""

from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

from retrieval.engine.errors import Refusal
from retrieval.engine.straining import Condition
from retrieval.index.catalogue import Catalogue
from retrieval.models.names import fold
from retrieval.search import lexer
from retrieval.search.lexer import Lexeme, Mistake

MAX_LENGTH = 500
MAX_NESTING = 20


@dataclass(frozen=True)
class Expression:
    #: The parts that must all hold, each with its text, so that the funnel can show them apart.
    parts: list[tuple[str, Condition]]
    #: Its diagnoses, words and phrases, folded.
    words: list[tuple[str, Condition]]


def parse(text: str, catalogue: Catalogue) -> Expression:
    if len(text) > MAX_LENGTH:
        raise Refusal(f"A query may have at most {MAX_LENGTH} characters.")
    read = lexer.read(text, catalogue)
    words = [
        (fold(text[lexeme.start : lexeme.end]), lexeme.condition)
        for lexeme in read
        if lexeme.kind == "words" and lexeme.condition
    ]
    return Expression(_Parser(text, read).whole() if text.strip() else [], words)


class _Parser:
    def __init__(self, text: str, lexemes: list[Lexeme]) -> None:
        self._text, self._lexemes, self._at = text, lexemes, 0

    def whole(self) -> list[tuple[str, Condition]]:
        parts = self._query(depth=0)
        if self._next.kind != "end":
            raise self._mistake("This bracket closes nothing", self._next)
        return parts

    @property
    def _next(self) -> Lexeme:
        return self._lexemes[self._at]

    def _take(self, kind: str) -> bool:
        found = self._next.kind == kind
        self._at += found
        return found

    def _text_since(self, start: int) -> str:
        return self._text[start : self._lexemes[self._at - 1].end]

    def _mistake(self, problem: str, lexeme: Lexeme) -> Mistake:
        return Mistake(problem, self._text, lexeme.start, lexeme.end)

    def _query(self, depth: int) -> list[tuple[str, Condition]]:
        start, clauses = self._next.start, [self._clause(depth)]
        while self._take("or"):
            clauses.append(self._clause(depth))
        if len(clauses) == 1:
            return clauses[0]
        return [(self._text_since(start), reduce(or_, map(_together, clauses)))]

    def _clause(self, depth: int) -> list[tuple[str, Condition]]:
        parts = []
        while True:
            start, condition = self._next.start, self._operand(depth)
            parts.append((self._text_since(start), condition))
            if self._next.kind in ("or", ")", "end"):
                return parts
            self._take("and")

    def _operand(self, depth: int) -> Condition:
        lexeme = self._next
        if depth > MAX_NESTING:
            raise self._mistake(f"A query may nest at most {MAX_NESTING} deep", lexeme)
        if self._take("not"):
            return ~self._operand(depth + 1)
        if self._take("("):
            inner = _together(self._query(depth + 1))
            if not self._take(")"):
                raise self._mistake("This bracket is never closed", lexeme)
            return inner
        if lexeme.condition is None:
            if lexeme.kind == "end" and self._at:
                raise self._mistake("A word must follow this", self._lexemes[self._at - 1])
            raise self._mistake("A word must come before this", lexeme)
        self._at += 1
        return lexeme.condition


def _together(parts: list[tuple[str, Condition]]) -> Condition:
    return reduce(and_, (condition for _, condition in parts))
