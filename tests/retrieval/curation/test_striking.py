import json
from pathlib import Path

import pytest
from django.db import connection
from django.urls import reverse

from retrieval.curation import descriptions, striking
from retrieval.models import AuditEntry, Diagnosis, State
from retrieval.models.curation import BulkChange
from tests.support.archive import make_case
from tests.support.curation import send

BORN = "03/05/1961"


@pytest.fixture
def draft(client, teacher):
    client.force_login(teacher)
    return make_case(state=State.DRAFT, author=teacher, history="A headache")


def strike(client, case, **fields):
    response = client.post(reverse("curation:strike", args=[case.token]), fields, follow=True)
    case.refresh_from_db()
    return response


def all_history(case):
    return json.dumps([revision.snapshot for revision in case.revisions.all()])


def test_a_birth_date_goes_from_every_place_where_it_was_typed(client, draft, teacher):
    image, text = str(draft.images.get().token), f"born {BORN}"
    send(
        client,
        draft,
        **dict.fromkeys([*descriptions.TEXTS, "tags", "comment", "diagnosis", "new_terms"], text),
        captions={image: text},
        annotations={image: [{"kind": "label", "points": [[0.5, 0.5]], "text": text}]},
        listed_findings=[{"key": "a", "text": text}],
        series=[{"key": draft.series.get().pk, "name": text, "study": text}],
    )
    assert "still in the case" in strike(client, draft, text=BORN).text
    send(client, draft, action="restore:1")
    assert all_history(draft).count(BORN) == 13

    page = strike(client, draft, text=BORN)
    assert "struck from 2 places" in page.text
    assert BORN not in all_history(draft) + page.text + draft.comments.get().text
    assert not Diagnosis.objects.filter(name__contains=BORN).exists()
    assert AuditEntry.objects.first().user == teacher
    send(client, draft, action="restore:2")
    assert (draft.history, draft.diagnosis) == ("born [struck]", None)


def test_deleted_passages_are_offered_and_struck_as_whole_words(client, draft):
    send(client, draft, history=f"A headache in Ann {BORN} today", findings="Annular")
    send(client, draft, history="A headache in today", findings="Annular tear")
    assert striking.deleted_passages(draft)[0] == f"Ann {BORN}"
    strike(client, draft, ticked=[f"Ann {BORN}"], text="ann")
    earlier = descriptions.at_version(draft, 2)
    assert (earlier["history"], earlier["findings"]) == ("A headache in [struck] today", "Annular")


def test_a_ticked_date_goes_also_where_other_words_stood_beside_it(client, draft):
    for history in [f"Born {BORN}, seen in 2020", f"DOB {BORN}.", "Seen in 2020"]:
        send(client, draft, history=history)
    assert striking.deleted_passages(draft)[0] == f"DOB {BORN}"
    strike(client, draft, ticked=[f"DOB {BORN}"])
    assert descriptions.at_version(draft, 2)["history"] == "Born [struck], seen in 2020"


@pytest.mark.parametrize(("text", "message"), [("never", "No earlier version"), (" ", "Tick or")])
def test_striking_nothing_says_so(client, draft, text, message):
    assert message in strike(client, draft, text=text).text
    assert draft.version == 1


@pytest.mark.django_db(transaction=True)
def test_neither_the_databases_files_nor_an_undo_keep_struck_text(client, draft):
    send(client, draft, credit=f"Born {BORN}", comment=f"Really {BORN}?")
    change = {"cases": [draft.token], "seen": 10**6, "apply": "", "credit": "Atlas"}
    client.post(reverse("curation:bulk"), change)
    files = Path(connection.settings_dict["NAME"])

    def stored():
        return b"".join(path.read_bytes() for path in files.parent.glob(f"{files.name}*"))

    assert (BORN.encode() in stored()) == (connection.vendor == "sqlite")
    strike(client, draft, text=BORN)
    assert BORN.encode() not in stored()
    client.post(reverse("curation:undo", args=[BulkChange.objects.get().token]))
    draft.refresh_from_db()
    assert draft.credit == "Born [struck]"
