"""Links in an author's text: to the web, to papers, and to the case's findings."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_FINDING = "#finding-"
_SAFE = re.compile(rf"https?://|mailto:|/(?!/)|{_FINDING}", re.IGNORECASE)
_OUTWARD = {"target": "_blank", "rel": "nofollow noopener noreferrer"}
#: An address may hold paired brackets, as The Lancet's DOIs do, and never ends in punctuation.
_PATH = r"""(?:[^\s<>"()\[\]]|\([^\s<>"()]*\))+(?<![.,;:!?'])"""
_CITATIONS = (
    rf"(?P<url>\bhttps?://{_PATH})"
    rf"|(?:\bdoi:? ?)?(?<![\w.])(?P<doi>10\.[0-9]{{4,9}}/{_PATH})"
    r"|\bPMID:? ?(?P<pmid>[0-9]{1,9})\b"
    r"|\b(?P<pmc>PMC[0-9]{4,9})\b"
)


def is_safe(url: str) -> bool:
    return bool(_SAFE.match(url))


def add_to(state: StateCore) -> None:
    rewrite = _Linker(state.env["findings"]).linked if state.env["linked"] else _unlinked
    for block in state.tokens:
        if block.children:
            block.children = list(rewrite(block.children))


def _unlinked(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        if not token.type.startswith("link"):
            yield _text(token.content) if token.type == "image" else token


class _Linker:
    def __init__(self, findings: Mapping[str, str]) -> None:
        self.findings = findings
        # Longest first, so that "mass effect" is not taken for "mass".
        worded = (key for key, words in findings.items() if _phrase(words))
        self.keys = sorted(worded, key=lambda key: -len(findings[key]))
        phrases = (
            rf"(?<!\w)(?P<finding{number}>{_phrase(findings[key])})(?!\w)"
            for number, key in enumerate(self.keys)
        )
        self.pattern = re.compile("|".join([_CITATIONS, *phrases]), re.IGNORECASE)

    def linked(self, tokens: list[Token]) -> Iterator[Token]:
        closing: list[list[Token]] = []
        for token in tokens:
            if token.type == "link_open":
                around = self._around(str(token.attrs["href"]))
                closing.append(around[1:])
                yield from around[:1]
            elif token.type == "link_close":
                yield from closing.pop()
            elif token.type == "image":  # fetching it would tell another host who is reading
                address = str(token.attrs["src"])
                around = [] if closing else self._around(address)
                yield from [*around[:1], _text(token.content or address), *around[1:]]
            elif token.type == "text" and not closing:
                yield from self._found_in(token.content)
            else:
                yield token

    def _found_in(self, text: str) -> Iterator[Token]:
        done = 0
        for match in self.pattern.finditer(text):
            opening, closing = self._around(self._address(match))
            yield from (_text(text[done : match.start()]), opening, _text(match[0]), closing)
            done = match.end()
        yield _text(text[done:])

    def _address(self, match: re.Match[str]) -> str:
        if match["doi"]:
            return f"https://doi.org/{quote(match['doi'], safe='/()')}"
        if match["pmid"]:
            return f"https://pubmed.ncbi.nlm.nih.gov/{match['pmid']}/"
        if match["pmc"]:
            return f"https://pmc.ncbi.nlm.nih.gov/articles/{match['pmc'].upper()}/"
        number = str(match.lastgroup).removeprefix("finding")
        return match["url"] or _FINDING + self.keys[int(number)]

    def _around(self, address: str) -> list[Token]:
        """Return a link's opening and closing, or neither if it leads nowhere."""
        key = address.removeprefix(_FINDING)
        if address.startswith(_FINDING) and key in self.findings:
            return _element("span", {"data-finding": key})
        if address.startswith("#") or not address:
            return []
        return _element("a", {"href": address} | ({} if address.startswith("/") else _OUTWARD))


def _phrase(words: str) -> str:
    return r"\s+".join(map(re.escape, words.strip(". ").split()))


def _element(tag: str, attributes: Mapping[str, str]) -> list[Token]:
    return [Token("link_open", tag, 1, dict(attributes)), Token("link_close", tag, -1)]


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)
