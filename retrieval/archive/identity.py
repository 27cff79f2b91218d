"""Catch free text that repeats a header's name or numbers, long after the header is gone."""

import secrets
from collections.abc import Iterable
from hashlib import blake2b

from retrieval.archive import patients
from retrieval.engine.imaging.identity import phrases
from retrieval.models import Case, Image
from retrieval.models.uploads import Origin


def hashed(words: Iterable[str], salt: str) -> set[str]:
    key = patients.keyed_hash(f"identity {salt}").encode()
    return {blake2b(word.encode(), key=key, digest_size=8).hexdigest() for word in words}


def remember(subject: Case | Image, identity: frozenset[str], *, masked: int = 0) -> None:
    """Keep hashes of a `Header.identity` with a saved case or private image."""
    if identity or masked:
        salt = secrets.token_hex(16)
        subject.origins.create(salt=salt, words=sorted(hashed(identity, salt)), masked=masked)


def carry_over(image: Image, case: Case) -> None:
    """Give a case made from a private image what is known about that image."""
    Origin.objects.bulk_create(
        Origin(case=case, salt=origin.salt, words=origin.words, masked=origin.masked)
        for origin in image.origins.all()
    )


def repeats_identity(subject: Case | Image, text: str) -> bool:
    origins = [origin for origin in subject.origins.all() if origin.words]
    said = phrases(text) if origins else set()
    return any(not hashed(said, origin.salt).isdisjoint(origin.words) for origin in origins)
