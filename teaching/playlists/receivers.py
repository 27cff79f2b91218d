"""The demo archive's playlist, which comes and goes with its cases."""

from typing import Any

from retrieval.models import Case
from teaching.models.playlists import Playlist
from teaching.playlists import editing

DEMO_TITLE = "Demo: a first tour"


def add_demo_playlist(cases: list[Case], **_: Any) -> None:
    """List one case of each diagnosis, in an order that does not hint at the answers."""
    examples = {case.diagnosis_id: case for case in reversed(cases)}
    shuffled = sorted(examples.values(), key=lambda case: case.token)
    Playlist.objects.filter(owner=None).delete()
    editing.create(DEMO_TITLE, owner=None, cases=shuffled)


def drop_demo_playlist(cases: list[Case], **_: Any) -> None:
    doomed = {case.pk for case in cases if case.synthetic}
    for playlist in Playlist.objects.filter(owner=None) if doomed else ():
        if doomed.issuperset(playlist.entries.values_list("case", flat=True)):
            playlist.delete()
