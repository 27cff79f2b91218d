import json

import pytest
from django.urls import reverse

from cbir_site.models import Role
from retrieval.archive import cases
from retrieval.archive.identity import remember
from retrieval.curation import descriptions
from retrieval.engine.imaging.identity import identity_words
from retrieval.engine.regions import box
from retrieval.models import Diagnosis, Finding, State
from tests.support.archive import make_case, make_user
from tests.support.curation import edit_url, fields_of, open_editor, send
from tests.support.viewing import make_stack

ARROW = {"kind": "arrow", "points": [[0.1, 0.1], [0.4, 0.4]]}


@pytest.fixture
def draft(client, teacher):
    client.force_login(teacher)
    return make_case(state=State.DRAFT, author=teacher)


def test_one_save_describes_the_case_and_its_images(client, teacher):
    case = make_stack(state=State.DRAFT, author=teacher)
    first = str(case.images.first().token)
    client.force_login(teacher)
    lesion = [box(0.25, 0.25, 0.5, 0.5)]
    marks = {
        "keys": [first],
        "annotations": {first: [{"kind": "box", "points": lesion[0]}]},
        "captions": {first: "Axial"},
    }
    send(client, case, type="cerebral", pathology="benign", diagnosis="lipoma", age=95, **marks)
    assert (case.type.name, case.tumour, case.title, case.age) == ("cerebral", True, "lipoma", 90)
    key = case.images.get(is_key=True)
    assert (str(key.token), key.outlines, key.caption) == (first, lesion, "Axial")
    assert case.revisions.first().author == teacher


@pytest.mark.parametrize(("sent", "stored"), [("", None), ("False", False), ("True", True)])
def test_unknown_is_a_third_value(client, draft, sent, stored):
    send(client, draft, tumour=sent, pathology="")
    assert draft.tumour is stored
    send(client, draft, history="Reopened and saved")
    assert draft.tumour is stored


def test_saving_an_untouched_form_adds_no_version(client, teacher):
    case = make_case(
        state=State.DRAFT,
        author=teacher,
        findings="Two\nlines",
        history=" Imported\r\nso\n",
        tumour=None,
        pathology="",
        tags=["chest, adult"],
        further=["glioma"],
        listed_findings=[Finding(text="Oedema", present=False)],
    )
    client.force_login(teacher)
    send(client, case, findings="Two\r\nlines")
    assert case.version == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"keys": []}, "at least one key image"),
        ({"tumour": "False", "pathology": "benign"}, "implies a tumour"),
        ({"annotations": {"any": [{"kind": "outline", "points": [[0, 0]]}]}}, "its points"),
        ({"annotations": [1]}, "could not be read"),
        ({"listed_findings": [1]}, "could not be read"),
        ({"listed_findings": [{"key": "a", "text": "x" * 201}]}, "at most 200"),
        ({"series": [{"key": "first"}]}, "whole number"),
        ({"tags": ",".join(map(str, range(31)))}, "at most 30 tags"),
        ({"keys": "[" * 5000}, "could not be read"),
        ({"age": "old"}, "whole number"),
        ({"version": 99}, "no such version"),
        ({"move": "publish", "checked": "on"}, "Only a curator"),
    ],
)
def test_a_refusal_stores_nothing_and_keeps_the_typing(client, draft, change, message):
    typed = {"findings": "Typed with care", "diagnosis": "brand new", "new_terms": "brand new"}
    page = send(client, draft, **typed, **change).text
    assert message in page
    assert "Typed with care" in page
    assert draft.version == 1
    assert not Diagnosis.objects.named("brand new")


def typed_in(case, field, text):
    image, series = str(case.images.get().token), case.series.get().pk
    return {
        "captions": {"captions": {image: text}},
        "annotations": {"annotations": {image: [ARROW | {"text": text}]}},
        "listed_findings": {"listed_findings": [{"key": "a", "text": text}]},
        "series name": {"series": [{"key": series, "name": text}]},
        "study": {"series": [{"key": series, "study": text}]},
    }.get(field, {field: text})


@pytest.mark.parametrize(
    "field",
    [
        "reference", "history", "discussion", "diagnosis", "further", "differential", "tags",
        "captions", "annotations", "listed_findings", "series name", "study", "comment",
    ],
)  # fmt: skip
def test_a_word_of_the_patients_name_is_pointed_at_and_can_be_cleared(client, draft, field):
    remember(draft, identity_words(["Quillfeather^Zed"], []))
    typed = typed_in(draft, field, "Quillfeather cyst") | {"new_terms": "Quillfeather cyst"}
    assert "“Quillfeather” may be the patient’s name" in send(client, draft, **typed).text
    assert (draft.version, draft.comments.count()) == (1, 0)
    assert send(client, draft, **typed, not_identity="Quillfeather").status_code == 302
    assert draft.version - 1 + draft.comments.count() == 1


def test_a_name_that_is_already_stored_stops_publishing_but_not_withdrawing(client, curator):
    case = make_case(history="Quillfeather has a headache")
    remember(case, identity_words(["Quillfeather^Zed"], []))
    client.force_login(curator)
    send(client, case, move="withdraw")
    assert "“Quillfeather”" in send(client, case, move="publish", checked="on").text
    assert case.state == State.WITHDRAWN


def test_a_stroke_keeps_its_lists_and_a_removed_finding_frees_its_arrow(client, draft):
    image = str(draft.images.get().token)
    dense = {"key": "aa", "text": "Dense artery", "present": True}
    blood = {"key": "bb", "text": "Haemorrhage", "present": False}
    send(
        client,
        draft,
        diagnosis="ischaemic stroke",
        further="cerebral atrophy\r\nischaemic stroke",
        differential="glioma",
        tags="On call,  exam, on call",
        difficulty="easy",
        listed_findings=[dense, blood],
        annotations={image: [ARROW | {"finding": "aa"}]},
    )
    assert list(map(str, draft.further_diagnoses + draft.differential)) == [
        "cerebral atrophy", "glioma",
    ]  # fmt: skip
    assert (draft.tags, draft.difficulty) == (["On call", "exam"], "easy")

    send(client, draft, listed_findings=[blood, dense | {"text": "Dense MCA"}])
    assert list(draft.listed_findings.values_list("key", "text", "present")) == [
        ("bb", "Haemorrhage", False), ("aa", "Dense MCA", True),
    ]  # fmt: skip
    assert draft.images.get().annotations == [ARROW | {"finding": "aa"}]
    send(client, draft, listed_findings=[blood], further="", tags="")
    assert draft.images.get().annotations == [ARROW]

    send(client, draft, action="restore:2")
    assert descriptions.current(draft) == descriptions.at_version(draft, 2)
    assert draft.images.get().annotations == [ARROW | {"finding": "aa"}]


def test_a_terms_nature_never_fills_a_blank_on_saving(client, draft):
    send(client, draft, diagnosis="glioblastoma", tumour="", pathology="")
    assert (draft.diagnosis.nature, draft.tumour, draft.pathology) == ("malignant tumour", None, "")


@pytest.mark.parametrize(
    ("wording", "parts"),
    [
        ("Ischaemic stroke; cerebral atrophy", ["Ischaemic stroke", "cerebral atrophy"]),
        ("Pneumonia and pleural effusion", ["Pneumonia", "pleural effusion"]),
        ("Foo|Bar|Baz", ["Foo", "Bar", "Baz"]),
        ("Zebra, striped variant", []),
    ],
)
def test_a_new_wording_is_added_only_once_its_author_agrees(client, draft, wording, parts):
    asked = send(client, draft, diagnosis=wording)
    assert [new.parts for new in asked.context["form"].new_wordings] == [parts]
    assert ("Split into" in asked.text) == bool(parts)
    assert not Diagnosis.objects.named(wording)
    send(client, draft, diagnosis=wording, new_terms=wording)
    assert draft.title == wording


def test_a_known_abbreviation_is_not_new(client, draft):
    assert send(client, draft, diagnosis="GBM").status_code == 302


def test_a_replaced_diagnosis_leaves_the_vocabulary_yet_can_be_restored(client, draft):
    send(client, draft, diagnosis="zebroma", further="okapitis", new_terms=("zebroma", "okapitis"))
    send(client, draft, diagnosis="glioma", further="")
    assert not Diagnosis.objects.filter(name__in=["zebroma", "okapitis"]).exists()
    send(client, draft, action="restore:2")
    assert [draft.title, *map(str, draft.further_diagnoses)] == ["zebroma", "okapitis"]


def test_the_preview_links_unsaved_findings(client, draft):
    rows = json.dumps([{"key": "aa", "text": "dense artery"}])
    sent = {
        "previewed": "findings",
        "findings": "A **dense artery** <script>",
        "listed_findings": rows,
    }
    page = client.post(reverse("curation:preview"), sent).text
    assert "<strong>" in page and 'data-finding="aa"' in page and "<script>" not in page


def test_a_lone_surrogate_in_a_caption_is_refused(client, draft):
    refused = send(client, draft, captions={str(draft.images.get().token): "a\ud800"})
    assert (refused.status_code, draft.version) == (400, 1)


@pytest.mark.parametrize(
    ("then", "followed"),
    [("/curate/", True), ("//elsewhere.example/", False), ("curation:home", False)],
)
def test_a_link_saves_first_and_stays_on_the_site(client, draft, then, followed):
    assert send(client, draft, findings="Kept", then=then).url == (
        then if followed else edit_url(draft)
    )
    assert draft.findings == "Kept"


def test_a_rival_edit_is_shown_and_combined_never_overwritten(client, draft, curator):
    opened = open_editor(client, draft)
    with cases.editing(draft, by=curator):
        draft.history, draft.findings = "Their history", "Their findings"
    conflict = send(client, draft, opened, findings="My findings", credit="My credit", comment="Hm")
    assert "<ins>Their findings</ins>" in conflict.text
    assert (draft.findings, draft.credit) == ("Their findings", "")

    send(client, draft, fields_of(conflict))
    assert [draft.history, draft.findings, draft.credit] == [
        "Their history", "My findings", "My credit",
    ]  # fmt: skip
    assert draft.comments.get().text == "Hm"


def test_a_redaction_or_a_double_click_is_no_conflict(client, draft, teacher):
    opened = open_editor(client, draft)
    with cases.editing(draft, by=teacher, action="redacted"):
        pass
    for _ in range(2):
        assert send(client, draft, opened, findings="Once").status_code == 302
    assert (draft.findings, draft.version) == ("Once", 3)


def test_an_earlier_version_is_restored_as_a_new_one(client, draft):
    outlines = draft.images.get().outlines
    send(client, draft, diagnosis="glioma", annotations={}, move="submit")
    assert "<del>meningioma</del> <ins>glioma</ins>" in client.get(edit_url(draft)).text
    send(client, draft, action="restore:1")
    assert (draft.title, draft.state, draft.version) == ("meningioma", State.IN_REVIEW, 4)
    assert draft.images.get().outlines == outlines


def test_a_long_history_comes_in_pages_that_stay_small(client, draft, teacher):
    for number in range(20):
        with cases.editing(draft, by=teacher):
            draft.discussion = " ".join(f"w{number * at}" for at in range(2_000))
    page = client.get(edit_url(draft))
    assert len(page.content) < 100_000
    assert "before=14" in page.text
    earlier = client.get(reverse("curation:history", args=[draft.token]), {"before": 6})
    assert [row.number for row, _ in earlier.context["revisions"]] == [5, 4, 3, 2, 1]


def test_similar_cases_and_duplicates_stand_beside_it(client, archive, teacher):
    twin = make_case("head", "smooth", seed=0, state=State.DRAFT, author=teacher)
    client.force_login(teacher)
    response = client.get(reverse("curation:similar", args=[twin.token]))
    assert response.context["hits"][0].case == archive[2]
    assert "The same image" in response.text


def test_only_its_author_and_curators_reach_a_draft(client, draft, student):
    opened = open_editor(client, draft)
    for user, status in [(make_user("colleague", Role.STAFF), 404), (student, 403)]:
        client.force_login(user)
        assert send(client, draft, opened, findings="Mine").status_code == status
        for name in ["edit", "similar", "erase", "join", "strike", "history"]:
            assert client.get(reverse(f"curation:{name}", args=[draft.token])).status_code == status


def test_an_author_cannot_change_a_published_case(client, draft, curator):
    with cases.editing(draft, by=curator):
        draft.state = State.PUBLISHED
    assert client.get(edit_url(draft)).url == draft.get_absolute_url()
    client.force_login(curator)
    opened = open_editor(client, draft)
    client.force_login(draft.author)
    assert "Only a curator" in send(client, draft, opened, findings="Late").text
    assert draft.findings != "Late"
