"""The English around a diagnosis: what a wording denies, and which of its words matter."""

import re

from retrieval.models.names import fold, loosen

_SIDES = {"l": "left", "lt": "left", "r": "right", "rt": "right"}
#: The qualifiers that tell no two names apart. The others may: "small bowel", "type A".
_INCIDENTAL = {"the", "of", "left", "right", "sided", "bilateral", "unilateral", *_SIDES}
#: Words of side, size, age and doubt, which leave a diagnosis what it was.
QUALIFIERS = {
    *_INCIDENTAL,
    *("a", "an", "multiple", "large", "small", "massive", "mild", "moderate", "severe"),
    *("early", "acute", "subacute", "chronic", "old", "recent"),
    *("probable", "probably", "likely", "possible", "possibly", "suspected"),
}
_OPPOSITES = [("left", "right"), ("acute", "chronic"), ("acute", "old")]
_CLAUSE = re.compile(r"[;.()]|\bbut\b", re.IGNORECASE)
#: As in "pneumothorax ruled out". It reaches back to a comma or to "with".
_DENIED_BEFORE = re.compile(
    r"""(?:^|,|\bwith\b)(?:(?!\bwith\b)[^,])*
        \b(?:excluded|unlikely|absent|resolved|ruled\ out|mimic|not\ (?:seen|present|likely))
        \s*(?=,|$)""",
    re.IGNORECASE | re.VERBOSE,
)
#: As in "no haemorrhage". It reaches to a comma, or through a list: "no mass, bleed or infarct".
_DENIED_AFTER = re.compile(
    r"""(?:\b(?:(?:with\ )?no|not|nil|nothing|without|absent|resolved|unlikely|exclude|mimic\w+
              |rules?\ out|ruled\ out|r/o|negative\ for|rather\ than|instead\ of)|n['’]t)\b
        (?:.*\bor\b)?[^,]*""",
    re.IGNORECASE | re.VERBOSE,
)
_ENDING = re.compile(r"(?<=...)(?:al|ar|ic|is|us|um|ed|a|e)$")


def affirmed(wording: str) -> list[str]:
    """Return the folded words, without those that are denied."""
    clauses = (_DENIED_BEFORE.sub("", clause) for clause in _CLAUSE.split(wording))
    return fold(" ".join(_DENIED_AFTER.sub("", clause) for clause in clauses)).split()


def rearranged(said: list[str]) -> list[str]:
    """Return the names that "fracture of the left hip" or "stroke, ischaemic" may be."""
    return [
        " ".join(kept[start:] + kept[:start])
        for unwanted in (_INCIDENTAL, QUALIFIERS)
        for kept in [[word for word in said if word not in unwanted]]
        for start in range(len(kept))
    ]


def stems(wording: str) -> set[str]:
    """They are equal for "tibial fracture" and "fractured left tibia"."""
    said = re.sub(r"\bnon ", "non", fold(wording)).split()
    return {_ENDING.sub("", loosen(word)) for word in said if word not in _INCIDENTAL}


def contradict(one: str, other: str) -> bool:
    """Does one say left and the other right, or one acute and the other chronic?"""
    own, others = ({_SIDES.get(word, word) for word in affirmed(each)} for each in (one, other))
    differences = own - others, others - own
    return any(
        word in here and opposite in there
        for word, opposite in _OPPOSITES
        for here, there in (differences, differences[::-1])
    )
