import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.engine.annotations import checked, outlines_in, tied_only_to, with_outlines
from retrieval.engine.errors import Refusal

ARROW = {"kind": "arrow", "points": [[0.1, 0.1], [0.3, 0.3]], "finding": "a"}
BOX = {"kind": "box", "points": [[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]], "finding": "b"}


def test_only_known_parts_are_kept_and_points_stay_inside():
    label = {"kind": "label", "points": [[2, -1]], "text": " two\nlines ", "colour": "red"}
    assert checked([label]) == [{"kind": "label", "points": [[1, 0]], "text": "two lines"}]


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "circle"},
        {"points": [[0, 0]]},
        {"points": [[0, 0], [float("nan"), 1]]},
        {"text": "a" * 201},
        {"window": {"level": 40}},
        {"window": {"level": 40, "width": 0}},
    ],
)
def test_what_cannot_be_shown_is_refused(change):
    with pytest.raises(Refusal):
        checked([ARROW | change])


def test_new_outlines_leave_the_other_marks_and_an_unchanged_box_alone():
    triangle = [[0.6, 0.6], [0.9, 0.6], [0.9, 0.9]]
    changed = with_outlines([ARROW, BOX], [BOX["points"], triangle])
    assert changed == [BOX, {"kind": "outline", "points": triangle}, ARROW]
    assert outlines_in(changed) == [BOX["points"], triangle]


def test_a_mark_outlasts_its_finding():
    assert tied_only_to([ARROW, BOX], {"b"}) == [{"kind": "arrow", "points": ARROW["points"]}, BOX]
    assert ARROW["finding"] == "a"


JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["box", "label", "a", ""]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["level", "width"]), inner)
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(["kind", "points", "text", "window", "finding"]), JSON))
def test_any_json_is_refused_or_comes_out_clean(change):
    try:
        kept = checked([ARROW | change])
    except Refusal:
        return
    assert checked(kept) == kept
