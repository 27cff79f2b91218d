"""A screenshot of a question must not be a way to its answer."""

import cv2
import numpy as np
import pytest
from django.urls import reverse

from retrieval.archive import images
from retrieval.demo.phantoms import draw
from retrieval.engine.imaging import Frame, likeness
from retrieval.index.probe import Probe
from retrieval.models import Image
from retrieval.search import copies, service
from retrieval.search.copies import Withheld
from retrieval.search.strainers import Strainers
from tests.support.archive import index_all, make_case

SCAN, OTHER = (draw("head", "spiculated", seed, 256).pixels for seed in (1, 2))


def on_a_page(picture):
    page = np.full((800, 1280), 20, np.uint8)
    for y in range(40, 800, 60):
        cv2.putText(page, "Which diagnosis fits best?", (780, y), 0, 0.9, 220, 2)
    page[120:720, 60:660] = cv2.resize(picture, (600, 600))
    return page


COPIES = {
    "whole page": on_a_page,
    "zoomed in": lambda picture: cv2.resize(picture[40:200, 50:210], (500, 500)),
    "flipped": lambda picture: picture[10:, ::-1].copy(),
    "inverted": lambda picture: 255 - picture,
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_screenshot_shows_its_own_image_and_no_other_patients(copy):
    screenshot = likeness.Screenshot(COPIES[copy](SCAN))
    assert [screenshot.shows(likeness.Sketch(each)) for each in (SCAN, OTHER)] == [True, False]


def committed(pixels, owner):
    image = images.add_private(Frame(pixels), owner=owner)
    image.sealed = False
    image.save()
    return image


def test_no_kind_of_search_answers_until_the_case_is_released(student, teacher, withheld, client):
    asked, other = make_case(pixels=SCAN), make_case()
    index_all()
    withheld.append(asked.pk)
    probe = Probe.of_image(committed(on_a_page(SCAN), student))
    for search in (service.search, service.closest, service.read):
        with pytest.raises(Withheld):
            search(probe, user=student)
    with pytest.raises(Withheld):
        service.configurations(probe, user=student, strainers=Strainers(), top=3)
    client.force_login(student)
    page = client.get(reverse("search:home"), {"image": probe.image.token}, follow=True)
    assert "still open" in page.text
    assert asked.title not in str(Withheld())

    assert len(service.search(probe, user=teacher).hits) == 2
    own = Probe.of_image(committed(OTHER, student))
    assert [hit.case for hit in service.search(own, user=student).hits] == [other]
    withheld.clear()
    assert len(service.search(probe, user=student).hits) == 2


@pytest.mark.parametrize("indexed", [True, False])
def test_a_slice_that_is_no_key_image_is_recognised(student, withheld, indexed):
    asked = make_case(pixels=[OTHER, SCAN])
    Image.objects.filter(pk=asked.images.last().pk).update(is_key=False)
    if indexed:
        index_all()
    withheld.append(asked.pk)
    with pytest.raises(Withheld):
        service.search(Probe.of_image(committed(SCAN[8:], student)), user=student)


def test_an_open_archive_image_is_not_given_away_as_the_questions_twin(student, withheld):
    withheld.append(make_case(pixels=SCAN).pk)
    twin, other = make_case(pixels=SCAN[4:]), make_case()
    index_all()
    hits = service.search(Probe.of_image(twin.images.get()), user=student).hits
    assert [hit.case for hit in hits] == [other]


def test_only_a_students_own_image_is_compared_and_only_once(
    student, teacher, withheld, monkeypatch
):
    withheld.append(make_case(pixels=SCAN).pk)
    opened = make_case()
    index_all()
    compared = []
    monkeypatch.setattr(copies, "_shows_any", lambda probe, _: compared.append(probe.image))
    own = committed(OTHER[3:], student)
    service.search(Probe.of_image(opened.images.get()), user=student)
    service.search(Probe.of_image(own), user=teacher)
    assert compared == []
    for search in (service.read, service.search, service.closest):
        search(Probe.of_image(own), user=student)
    assert compared == [own]
