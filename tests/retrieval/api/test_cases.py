import numpy as np
from django.db import connection
from django.test.utils import CaptureQueriesContext

from retrieval.demo.phantoms import draw
from retrieval.engine import imaging
from retrieval.models import State
from tests.support.api import caller, cause
from tests.support.archive import make_case
from tests.support.classes import make_assignment, make_class
from tests.support.viewing import make_study


def listed(user, **parameters):
    return [case["id"] for case in caller(user).get("/api/cases", parameters).json()["items"]]


def test_each_role_lists_what_its_pages_show(student, teacher, curator):
    published, set_case = make_case(), make_case()
    own, other = (make_case(state=State.DRAFT, author=author) for author in (teacher, curator))
    make_assignment(make_class(teacher, student), [set_case])
    ids = [str(case.token) for case in (published, set_case, own, other)]
    assert listed(student) == ids[:1]
    assert listed(student, state="draft") == []
    assert listed(teacher) == ids[:3]
    assert listed(curator, state="draft") == ids[2:]
    assert listed(curator, offset=1, limit=2) == ids[1:3]
    cause(caller(student).get(f"/api/cases/{set_case.token}"), 404)


def test_a_case_has_its_annotations_and_pixels(student, teacher):
    case, phantom = make_case(seed=3, reference="MR-17", age=90), draw("head", "smooth", 3, 96)
    client, path = caller(student), f"/api/cases/{case.token}"
    shown = client.get(path).json()
    assert (shown["diagnosis"], shown["age"], shown["sex"]) == ("meningioma", 90, None)
    assert (shown["reference"], caller(teacher).get(path).json()["reference"]) == (None, "MR-17")
    [image] = shown["images"]
    assert image["outlines"] == case.images.get().outlines
    png = client.get(f"/api/images/{image['id']}/display.png").content
    assert np.array_equal(imaging.decode_key(png)[0].pixels, phantom.pixels)
    assert client.get(f"/api/images/{image['id']}/thumbnail.jpg")["Content-Type"] == "image/jpeg"


def test_a_case_has_its_lists_series_and_marks_in_a_fixed_number_of_queries(teacher, still_clock):
    lists = {"further": ["cerebral atrophy", "gout"], "differential": ["brain abscess"]}
    stroke = make_case(
        lesion="normal", diagnosis="stroke", tags=["on call"], difficulty="hard", **lists
    )
    client, shown, counts = caller(teacher), [], set()
    client.get("/api/cases")
    for case in (stroke, make_study()):
        with CaptureQueriesContext(connection) as queries:
            shown.append(client.get(f"/api/cases/{case.token}").json())
        counts.add(len(queries))
    assert len(counts) == 1
    labels = [
        "diagnosis",
        "further_diagnoses",
        "differential",
        "tags",
        "difficulty",
        "must_not_miss",
        "tumour",
    ]
    assert [shown[0][name] for name in labels] == [
        "stroke",
        *lists.values(),
        ["on call"],
        "hard",
        True,
        "no",
    ]
    study = shown[1]
    assert study["listed_findings"][0] == {"key": "blood", "text": "Haemorrhage", "present": False}
    assert study["series"][2] == {"stack": 2, "name": "Stented", "study": "Next day"}
    image = study["images"][6]
    (arrow,) = image["annotations"]
    assert (image["stack"], image["frame"], image["outlines"], image["side"]) == (1, 1, [], None)
    assert (arrow["text"], arrow["finding"], arrow["window"]["level"]) == ("Clot", "artery", 400)


def test_a_call_only_reads_and_a_longer_list_takes_no_more_queries(archive, teacher, still_clock):
    client, counts = caller(teacher), []
    client.get("/api/cases")
    for limit in (1, 12):
        with CaptureQueriesContext(connection) as queries:
            client.get("/api/cases", {"limit": limit})
        assert all(query["sql"].startswith("SELECT") for query in queries)
        counts.append(len(queries))
    assert counts == [4, 4]
