"""Making and changing playlists."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Max, Prefetch

from cbir_site.models import User
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Image
from teaching.models.playlists import Playlist, PlaylistEntry

MOST_CASES = 200
LONGEST_TITLE = 100


def cases_of(playlist: Playlist, user: User) -> list[Case]:
    """Return the cases that the user may see, in order, each with its `key_images`."""
    order = list(playlist.entries.values_list("case", flat=True))
    key_images = Prefetch("images", Image.objects.searched(), to_attr="key_images")
    cases = Case.objects.visible_to(user).select_related("type", "diagnosis__parent")
    found = cases.prefetch_related(key_images).in_bulk(order)
    return [found[pk] for pk in order if pk in found]


@transaction.atomic
def create(title: str, *, owner: User | None, cases: Iterable[Case] = ()) -> Playlist:
    playlist = Playlist.objects.create(title=_checked(title), owner=owner)
    PlaylistEntry.objects.bulk_create(
        PlaylistEntry(playlist=playlist, case=case, position=position)
        for position, case in enumerate(cases)
    )
    return playlist


def rename(playlist: Playlist, title: str) -> None:
    playlist.title = _checked(title)
    playlist.save()


@transaction.atomic
def add(playlist: Playlist, case: Case) -> None:
    """Put a case at the end, unless it is already there."""
    playlist.save(update_fields=["touched_at"])  # which also makes a rival change wait
    if playlist.entries.filter(case=case).exists():
        return
    if playlist.entries.count() >= MOST_CASES:
        raise Refusal(f"A playlist holds up to {MOST_CASES} cases. Start another.")
    last = playlist.entries.aggregate(last=Max("position", default=-1))["last"]
    playlist.entries.create(case=case, position=last + 1)


@transaction.atomic
def move(playlist: Playlist, case: Case, *, beside: Case) -> None:
    """Give a case another's place, shifting those between them."""
    playlist.save(update_fields=["touched_at"])
    entries = list(playlist.entries.all())
    places = {entry.case_id: place for place, entry in enumerate(entries)}
    if case.pk not in places or beside.pk not in places:
        raise Refusal("That case is no longer in the playlist.")
    entries.insert(places[beside.pk], entries.pop(places[case.pk]))
    moved = [entry for place, entry in enumerate(entries) if entry.position != place]
    for place, entry in enumerate(entries):
        entry.position = place
    PlaylistEntry.objects.bulk_update(moved, ["position"])


def _checked(title: str) -> str:
    title = " ".join(title.split())
    if not 0 < len(title) <= LONGEST_TITLE:
        raise Refusal(f"A playlist needs a title of up to {LONGEST_TITLE} characters.")
    return title
