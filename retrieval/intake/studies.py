"""Sort staged files into a case's series: a new case's, or among those that a case has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cbir_site.models import User
from retrieval.archive import cases
from retrieval.engine import imaging
from retrieval.engine.imaging import grouping
from retrieval.engine.imaging.grouping import Stack, Study
from retrieval.intake import provenance
from retrieval.intake.staging import StagedFile
from retrieval.models import Case, Image, Series, State


def arrange(files: Sequence[StagedFile]) -> list[Study[StagedFile]]:
    # A hashed study tells patients apart by itself, and a stored image's header has no patient.
    return grouping.arrange((file, replace(file.header, patient="")) for file in files)


def stacks_of(files: Sequence[StagedFile]) -> list[Stack[StagedFile]]:
    return [stack for study in arrange(files) for stack in study.stacks]


def images_of(stack: Stack[StagedFile]) -> list[Image]:
    return [file.images[index] for file, index in stack.frames if index in file.images]


def in_series(stack: Stack[StagedFile], series: Series | None = None) -> list[Image]:
    """Number a stack's images in a series, by default a new one."""
    series = series or Series(name=stack.name, frame_of_reference=stack.header.frame_of_reference)
    images = images_of(stack)
    for position, image in enumerate(images):
        image.series, image.frame = series, position
    return images


def choose_key(stack: Stack[StagedFile]) -> None:
    """Make the middle of a stack its key image, unless it has one or is a screen."""
    images = images_of(stack)
    if images and stack.key_index is not None and not any(image.is_key for image in images):
        images[imaging.key_index(len(images))].is_key = True


def draft_of(study: str, uploader: User | None) -> Case | None:
    """Return the draft that the rest of a hashed study joins. No other case changes unasked."""
    drafts = Case.objects.filter(state=State.DRAFT, author=uploader, origins__study=study)
    return drafts.order_by("pk").first() if study else None


class Joining:
    """Adds files of one study, or pictures, to a case. Use it under the archive's write lock."""

    def __init__(self, case: Case, files: Sequence[StagedFile]) -> None:
        self._case = case
        held = list(case.images.select_related("provenance", "series"))
        study = files[0].header.study
        self._placed = [
            StagedFile(header, {0: image})
            for image in held
            if (header := provenance.header_of(image)) and header.study == study
        ]
        self._sizes = Counter(image.series_id for image in held)
        same = {_likeness(image): image for image in held}
        #: Each image that came again, after the case's own.
        self.repeats: list[tuple[Image, Image]] = []
        self._fresh = []
        for file in files:
            for stack in stacks_of([file]):  # the case may have some of a file's volumes
                pairs = [(same.get(_likeness(each)), each) for each in images_of(stack)]
                if all(own for own, _ in pairs):
                    self.repeats += [(own, image) for own, image in pairs if own]
                    for _, index in stack.frames:
                        file.images.pop(index, None)
            if file.images:
                self._fresh.append(file)
        arranged = arrange([*self._placed, *self._fresh])
        self._stacks = [stack for each in arranged for stack in each.stacks]
        self.left_out = [pair for each in arranged for pair in each.left_out]
        self.added = [
            image for stack in self._stacks for image in images_of(stack) if not image.case_id
        ]

    def apply(self, label: str = "") -> None:
        """Call it inside `cases.editing`. `label` names the study, if the case has none of it."""
        own = [file.images[0].series for file in self._placed]
        label = next((series.study for series in own if series), label)
        given_names = {stack.name for stack in stacks_of(self._placed)}
        # More slices can show that a DICOM series holds several volumes, so all of it is sorted.
        grown = {file.header.stack for file in self._fresh} - {""}
        numbers: dict[Series | None, int] = {}
        new = []
        for stack in self._stacks:
            images = images_of(stack)
            before = Counter(image.series for image in images if image.case_id)
            if stack.header.stack in grown or before.total() < len(images):
                series = next((s for s, _ in before.most_common() if s not in numbers), None)
                self._move_key(stack, is_new=series is None)
                if series and series.name in given_names:
                    series.name = stack.name
                    series.save(update_fields=["name"])
                for made in cases.add_images(self._case, in_series(stack, series)):
                    made.study = label
                    made.save(update_fields=["study"])
                    new.append(made)
            numbers |= {image.series: stack.header.series_number for image in images[:1]}
        self._case.series.filter(images=None).delete()
        self._put_in_order(new, numbers)

    def _move_key(self, stack: Stack[StagedFile], *, is_new: bool) -> None:
        """A key image follows the middle of its stack, unless someone chose or described it."""
        for image in images_of(stack):
            is_middle = image.frame == imaging.key_index(self._sizes[image.series_id])
            is_plain = not (image.annotations or image.caption)
            if image.is_key and is_plain and (is_middle or not image.case_id):
                image.is_key = False
                is_new |= bool(image.case_id)
        if is_new:
            choose_key(stack)

    def _put_in_order(self, new: list[Series], numbers: dict[Series | None, int]) -> None:
        """Each new series goes before the first of its study that the scanner numbered later."""
        order = [series for series in self._case.series.all() if series not in new]
        for series in new:
            later = (
                at for at, other in enumerate(order) if numbers.get(other, -1) > numbers[series]
            )
            last = [at + 1 for at, other in enumerate(order) if other in numbers][-1:]
            order.insert(next(later, last[0] if last else len(order)), series)
        for position, series in enumerate(order):
            series.position = position
        Series.objects.bulk_update(order, ["position"])


def _likeness(image: Image) -> tuple[object, ...]:
    """Equal pixels are not enough, since a stack may have many blank slices."""
    header = provenance.header_of(image)
    place = header and (header.stack, header.instance_number, header.slices)
    return provenance.of(image).source, place
