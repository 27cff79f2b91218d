"""Make the received files of a batch into draft cases, or add them to a case."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from cbir_site.models import User
from retrieval.archive import cases, changes, features, removals
from retrieval.archive import images as store
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import Header, content
from retrieval.engine.imaging.grouping import arrange
from retrieval.engine.imaging.header import merged
from retrieval.index.probe import Probe
from retrieval.intake import provenance, studies
from retrieval.intake.staging import StagedFile
from retrieval.models import Case, Image, ImageType
from retrieval.models.uploads import Origin, Receipt
from retrieval.search import service

_TYPICAL_CASES = 200
_MASK = f"{content.MASK} To show it all the same, upload it by itself."
_OTHER_PATIENT = (
    "The new files have another patient number than the case. "
    "If they are of someone else, remove their series in the editor."
)


@dataclass
class Step:
    """What one study came to."""

    #: The share of the batch that is done.
    done: float = 1
    #: For each receipt whose file is in no case, the reason.
    left_out: dict[int, str] = field(default_factory=dict)
    warning: str = ""


def receipts(owner: User, batch: UUID) -> QuerySet[Receipt]:
    return Receipt.objects.filter(owner=owner, batch=batch).order_by("pk")


def cases_of(batch: UUID) -> QuerySet[Case]:
    """The cases that a batch made or joined."""
    return Case.objects.filter(pk__in=Origin.objects.filter(batch=batch).values("case"))


def finish(
    owner: User,
    batch: UUID,
    *,
    join_pictures: bool = False,
    into: Case | None = None,
    label: str = "",
) -> Iterator[Step]:
    """Commit one study at a time. It is a draft, or joins the owner's draft of the same study.

    Each other picture is a draft too, unless `join_pictures` makes them one. With `into`,
    everything is added to that case, as a study with this label.
    """
    arrived = list(receipts(owner, batch))
    if not all(each.is_label_map for each in arrived):
        if masks := [each.pk for each in arrived if each.is_label_map]:
            discard(receipts(owner, batch).filter(is_label_map=True))
            yield Step(0.01, dict.fromkeys(masks, _MASK))
        arrived = [each for each in arrived if not each.is_label_map]
    groups, pictures = [], []
    for study in arrange((each, Header.from_json(each.header)) for each in arrived):
        group = [file for stack in study.stacks for file, _ in stack.files]
        group += [*study.repeats, *(file for file, _ in study.left_out)]
        if not study.key and (into or join_pictures) and study.header.format != "DICOM":
            pictures += group
        else:
            groups.append(group)
    groups += [pictures] if pictures else []
    for number, group in enumerate(groups, 1):
        step = _Study(owner, batch, group).commit(into, label)
        step.done = number / len(groups)
        yield step


def discard(doomed: QuerySet[Receipt]) -> None:
    with transaction.atomic():
        changes.bump()
        for receipt in doomed.all():
            receipt.delete()
            if not Receipt.objects.filter(owner=receipt.owner_id, digest=receipt.digest).exists():
                Image.objects.filter(pk__in=receipt.images, case=None).delete()


class _Study:
    """The receipts of one study, or of pictures that go together."""

    def __init__(self, owner: User, batch: UUID, group: Sequence[Receipt]) -> None:
        self._owner, self._batch = owner, batch
        self._digests = {receipt.digest for receipt in group}
        self._files = self._load()

    def commit(self, into: Case | None, label: str) -> Step:
        if not self._files:
            return Step()
        header = merged([file.header for file in self._files])
        # Recognising a type takes a while, so it is done before the lock is taken.
        is_new = not (into or studies.draft_of(header.study, self._owner))
        draft = _prefilled(header, self._key_images() if is_new else [])
        step = Step()
        with transaction.atomic():
            changes.bump()
            # Another request may have made a case of some of these, which the rest then joins.
            self._files = self._load()
            if not self._files:
                return step
            case = into or studies.draft_of(header.study, self._owner)
            if into and _is_of_another(into, header):
                step.warning = _OTHER_PATIENT
            added, left_out = self._join(case, label) if case else self._create(draft)
            step.left_out = {self._files[f].pk: why for f, why in left_out if f in self._files}
            self._settle(case or draft, header, added)
        # Now, so that the case can at once be recognised as another's duplicate.
        keys = [image for image in added if image.is_key]
        features.fill(keys, [features.of_descriptor("texture")])
        return step

    def _receipts(self) -> QuerySet[Receipt]:
        return Receipt.objects.filter(owner=self._owner, digest__in=self._digests).order_by("pk")

    def _load(self) -> dict[StagedFile, Receipt]:
        own = list(self._receipts().filter(batch=self._batch))
        ids = [pk for receipt in own for pk in receipt.images if pk]
        saved = Image.objects.filter(case=None).select_related("provenance").in_bulk(ids)
        files = {}
        for receipt in own:
            images = {index: saved[pk] for index, pk in enumerate(receipt.images) if pk in saved}
            for image in images.values():
                image.is_key = False
            files[StagedFile(Header.from_json(receipt.header), images)] = receipt
        return files

    def _key_images(self) -> list[Image]:
        return [image for image in self._arranged() if image.is_key]

    def _arranged(self) -> list[Image]:
        images = []
        for stack in studies.stacks_of(list(self._files)):
            studies.choose_key(stack)
            images += studies.in_series(stack)
        return images

    def _create(self, draft: Case) -> tuple[list[Image], list[tuple[StagedFile, str]]]:
        if images := self._arranged():
            cases.create(draft, images, by=self._owner, action="uploaded")
        arranged = studies.arrange(list(self._files))
        return images, [pair for study in arranged for pair in study.left_out]

    def _join(self, case: Case, label: str) -> tuple[list[Image], list[tuple[StagedFile, str]]]:
        if not Case.objects.editable_by(self._owner).filter(pk=case.pk).exists():
            raise Refusal("You can no longer change this case. Keep the files as a new draft.")
        joining = studies.Joining(case, list(self._files))
        # A file that is sent again with its text kept is asking for what was masked.
        unmasked = [
            (own, again)
            for own, again in joining.repeats
            if provenance.of(own).masked and not provenance.of(again).masked
        ]
        if joining.added or unmasked:
            with cases.editing(case, by=self._owner, action="added images"):
                for own, again in unmasked:
                    own.provenance.masked = []
                    provenance.save_before_change(own)
                    store.replace_pixels(own, store.frame_of(again))
                joining.apply(label)
        return joining.added, joining.left_out

    def _settle(self, case: Case, header: Header, added: list[Image]) -> None:
        """Tell each batch that was sent these files where they went, and drop what was not used."""
        if case.pk:
            for batch in set(self._receipts().values_list("batch", flat=True)):
                Origin.objects.create(
                    case=case,
                    batch=batch,
                    study=header.study,
                    masked=provenance.count_masked(added) if batch == self._batch else 0,
                    salt=header.study,
                    words=sorted(header.identity),
                )
            removals.note_restored(Image.objects.filter(pk__in=[image.pk for image in added]))
        arrived = {pk for receipt in self._files.values() for pk in receipt.images}
        Image.objects.filter(pk__in=arrived - {image.pk for image in added}, case=None).delete()
        self._receipts().filter(digest__in=[each.digest for each in self._files.values()]).delete()


def _is_of_another(case: Case, header: Header) -> bool:
    has_dicom = case.origins.exclude(study="").exists()
    return has_dicom and header.patient not in ("", case.patient)


def _prefilled(header: Header, keys: list[Image]) -> Case:
    case = Case(patient=header.patient, modality=header.modality, age=header.age, sex=header.sex)
    case.type = ImageType.objects.named(header.case_type) if header.case_type else None
    if keys and not case.type and not header.body_part:
        case.type = _recognised_type(keys[0])
    if case.type and not case.modality:
        case.modality = _usual_modality(case.type)
    return case


def _recognised_type(image: Image) -> ImageType | None:
    try:
        reading = service.read(Probe.of_image(image), user=None)
    except store.MissingFile:  # another request has just found it to be a repeat
        return None
    return None if reading.unfamiliar else reading.type


def _usual_modality(kind: ImageType) -> str:
    """The modality that nearly every case of this type has, as a mammogram's is MG."""
    known = Case.objects.published().filter(type=kind).exclude(modality="").order_by("token")
    counts = Counter(known.values_list("modality", flat=True)[:_TYPICAL_CASES])
    return next((name for name, count in counts.items() if count > 0.95 * counts.total()), "")
