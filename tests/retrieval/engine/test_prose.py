import html
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.engine.prose import to_html, to_plain

FINDINGS = {"a1": "Mass", "b2": "mass effect.", "c3": "T2* blooming (left)"}


def addresses(text):
    return [html.unescape(each) for each in re.findall('href="([^"]*)"', to_html(text))]


def linked(text, findings=FINDINGS):
    return re.findall('<span data-finding="(.*?)">(.*?)</span>', to_html(text, findings))


@pytest.mark.parametrize(
    "text",
    [
        "Blooming on T2* and none on T2.",
        "T2*WI and T2*GRE, T2*-weighted and R2*-mapped",
        "A mass of 3*4*5 cm, or 3 * 4 * 5 cm",
        "The cyst (*) lies beside the duct (*) and the vein (**) or artery (**).",
        "Nodules <5 mm and >8 mm; a<b and c>d; R&D",
        ">5 mm: follow up\n> 50% stenosis\n>= 2 cm",
        "# NOF\n#L1\n# of the distal radius",
        "+ Murphy's sign\n+ve for blood",
        "Findings\n    indented by four",
        "Findings\n==",
        "left_lower_lobe and ~5 mm to ~7 mm",
        "[1]: Smith",
        "the kidney [left](upper)",
        "Ki-67 of 10.5/100 and 110.1234/5",
    ],
)
def test_plain_notes_read_as_they_were_typed(text):
    lines = [html.escape(line.strip(), quote=False) for line in text.splitlines()]
    assert to_html(text) == "<p>" + "<br>\n".join(lines) + "</p>\n"
    assert to_plain(text) == " ".join(text.split())


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("*on T2* images*", "<em>on T2* images</em>"),
        ("**T2** and **T2***", "<strong>T2</strong> and <strong>T2*</strong>"),
        ("# Key points\n## References\n### Old", "<h3>References</h3>\n<h4>Old</h4>"),
        ("**M**etastasis", "<strong>M</strong>etastasis"),
        ("# Key points", "<h3>Key points</h3>"),
        ("Signs:\n- one\n- two", "<ul>\n<li>one</li>"),
        ("1. one\n3. three", '<li value="3">three</li>'),
        ("> Time is brain", "<blockquote>"),
        ("a | b\n--:|--\n1 | 2", "<td>1</td>"),
    ],
)
def test_markdown_is_rendered(text, markup):
    assert markup in to_html(text)


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("See doi:10.1000/abc.123.", "https://doi.org/10.1000/abc.123"),
        ("(10.1000/S01-67(20)30-5)", "https://doi.org/10.1000/S01-67(20)30-5"),
        ("at https://doi.org/10.1000/abc, too", "https://doi.org/10.1000/abc"),
        ("PMID: 12345.", "https://pubmed.ncbi.nlm.nih.gov/12345/"),
        ("PMC12345", "https://pmc.ncbi.nlm.nih.gov/articles/PMC12345/"),
        ("(https://example.org/a_b?c=1&d=2)", "https://example.org/a_b?c=1&d=2"),
        ("[PMID 12345](https://example.org)", "https://example.org"),
        ("![scan](https://example.org/a.png)", "https://example.org/a.png"),
    ],
)
def test_references_become_one_link(text, address):
    assert addresses(text) == [address]
    assert 'rel="nofollow noopener noreferrer"' in to_html(text)


def test_a_numbered_reference_is_linked_and_still_listed():
    text = "As shown [1].\n\n[1]: https://example.org/paper"
    assert addresses(text) == ["https://example.org/paper"] * 2
    assert "<p>[1]: <a " in to_html(text)


@pytest.mark.parametrize(
    "address",
    ["javascript:alert(1)", "JAVA&#x53;CRIPT:x", "data:image/png;base64,A", "//example.org", "a"],
)
def test_other_addresses_stay_text(address):
    assert addresses(f"[a]({address}) <{address}> ![b]({address})\n\n[c]: {address}") == []


def test_a_findings_words_link_to_it_and_the_longest_wins():
    text = "A massive MASS with mass  effect, and T2* blooming (left)."
    assert linked(text) == [("a1", "MASS"), ("b2", "mass  effect"), ("c3", "T2* blooming (left)")]


def test_any_words_can_link_to_a_listed_finding_but_to_no_other():
    text = "[this mass](#finding-b2) and [that](#finding-gone)"
    assert linked(text) == [("b2", "this mass")]
    assert to_html(text) == "<p>this mass and that</p>\n"


def test_a_question_keeps_the_words_of_links_and_no_address():
    text = "[a](/stroke) [b][1] ![](/stroke.png)\n\n[1]: /stroke"
    assert to_html(text, linked=False) == "<p>a b </p>\n"


def test_plain_text_has_no_markup():
    text = (
        "## Signs\n- **dense** [artery](#finding-a1)\n- `loss`\n\nof [ribbon](https://example.org)"
    )
    assert to_plain(text) == "Signs dense artery loss of ribbon"


class Audit(HTMLParser):
    TAGS = (
        "p br em strong s code pre a span ul ol li h3 h4 hr blockquote table thead tbody tr th td"
    )

    def __init__(self):
        super().__init__()
        self.open = []

    def handle_starttag(self, tag, attributes):
        assert tag in self.TAGS.split()
        for name, value in attributes:
            assert name in ("href", "rel", "target", "data-finding", "value", "start")
            assert name != "href" or re.match("https?://|mailto:|/(?![/\\\\])", value)
        if tag not in ("br", "hr"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag


PIECES = [
    *"[]()<>*_`\"'\\\n !#|:/-",
    *["](", "![", "```", "\n\n", "javascript:", "https://e.org/", "<script>", "&lt;", "1. "],
    *["#finding-a1", "mass", "T2", "doi:10.1000/", " onclick=", "[a](/", "[1]: "],
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_balanced_harmless_html(text):
    audit = Audit()
    audit.feed(to_html(text, FINDINGS))
    assert audit.open == []
