"""Text that cannot be stored: a null character, or half of a UTF-16 surrogate pair."""

import json
import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ESCAPED = re.compile(r"\\u(0000|d[89a-f])", re.IGNORECASE)


def problem_with(text: str) -> str | None:
    """Return a sentence that says what is wrong with the text, or with the JSON that it holds."""
    if not (found := _UNSTORABLE.search(_decoded_json(text) or text)):
        return None
    kind = "a null character" if found[0] == "\0" else "half of a character, such as a cut emoji"
    return f"The text holds {kind} (U+{ord(found[0]):04X}), which cannot be stored."


def _decoded_json(text: str) -> str | None:
    """If the text is JSON with doubtful escapes, return it with the characters themselves."""
    if not _ESCAPED.search(text):
        return None
    try:
        plain = json.dumps(json.loads(text), ensure_ascii=False)
    except (ValueError, RecursionError):
        return None
    return re.sub(r"\\(\\|u0000)", lambda escape: "\0" if escape[1] != "\\" else escape[0], plain)


def mended(text: str) -> str:
    return _UNSTORABLE.sub("", _decoded_json(text) or text)
