import io

import numpy as np
import PIL.Image
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from retrieval.archive import images
from retrieval.demo.phantoms import draw
from retrieval.engine.imaging import Frame
from retrieval.index.probe import Probe
from retrieval.models.cases import withheld_from
from retrieval.search import service
from teaching.assignments import setting
from teaching.questions import building
from tests.support.archive import index_all, make_case, make_user
from tests.support.classes import in_hours, make_assignment, make_class, page_of
from tests.support.study import address, answer, answer_data, question_for, submit


def picture(case):
    return images.picture_of(case.images.first())


@pytest.fixture
def free(db):
    return make_case("head", "spiculated")


@pytest.fixture
def hidden(free):
    """The case asked about, its patient's other case, a copy, and the copy's other case."""
    asked = make_case(patient="a")
    made = [asked, make_case(patient="a"), make_case(patient="b", pixels=picture(asked))]
    made.append(make_case(patient="b"))
    index_all()
    return made


@pytest.fixture
def assignment(teacher, student, hidden):
    return make_assignment(make_class(teacher, student), hidden[:1])


def test_it_lasts_from_opening_to_the_last_extension(teacher, student, hidden):
    assignment = make_assignment(make_class(teacher, student), hidden[:1], opens=0.5)
    assert withheld_from(student) == set()
    assignment.opens_at = in_hours(-1)
    setting.update(assignment)
    assert withheld_from(student) == {case.pk for case in hidden}
    assert withheld_from(make_user("outsider")) == set()
    setting.extend(assignment, student, in_hours(2))
    setting.close(assignment)
    assert len(withheld_from(student)) == 4
    setting.extend(assignment, student, None)
    assert withheld_from(student) == set()


def test_empty_slices_do_not_make_copies(teacher, student):
    empty = np.zeros((96, 96), np.uint8)
    stacks = [make_case(pixels=[np.full_like(empty, shade), empty]) for shade in (1, 2)]
    for case in stacks:
        case.images.filter(series__position=1).update(is_key=False)
    make_assignment(make_class(teacher, student), stacks[:1])
    assert withheld_from(student) == {stacks[0].pk}


def test_browsing_reaches_only_the_questions_pixels(client, student, assignment, hidden, free):
    listing = page_of(client, student, "/")
    assert str(free.token) in listing
    for case in hidden:
        image = case.images.get()
        assert str(case.token) not in listing
        assert client.get(case.get_absolute_url()).status_code == 404
        assert str(free.token) not in client.get("/", {"image": image.token}, follow=True).text
        shown = client.get(reverse("viewing:display", args=[image.token])).status_code == 200
        assert shown == (case == hidden[0])


@pytest.mark.parametrize("method", ["best", "C1", "C7"])
def test_another_picture_finds_none_of_them(student, assignment, hidden, free, method):
    probe = Probe.of_frame(Frame(draw("chest", "smooth", 1, 96).pixels))
    hits = service.search(probe, user=student, method=method).hits
    assert [hit.case for hit in hits] == [free]


def test_a_screenshot_of_a_question_gets_no_results_until_the_answers_are_out(
    client, student, assignment, hidden, free
):
    page, file = PIL.Image.new("RGB", (700, 450), (13, 17, 23)), io.BytesIO()
    page.paste(PIL.Image.fromarray(picture(hidden[0])).resize((330, 330)), (60, 80))
    page.paste((30, 40, 50), (480, 80, 680, 400))  # the question's form
    page.save(file, "JPEG", quality=80)
    client.force_login(student)
    client.post(reverse("upload:query"), {"image": SimpleUploadedFile("a.jpg", file.getvalue())})
    image = submit(client, student, student.images.get())

    tokens = [str(case.images.get().token) for case in [free, *hidden]]
    for path in (address("detail", image), address("compare", image)):
        shown = page_of(client, student, path)
        assert "assignment that is still open" in shown
        assert not any(token in shown for token in tokens)
    assert client.get("/", {"image": image.token}).url == "/"
    assert "Committed answer" in page_of(client, student, address("detail", image))

    setting.close(assignment)
    assert tokens[1] in page_of(client, student, address("detail", image))


def test_earlier_practice_and_its_mimics_are_closed_too(client, teacher, student, hidden, free):
    answered, beside, waiting = map(question_for, (hidden[0], free, hidden[0]))
    answer(answered, student)
    answer(beside, student)
    student.attempts.create(question=waiting)
    assert beside.mimics
    make_assignment(make_class(teacher, student), hidden[:1])
    assert building.build(free, user=student).mimics == []
    pages = [reverse("practice:attempt", args=[q.token]) for q in (answered, beside, waiting)]
    client.force_login(student)
    client.post(pages[2], answer_data(waiting))
    assert waiting.attempts.get().answered_at is None
    for path in [*pages, reverse("practice:home")]:
        page = client.get(path, follow=True).text
        assert not any(str(case.images.get().token) in page for case in hidden)


def test_a_questions_image_token_opens_no_other_page(client, student, assignment, hidden, free):
    own = submit(client, student)
    practised = question_for(free)
    answer(practised, student)
    token = hidden[0].images.get().token
    for path, name in [
        (reverse("submissions:compare", args=[own.token]), "with"),
        (reverse("practice:attempt", args=[practised.token]) + "mimics/", "with"),
        (reverse("submissions:commit", args=[token]), "with"),
        ("/", "image"),
    ]:
        page = client.get(path, {name: token}, follow=True).text
        assert hidden[0].findings not in page
        assert str(hidden[0].token) not in page


def test_liking_a_questions_image_steers_no_search(student, teacher, assignment, hidden, free):
    probe = Probe.of_frame(Frame(picture(free)[2:]))

    def distance(user, *liked):
        hits = service.search(probe, user=user, method="C1", liked=liked).hits
        return next(hit.distance for hit in hits if hit.case == free)

    image = hidden[0].images.get()
    assert distance(teacher, image.pk) != distance(teacher)
    assert distance(student, image.pk) == distance(student)
