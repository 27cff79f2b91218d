"""Stacks to look at, and ways to work the viewer in a browser."""

import json

import numpy as np
from django.template import Context, Template
from playwright.sync_api import expect

from retrieval.archive import cases, images
from retrieval.engine.imaging import Display, Frame
from retrieval.engine.imaging.placement import Placement
from retrieval.models import Case, Finding, Series, State

AXIAL = (1, 0, 0, 0, 1, 0)
CT = Display(intercept=-1024, window=(40, 80), function="LINEAR_EXACT")


def stage_series(slices=5, key=2, *, spacing=5, cosines=AXIAL, annotations=(), **fields):
    """A CT, 32 mm square. Slice n is 10n + 10 HU on the left, and 400 HU on the right."""
    series, staged = Series(**fields), []
    for number in range(slices):
        pixels = np.full((64, 64), 1024 + 400, np.int16)
        pixels[:, :32] = 1024 + 10 + 10 * (number % 7)
        origin = np.cross(cosines[:3], cosines[3:]) * spacing * number
        placement = Placement(orientation=("L", "P"), origin=(*origin.tolist(),), cosines=cosines)
        frame = Frame(pixels, CT, (0.5, 0.5), placement=placement)
        image = images.stage(frame, is_key=number == key, series=series)
        image.frame, image.annotations = number, dict(annotations).get(number, [])
        staged.append(image)
    return staged


def make_stack(slices=5, key=2, **fields):
    return _publish(stage_series(slices, key), fields)


def make_study(**fields):
    """Thick and thin slices of one volume, and a later study. "Dense artery" is marked twice."""
    arrow = {"kind": "arrow", "points": [[0.1, 0.1], [0.3, 0.3]], "finding": "artery"}
    in_bone = arrow | {"text": "Clot", "window": {"level": 400, "width": 1800}}
    ruler = {"kind": "measurement", "points": [[0.25, 0.5], [0.75, 0.5]]}
    staged = [
        *stage_series(name="Thick", frame_of_reference="a", annotations={4: [ruler, arrow]}),
        *stage_series(
            9, 0, spacing=2.5, name="Thin", frame_of_reference="a", annotations={1: [in_bone]}
        ),
        *stage_series(name="Stented", study="Next day", frame_of_reference="b"),
    ]
    findings = [
        Finding(key="blood", text="Haemorrhage", present=False),
        Finding(key="artery", text="Dense artery"),
    ]
    prose = "There is a dense artery, with [a clot](#finding-artery) but no haemorrhage."
    return _publish(staged, {"findings": prose} | fields, cases.Lists(findings=findings))


def _publish(staged, fields, lists=None):
    case = Case(**{"state": State.PUBLISHED, "modality": "CT"} | fields)
    return cases.create(case, staged, by=fields.get("author"), lists=lists)


def swap_in(page, markup, **context):
    """Put viewers in a page by htmx, beside a field called `answer`."""
    template = Template('{% load viewer %}<input type="hidden" id="answer">' + markup)
    html = template.render(Context(context))
    page.evaluate("html => htmx.swap('#main', html, {swapStyle: 'innerHTML'})", html)
    place(page, 0, 0)
    return page


def answer(page, field="answer"):
    return json.loads(page.locator(f"#{field}").input_value() or "null")


def press(page, *keys):
    for key in keys:
        page.locator(".viewer-stage").first.press(key)


def touch(page, *points):
    """Put a finger on the image, move it through any further points, and lift it."""
    first, *rest = [dict(zip("xy", place(page, *point), strict=True)) for point in points]
    steps = [("touchStart", [first]), *(("touchMove", [each]) for each in rest), ("touchEnd", [])]
    session = page.context.new_cdp_session(page)
    for kind, fingers in steps:
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})


def place(page, x, y, nth=0):
    """Return where fractions of a square, unzoomed image are on the page."""
    stage = page.locator("scan-viewer[data-shown] .viewer-stage").nth(nth)
    expect(stage).to_be_visible()
    stage.scroll_into_view_if_needed()
    box = stage.bounding_box()
    side = min(box["width"], box["height"])
    return (
        box["x"] + box["width"] / 2 + (x - 0.5) * side,
        box["y"] + box["height"] / 2 + (y - 0.5) * side,
    )


def drag(page, *points, nth=0, button="left"):
    first, *rest = [place(page, x, y, nth) for x, y in points]
    page.mouse.move(*first)
    page.mouse.down(button=button)
    for point in rest:
        page.mouse.move(*point, steps=4)
    page.mouse.up(button=button)


def colour_at(page, x, y, nth=0):
    """Return the red, green and blue that the viewer has painted, once it is at rest."""
    expect(page.locator(".viewer-stage").nth(nth)).to_have_attribute("aria-busy", "false")
    read = """async (canvas, [x, y]) => {
        do await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        while (canvas.parentElement.ariaBusy === "true");
        const side = Math.min(canvas.width, canvas.height);
        const at = [canvas.width / 2 + (x - 0.5) * side, canvas.height / 2 + (y - 0.5) * side];
        return [...canvas.getContext("2d").getImageData(...at, 1, 1).data.slice(0, 3)];
    }"""
    return page.locator("scan-viewer canvas").nth(nth).evaluate(read, [x, y])
