"""Making tokens and recognising them. Only a token's hash is stored."""

import hashlib
import secrets

from django.db import IntegrityError, transaction
from django.utils import timezone

from cbir_site import outages
from cbir_site.models import User
from retrieval.engine.errors import Refusal
from retrieval.models.tokens import ApiToken

MAX_TOKENS = 20
_PREFIX = "lookalike_"  # lets a person or a secret scanner tell what has leaked


def issue(user: User, name: str) -> str:
    """Return a new token's secret, which cannot be had again."""
    if user.api_tokens.count() >= MAX_TOKENS:
        raise Refusal(f"You have {MAX_TOKENS} tokens, which is the limit. Revoke one first.")
    secret = _PREFIX + secrets.token_urlsafe(32)
    try:
        with transaction.atomic():
            ApiToken.objects.create(user=user, name=name, digest=_digest(secret))
    except IntegrityError:
        raise Refusal("You already have a token of that name. Revoke it or use another.") from None
    return secret


def holder_of(secret: str) -> User | None:
    """Return the active user whose token this is."""
    live = ApiToken.objects.filter(digest=_digest(secret), user__is_active=True)
    if not (token := live.select_related("user").first()):
        return None
    if token.last_used_on != (today := timezone.localdate()):
        with outages.unless_disk_is_full():
            ApiToken.objects.filter(pk=token.pk).update(last_used_on=today)
    return token.user


def revoke_all(user: User, **_: object) -> None:
    """A password is reset when someone else may have had it, and made a token with it."""
    user.api_tokens.all().delete()


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so they need no salt and no slow hash.
    return hashlib.sha256(secret.encode()).hexdigest()
