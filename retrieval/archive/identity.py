"""Catch free text that repeats a header's name or numbers, long after the header is gone."""

import secrets
from collections.abc import Iterable
from hashlib import blake2b

from retrieval.archive import patients
from retrieval.engine.imaging.identity import phrases, quoted
from retrieval.models import Case, Image
from retrieval.models.uploads import Origin


def hashed(words: Iterable[str], salt: str) -> set[str]:
    key = _key(salt)
    return {_digest(word, key) for word in words}


def remember(subject: Case | Image, identity: frozenset[str], *, masked: int = 0) -> None:
    """Keep hashes of a `Header.identity` with a saved case or private image."""
    if identity or masked:
        salt = secrets.token_hex(16)
        subject.origins.create(salt=salt, words=sorted(hashed(identity, salt)), masked=masked)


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


def repeated_words(
    subject: Case | Image, text: str, also: frozenset[str] = frozenset()
) -> list[str]:
    """Return the words of a text that repeat the patient's name or number, as they were typed.

    `also` is a `Header.identity` that is not stored yet. Words that were cleared do not count.
    """
    origins = list(subject.origins.all()) if subject.pk and text else []
    if not (also or any(origin.words for origin in origins)):
        return []
    said = phrases(text)
    found = said & also
    for origin in origins:
        found |= _among(said, origin.words, origin.salt)
    for origin in origins:
        found -= _among(found, origin.cleared, origin.salt)
    return quoted(text, found.__contains__) if found else []


def clear(subject: Case | Image, words: Iterable[str]) -> None:
    """Record that these words mean something else here, as Baker does in "Baker's cyst".

    The name is still caught after a title, or beside another part of it.
    """
    if said := {phrase for word in words for phrase in phrases(word)}:
        salt = secrets.token_hex(16)
        subject.origins.create(salt=salt, cleared=sorted(hashed(said, salt)))


def repeats_identity(subject: Case | Image, text: str) -> bool:
    return bool(repeated_words(subject, text))


def describe(words: Iterable[str]) -> str:
    """The start of a message that points at the words."""
    listed = ", ".join(f"“{word}”" for word in words)
    return f"{listed} may be the patient’s name or number."


def _among(said: set[str], digests: list[str], salt: str) -> set[str]:
    if not digests:
        return set()
    key, wanted = _key(salt), set(digests)
    return {phrase for phrase in said if _digest(phrase, key) in wanted}


def _key(salt: str) -> bytes:
    return patients.keyed_hash(f"identity {salt}").encode()


def _digest(word: str, key: bytes) -> str:
    return blake2b(word.encode(), key=key, digest_size=8).hexdigest()
