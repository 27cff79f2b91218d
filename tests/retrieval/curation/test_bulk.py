from django.urls import reverse

from cbir_site.models import Role
from retrieval.archive import cases
from retrieval.archive.identity import remember
from retrieval.curation import descriptions
from retrieval.engine.imaging.identity import identity_words
from retrieval.models import Case, Diagnosis, State
from tests.support.archive import make_case, make_user

HOME, BULK = reverse("curation:home"), reverse("curation:bulk")


def bulk(client, chosen, seen=10**6, query="", **fields):
    tokens = [case.token for case in chosen]
    return client.post(BULK + query, {"cases": tokens, "seen": seen} | fields, follow=True)


def test_a_bulk_edit_changes_only_what_was_chosen(client, curator):
    *chosen, other = [make_case() for _ in range(3)]
    client.force_login(curator)
    assert "2 cases saved" in bulk(client, chosen, apply="", tumour="False", credit="Atlas").text
    assert list(Case.objects.order_by("pk").values_list("tumour", "pathology", "credit")) == [
        (False, "", "Atlas"), (False, "", "Atlas"), (True, "benign", ""),
    ]  # fmt: skip
    assert Case.objects.filter(diagnosis=other.diagnosis, type=other.type).count() == 3


def test_a_bulk_edit_skips_a_case_changed_since_it_was_listed(client, curator, teacher):
    chosen = [make_case() for _ in range(2)]
    client.force_login(curator)
    seen = client.get(HOME).context["seen"]
    with cases.editing(chosen[0], by=teacher):
        chosen[0].credit = "Theirs"
    assert "1 case left unchanged" in bulk(client, chosen, seen, apply="", credit="Mine").text
    assert [case.credit for case in Case.objects.order_by("pk")] == ["Theirs", "Mine"]


def test_all_that_match_are_published_once_confirmed(client, curator):
    for region in ["head", "head", "chest"]:
        make_case(region, state=State.DRAFT)
    client.force_login(curator)
    chosen = bulk(client, [], query="?state=draft&q=meningioma", everything="1").context["cases"]
    bulk(client, chosen, apply="", move="publish")
    assert not Case.objects.published().exists()
    bulk(client, chosen, apply="", move="publish", checked="on")
    assert [case.title for case in Case.objects.published()] == ["meningioma"] * 2


def test_staff_bulk_edit_only_their_own_and_erase_none(client, teacher):
    own, other = make_case(state=State.DRAFT, author=teacher), make_case(state=State.DRAFT)
    client.force_login(teacher)
    bulk(client, [own, other], erase="", understood="on")
    bulk(client, [own, other], apply="", move="submit")
    assert [case.state for case in Case.objects.order_by("pk")] == [State.IN_REVIEW, State.DRAFT]


def undo_url(response):
    return reverse("curation:undo", args=[response.context["undoable"][0].token])


def test_lists_are_added_to_and_not_replaced(client, curator):
    chosen = [make_case(tags=["Exam", "old"], further=["glioma"]), make_case()]
    client.force_login(curator)
    change = {"tags": "exam, new", "untag": "OLD", "further": "lipoma", "difficulty": "hard"}
    bulk(client, chosen, apply="", **change)
    assert [
        (case.tags, list(map(str, case.further_diagnoses)), case.difficulty)
        for case in Case.objects.order_by("pk")
    ] == [(["Exam", "new"], ["glioma", "lipoma"], "hard"), (["exam", "new"], ["lipoma"], "hard")]


def test_a_bulk_edit_asks_about_a_new_wording_and_a_patients_name(client, curator):
    chosen = [make_case() for _ in range(3)]
    for case in chosen[1:]:
        remember(case, identity_words(["Zebra^Zed"], []))
    client.force_login(curator)
    change = {"apply": "", "diagnosis": "Zebra cyst"}
    assert "new to the vocabulary" in bulk(client, chosen, **change).text
    change["new_terms"] = "Zebra cyst"
    assert "“Zebra” may be the patient’s name" in bulk(client, chosen, **change).text
    assert not Diagnosis.objects.named("Zebra cyst")
    assert "3 cases saved" in bulk(client, chosen, **change, not_identity="Zebra").text


def test_a_bulk_change_is_undone_as_one_but_for_cases_edited_since(client, curator, teacher):
    *chosen, edited = [make_case(diagnosis="zebroma", author=teacher) for _ in range(3)]
    before = [descriptions.current(case) for case in chosen]
    client.force_login(curator)
    change = {"apply": "", "diagnosis": "glioma", "tumour": "False", "move": "withdraw"}
    assert "Tell the authors why" in bulk(client, [*chosen, edited], **change).text
    url = undo_url(bulk(client, [*chosen, edited], **change, reason="Not proven"))
    assert [case.reason.text for case in Case.objects.all()] == ["Not proven"] * 3
    with cases.editing(edited, by=curator):
        edited.credit = "Since"

    for _ in range(2):
        assert client.post(url, follow=True).context["cases"] == [edited]
    put_back = Case.objects.published().order_by("pk")
    assert [descriptions.current(case) for case in put_back] == before
    assert Case.objects.get(pk=edited.pk).title == "glioma"
    assert client.get(HOME).context["undoable"] == []


def test_a_former_curator_cannot_publish_by_undoing(client, curator):
    former = make_user("former", Role.CURATOR)
    case = make_case(author=former)
    client.force_login(former)
    url = undo_url(bulk(client, [case], apply="", move="withdraw"))
    former.set_role(Role.STAFF)
    client.post(url)
    assert Case.objects.get().state == State.WITHDRAWN
