"""Keyed hashes, which tell that two cases are of one patient without telling who that is."""

import hmac
import re

from django.conf import settings

from cbir_site import keys

#: An exported hash carries this mark, so that an import does not hash it again.
EXPORT_MARK = "hashed:"
_EXPORTED = re.compile(rf"{EXPORT_MARK}([0-9a-f]{{32}})", re.IGNORECASE)


def key() -> str:
    return settings.PATIENT_KEY or keys.read_or_create(settings.PATIENT_KEY_FILE)


def keyed_hash(text: str) -> str:
    return hmac.new(key().encode(), text.encode(errors="surrogatepass"), "sha256").hexdigest()[:32]


def pseudonym(patient: str) -> str:
    """Return what is stored in place of a patient's number or name."""
    if exported := _EXPORTED.fullmatch(patient.strip()):
        return exported[1].lower()
    return keyed_hash(patient.strip().casefold())
