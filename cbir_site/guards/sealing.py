"""Encrypting what has to wait for a short while, and may identify a patient."""

import base64
import json
import zlib
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def seal(value: Any, key: str) -> str:
    """Encrypt a JSON value. Opening it takes both this key and the site's secret key."""
    return _cipher(key).encrypt(zlib.compress(json.dumps(value).encode(), 1)).decode()


def unseal(sealed: str, key: str, lifetime: timedelta) -> Any:
    """Return the value, or None if it is too old or was not sealed with this key."""
    try:
        packed = _cipher(key).decrypt(sealed.encode(), int(lifetime.total_seconds()))
    except InvalidToken:
        return None
    return json.loads(zlib.decompress(packed))


def _cipher(key: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac(__name__, key, algorithm="sha256").digest()))
