"""An author's text, which is Markdown, as safe HTML or as plain words. See docs/viewer.md."""

from collections.abc import Mapping


def to_html(text: str, findings: Mapping[str, str] | None = None, *, linked: bool = True) -> str:
    """Render Markdown. `findings` gives the words of each listed finding, by its key."""
    from retrieval.engine.prose.markdown import PARSER  # slow to import

    return str(PARSER.render(text, {"findings": findings or {}, "linked": linked}))


def to_plain(text: str) -> str:
    """Return the words alone, on one line."""
    from retrieval.engine.prose.markdown import PARSER

    words = []
    for block in PARSER.parse(text, {"linked": False}):
        if block.children is None:
            words.append(f" {block.content} ")
        for token in block.children or ():
            words.append(" " if token.type.endswith("break") else token.content)
    return " ".join("".join(words).split())
