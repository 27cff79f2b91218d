from django.db import connection
from django.db.models.signals import post_init
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from retrieval.models import Diagnosis, State
from tests.support.archive import make_case
from tests.support.curation import edit_url, send


def test_no_page_lists_or_loads_a_large_vocabulary(client, curator):
    names = [f"made up disease {number}" for number in range(45_000)]
    Diagnosis.objects.bulk_create(
        Diagnosis(name=name, key=name, wordings=f"|{name}|") for name in names
    )
    case = make_case(state=State.DRAFT)
    client.force_login(curator)
    loaded = []

    def count(instance, **_):
        loaded.append(instance)

    post_init.connect(count, Diagnosis)
    with CaptureQueriesContext(connection) as queries:
        assert send(client, case, diagnosis=names[7], further=names[9]).status_code == 302
        pages = [
            send(client, case, diagnosis="Never; heard of"),
            client.get(edit_url(case)),
            client.get(reverse("curation:home")),
            client.get(reverse("curation:second_look")),
            client.get(reverse("curation:strike", args=[case.token])),
            client.post(reverse("curation:bulk"), {"cases": [case.token], "seen": 0}),
        ]
    assert all(page.status_code == 200 and len(page.content) < 60_000 for page in pages)
    assert len(loaded) < 100
    reads = [each["sql"] for each in queries if 'FROM "retrieval_diagnosis"' in each["sql"]]
    assert reads and all("WHERE" in sql for sql in reads)
