"""Turns a text file's bytes into text, or says that its encoding is in doubt."""

import re
from itertools import islice

from retrieval.engine.errors import Refusal

_WESTERN = "cp1252"
#: What spreadsheets save in. Only Unicode and Western Windows are read; the rest are named.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-32", "mac-roman", "cp850", "cp932", "gb18030", "cp949"),
    *(f"cp{page}" for page in range(1250, 1258)),
]
#: A cell that tells encodings apart: it has more than ASCII, quotes, dashes and units' signs.
_TELLING_CELL = re.compile(
    rb'(?<![^\r\n\t,;"])[^\r\n\t,;"]*?'
    rb'(?:[^\0-\x7f\x85\x91-\x97\xa0\xb0-\xb3\xb5]|(?<![cm]m)\xb3)[^\r\n\t,;"]*'
)
_CELLS_JUDGED = 2000
#: A few words fit several encodings almost equally, and then the Western one is meant.
_CLOSE_SECOND = 0.8


class UnclearEncoding(Refusal):
    def __init__(self, encoding: str) -> None:
        name = encoding.replace("cp125", "Windows-125")
        super().__init__(
            f"The text's encoding seems to be {name}, and its letters could be misread. "
            "Save the file as “CSV UTF-8” or as an .xlsx workbook."
        )


def as_text(data: bytes) -> str:
    if data.isascii():
        return data.decode()
    import chardet  # slow to import

    cells = b" ".join(cell[0] for cell in islice(_TELLING_CELL.finditer(data), _CELLS_JUDGED))
    guesses = chardet.detect_all(
        cells,
        ignore_threshold=True,
        compat_names=False,
        include_encodings=_ENCODINGS,
        empty_input_encoding=_WESTERN,
    )
    likely = [
        guess["encoding"]
        for guess in guesses
        if guess["encoding"] and guess["confidence"] >= _CLOSE_SECOND * guesses[0]["confidence"]
    ] or ["an unusual one"]
    try:
        if likely[0].startswith("utf"):
            return data.decode(likely[0])
        western = cells.decode(_WESTERN)
        if re.search("Ã[¡-¿]|â€", western):
            raise UnclearEncoding("UTF-8 mixed with another")
        if any(cells.decode(encoding, "replace") == western for encoding in likely):
            return data.decode(_WESTERN)
    except (UnicodeDecodeError, LookupError):
        pass
    raise UnclearEncoding(likely[0].replace("utf", "damaged UTF"))
