import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval import index
from retrieval.archive import vocabulary
from retrieval.engine.errors import Refusal
from retrieval.models import Diagnosis
from retrieval.search import expression, lexer, service
from retrieval.search.strainers import Strainers
from tests.support.archive import make_case

BLANK = {"tumour": None, "pathology": "", "diagnosis": None, "findings": "", "modality": ""}
NST = "Invasive carcinoma of no special type (NST)"
CASES = {
    "benign": {"type": "mammogram", "pathology": "benign", "findings": "Margin: circumscribed."},
    "nst": {"type": "mammogram", "pathology": "malignant", "diagnosis": NST, "modality": "MG"},
    "ungraded": {"type": "mammogram", "tumour": True, "findings": "Not circumscribed; a shadow."},
    "normal": {"type": "mammogram", "tumour": False},
    "unread": {"type": "mammogram"},
    "pituitary": {"type": "cerebral", "tumour": True, "diagnosis": "pituitary tumour"},
    "glioma": {"type": "cerebral", "tumour": True, "diagnosis": "glioma", "modality": "MR"},
    "gbm": {"type": "cerebral", "tumour": True, "diagnosis": "glioblastoma"},
    "untyped": {"type": None},
}


@pytest.fixture(autouse=True)
def labelled(db):
    for reference, labels in CASES.items():
        make_case(reference=reference, size=48, **BLANK | labels)
    child = vocabulary.term(Diagnosis, "glioblastoma")
    child.parent, child.synonyms = vocabulary.term(Diagnosis, "glioma"), ["GBM"]
    child.save()


def found(**strainers):
    hits = service.browse(user=None, strainers=Strainers(**strainers)).hits
    return {hit.case.reference for hit in hits}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("mammogram and tumour and not benign", "nst"),
        ("mammogram with benign tumor", "benign"),
        ("MAMMOGRAM without tumour", "normal"),
        ("no tumour", "normal"),
        ("not malignant", "benign"),
        ("not not malignant", "nst"),
        ("pituitary tumour or glioma", "pituitary glioma gbm"),
        ("Pituitary Tumor", "pituitary"),
        ("brain and not glioma", "pituitary"),
        ("gbm", "gbm"),
        ("head or benign and mammogram", "pituitary glioma gbm benign"),
        ("(head or benign) and mammogram", "benign"),
        ("not (benign or malignant)", ""),
        ("not (mammogram and tumour)", "normal pituitary glioma gbm"),
        ("carcinoma", "nst"),
        (NST, "nst"),
        (f"({NST}) or gbm", "nst gbm"),
        ("circumscribed", "benign ungraded"),
        ('"not circumscribed"', "ungraded"),
        ('"circumscribed not"', ""),
        ("“a shadow” mammogram", "ungraded"),
        ("brain MRI", "glioma"),
    ],
)
def test_a_typed_query(where, expected):
    assert found(where=where) == set(expected.split())


@pytest.mark.parametrize(
    ("where", "problem", "before"),
    [
        ("brain and", "must follow", "brain "),
        ("or brain", "must come before", ""),
        ("brain and or glioma", "must come before", "brain and "),
        ("brain (glioma or gbm", "never closed", "brain "),
        ("brain)", "closes nothing", "brain"),
        ('brain "ring', "never closed", "brain "),
        ("(" * 30 + "brain" + ")" * 30, "nest", "(" * 21),
    ],
)
def test_a_mistake_is_pointed_at(where, problem, before):
    with pytest.raises(lexer.Mistake, match=problem) as mistake:
        found(where=where)
    assert mistake.value.before == before


def test_a_misspelt_word_gets_a_suggestion():
    funnel = service.candidates(None, Strainers(where="brain gliomma"))
    assert funnel.unmatched() == [("gliomma", "glioma")]


def test_the_funnel_counts_what_each_strainer_leaves_and_drops_unlabelled():
    asked = {"type": "mammogram", "tumour": "yes", "pathology": "benign"}
    funnel = service.candidates(None, Strainers(**asked))
    assert funnel.total == 9
    assert [(stage.left, stage.unlabelled) for stage in funnel.stages] == [(5, 1), (3, 1), (1, 1)]
    assert found(**asked, unlabelled=True) == {"benign", "ungraded", "unread", "untyped"}


def test_a_case_without_a_tumour_is_not_an_unlabelled_one():
    assert "normal" not in found(pathology="benign", unlabelled=True)


def test_a_facet_counts_under_the_other_strainers():
    funnel = service.candidates(None, Strainers(type="brain", tumour="yes"))
    assert [(o.value, o.count, o.chosen) for o in funnel.options("type")] == [
        ("cerebral", 3, True),
        ("mammogram", 3, False),
    ]


def test_an_unknown_type_names_the_known_ones():
    with pytest.raises(Refusal, match="cerebral"):
        found(type="knee")


def test_any_text_parses_or_is_refused_and_never_matches_with_its_negation():
    catalogue = index.current()
    pieces = ["and", "or", "not", "(", ")", '"', "brain", "benign", "tumour", "shadow", "_", "²"]

    @settings(max_examples=300, derandomize=True, deadline=None)
    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=7).map(" ".join))
    def check(text):
        with contextlib.suppress(Refusal):
            for _, part in expression.parse(text, catalogue).parts:
                assert not (part.holds & part.may_fail).any()
                assert not (part.fails & part.may_hold).any()
                assert not (part.holds & ~part.may_hold).any()

    check()
