"""Catch free text that repeats a header's name or numbers, long after the header is gone."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from hashlib import blake2b
from typing import Any

from retrieval.archive import patients
from retrieval.engine.imaging.identity import phrases, quoted
from retrieval.models import Case, Image
from retrieval.models.uploads import Origin


def hashed(words: Iterable[str], salt: str) -> set[str]:
    key = _key(salt)
    return {_digest(word, key) for word in words}


def remember(subject: Case | Image, identity: frozenset[str], **origin: Any) -> None:
    """Keep hashes of a `Header.identity`, and other facts of its `Origin`, with a saved subject."""
    if identity or any(origin.values()):
        salt = secrets.token_hex(16)
        subject.origins.create(salt=salt, words=sorted(hashed(identity, salt)), **origin)


def carry_over(image: Image, case: Case) -> None:
    """Give a case made from a private image what is known about that image."""
    Origin.objects.bulk_create(
        Origin(
            case=case,
            salt=origin.salt,
            words=origin.words,
            masked=origin.masked,
            cleared=origin.cleared,
        )
        for origin in image.origins.all()
    )


def repeated_words(subject: Case | Image, text: str) -> list[str]:
    """Return the words of a text that repeat the patient's name or number, as they were typed.

    Words that were cleared do not count.
    """
    return finder(subject)(text) if text else []


def finder(
    subject: Case | Image | None, also: frozenset[str] = frozenset()
) -> Callable[[str], list[str]]:
    """Return `repeated_words` for many texts. `also` is an identity that is not stored yet."""
    origins = list(subject.origins.all()) if subject and subject.pk else []
    words: dict[str, set[str]] = defaultdict(set)
    for origin in filter(lambda each: each.words, origins):
        words[origin.salt].update(origin.words)

    def repeated(text: str) -> list[str]:
        said = phrases(text) if also or words else set()
        found = (said & also).union(*(_among(said, each, salt) for salt, each in words.items()))
        for origin in origins:
            found -= _among(found, origin.cleared, origin.salt)
        return quoted(text, found.__contains__) if found else []

    return repeated


def clear(subject: Case | Image, words: Iterable[str]) -> None:
    """Record that these words mean something else here, as Baker does in "Baker's cyst".

    The name is still caught after a title, or beside another part of it.
    """
    if said := {phrase for word in words for phrase in phrases(word)}:
        salt = secrets.token_hex(16)
        subject.origins.create(salt=salt, cleared=sorted(hashed(said, salt)))


def describe(words: Iterable[str]) -> str:
    """The start of a message that points at the words."""
    listed = ", ".join(f"“{word}”" for word in words)
    return f"{listed} may be the patient’s name or number."


def _among(said: set[str], digests: Collection[str], salt: str) -> set[str]:
    if not digests:
        return set()
    key, wanted = _key(salt), set(digests)
    return {phrase for phrase in said if _digest(phrase, key) in wanted}


def _key(salt: str) -> bytes:
    return patients.keyed_hash(f"identity {salt}").encode()


def _digest(word: str, key: bytes) -> str:
    return blake2b(word.encode(), key=key, digest_size=8).hexdigest()
