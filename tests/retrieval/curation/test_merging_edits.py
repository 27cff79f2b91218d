import random

from retrieval.curation.merging import merged

BLANK = {"tumour": None, "pathology": ""}


def merge(base, mine, theirs):
    return merged(*(BLANK | {"part": each} for each in (base, mine, theirs)))["part"]


def finding(key, text="", present=True):
    return {"key": key, "text": text or key, "present": present}


def test_findings_merge_by_key():
    a, b, c, d = map(finding, "abcd")
    mine = [b, finding("a", "reworded"), c]
    theirs = [finding("a", present=False), d]
    assert merge([a, b], mine, theirs) == [finding("a", "reworded", False), c, d]


def test_both_peoples_arrows_on_one_image_are_kept():
    my, their = ({"kind": "arrow", "points": [[0, 0], [x, 1]]} for x in (0, 1))
    assert merge({}, {"image": [my]}, {"image": [their]}) == {"image": [their, my]}


def test_a_merge_never_gives_a_pathology_without_a_tumour():
    base = {"tumour": True, "pathology": ""}
    mine = {"tumour": False, "pathology": ""}
    assert merged(base, mine, base | {"pathology": "benign"}) == mine


def test_every_addition_to_a_list_is_kept_and_every_removal_holds():
    chance = random.Random(1)
    for _ in range(200):
        base, mine, theirs = (chance.sample("abcdefg", chance.randrange(6)) for _ in range(3))
        removed = set(base) - (set(mine) & set(theirs))
        assert sorted(merge(base, mine, theirs)) == sorted({*mine, *theirs} - removed)
