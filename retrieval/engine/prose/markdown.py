"""CommonMark with tables, less raw HTML and whatever would misread a radiologist's plain notes."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from retrieval.engine.prose import links

BlockRule = Callable[[StateBlock, int, int, bool], bool]

#: How a line must start to be such a block. "> 5 mm", "# NOF" and "+ contrast" are not.
_STARTS: dict[str, tuple[BlockRule, str]] = {
    "blockquote": (rules_block.blockquote, r"> +[A-Z\"'“‘*_]"),
    "heading": (rules_block.heading, r"##|# +[A-Z][a-z]"),
    "list": (rules_block.list_block, r"[^+]"),
}
#: Stars that are not emphasis: in T2* and R2*, between letters or figures, and "(*)".
_LITERAL_STARS = re.compile(
    r"""(?<=[TtR]2)\*(?=(?:\*\*)?(?!\*))
      | (?<=[^\W_])\*(?=[^\W_])
      | (?<=[(\["'])\*+(?=[)\]"',])""",
    re.VERBOSE,
)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return links.is_safe(url)


def _only_if_it_starts(rule: BlockRule, pattern: str) -> BlockRule:
    start = re.compile(pattern)

    def guarded(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        found = start.match(state.src, state.bMarks[line] + state.tShift[line])
        return bool(found) and rule(state, line, end, silent)

    return guarded


def _literal_stars(state: StateInline, silent: bool) -> bool:
    stars = _LITERAL_STARS.match(state.src, state.pos)
    if stars:
        state.pending += "" if silent else stars[0]
        state.pos = stars.end()
    return bool(stars)


def _show_definitions(state: StateCore) -> None:
    """Keep "[1]: https://…" on the page, where a list of references belongs."""
    tokens = []
    for token in state.tokens:
        if token.type == "definition" and state.env["linked"]:
            label, url, title = (token.meta[name] for name in ("label", "url", "title"))
            words = Token("inline", "", 0, content=f"\\[{label}\\]: {url} {title}", children=[])
            tokens += [Token("paragraph_open", "p", 1), words, Token("paragraph_close", "p", -1)]
        elif token.type != "definition":
            tokens.append(token)
    state.tokens = tokens


def _fit_the_page(state: StateCore) -> None:
    for token in state.tokens:
        if token.type.startswith("heading"):
            token.tag = "h3" if token.tag <= "h2" else "h4"  # below the page's own
        elif token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)  # the text may cite it by this number
        elif token.type == "fence":
            token.info = ""  # it would become a class
        elif token.type in ("th_open", "td_open"):
            token.attrs.clear()  # an inline style, which the site's policy forbids


def _parser() -> MarkdownIt:
    parser = _Parser("js-default", {"breaks": True, "html": False, "inline_definitions": True})
    parser.disable(["code", "lheading"])  # indented and underlined text stay as they are
    for name, (rule, start) in _STARTS.items():
        ends = ["paragraph", "reference", "blockquote", *(["list"] if name == "blockquote" else [])]
        parser.block.ruler.at(name, _only_if_it_starts(rule, start), {"alt": ends})
    parser.inline.ruler.before("emphasis", "literal_stars", _literal_stars)
    parser.core.ruler.before("inline", "show_definitions", _show_definitions)
    parser.core.ruler.push("fit_the_page", _fit_the_page)
    parser.core.ruler.push("links", links.add_to)
    return parser


PARSER = _parser()
