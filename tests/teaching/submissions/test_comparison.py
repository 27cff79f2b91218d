import pytest

from tests.support.archive import make_case
from tests.support.study import address, correct, submit, upload


@pytest.fixture
def image(client, archive, student):
    return submit(client, student, upload(student, seed=0))  # a copy of archive[2]


def test_the_best_match_has_its_notes_and_its_closest_mimic(client, image, archive):
    correct(archive[2], discussion="Look for the tail.", certainty="proven")
    correct(archive[2], credit="[An atlas](https://example.org/)")
    page = client.get(address("compare", image))
    assert page.context["hit"].case == archive[2]
    for note in ("Look for the tail.", "Certainty: proven", archive[2].findings):
        assert note in page.text
    assert ">An atlas</a>" in page.text

    closest = client.get(address("detail", image)).context["closest"]
    others = [
        case for case in closest if case.type == archive[2].type and case.title != "meningioma"
    ]
    assert page.context["mimic"].case in others


def test_next_steps_through_the_differential_in_its_order(client, image):
    groups = client.get(address("detail", image)).context["results"].groups
    path, seen = address("compare", image), []
    while path:
        context = client.get(path).context
        seen.append(context["hit"].case)
        path = context["following"]
    assert seen == [hit.case for group in groups for hit in group.hits]


def test_any_search_can_be_stepped_through(client, image):
    state = {"image": image.token, "method": "C3", "type": "mammogram"}
    searched = client.get("/", state)
    compared = client.get(address("compare", image), state).context
    assert address("compare", image) in searched.text
    assert [hit.case for hit, _ in compared["strip"]] == [
        hit.case for hit in searched.context["results"].hits
    ]
    assert "method=C3" in compared["following"] and "method=C3" in compared["back"]


def test_drafts_private_images_and_withheld_cases_cannot_be_compared(
    client, image, archive, teacher, withheld
):
    barred = [make_case(state="draft").images.get(), upload(teacher), archive[3].images.get()]
    withheld.append(archive[3].pk)
    for token in [*(each.token for each in barred), "nonsense"]:
        assert client.get(address("compare", image), {"with": token}).status_code == 404
    for each in barred:
        assert client.get(address("compare", each)).status_code == 404
    for name in ("detail", "compare"):
        assert str(barred[2].token) not in client.get(address(name, image)).text


def test_there_are_lookalikes_while_a_new_model_is_still_indexing(client, image, tiny_model):
    assert len(client.get(address("detail", image)).context["closest"]) == 10
    assert client.get(address("compare", image)).context["mimic"]
