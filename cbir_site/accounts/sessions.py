"""Sessions are rows. While the disk is full, one that changes travels in a signed cookie."""

from datetime import timedelta
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import UpdateError
from django.core import signing

from cbir_site import outages

#: Short, because signing out cannot revoke a copy of such a cookie.
COOKIE_LIFETIME = timedelta(hours=2)


class SessionStore(db.SessionStore):
    _session_key: str | None

    def load(self) -> dict[str, Any]:
        if not _is_cookie(self.session_key):
            return super().load()
        try:
            return dict(signing.loads(self.session_key, salt=__name__, max_age=COOKIE_LIFETIME))  # type: ignore[arg-type]
        except signing.BadSignature:
            self._session_key = None
            return {}

    def save(self, must_create: bool = False) -> None:
        content = self._get_session(no_load=must_create)  # type: ignore[attr-defined]
        if _is_cookie(self.session_key):
            self._session_key = None  # try for a row again
        with outages.unless_disk_is_full():
            try:
                super().save(must_create)
            except UpdateError as error:  # Django takes any fault for a deleted session
                cause = error.__context__
                if cause and outages.explain(cause):
                    raise cause from cause.__cause__
                raise
            return
        self._session_key = signing.dumps(content, salt=__name__, compress=True)

    def delete(self, session_key: str | None = None) -> None:
        with outages.unless_disk_is_full():  # the browser still loses its cookie
            super().delete(session_key)


def _is_cookie(key: str | None) -> bool:
    return ":" in (key or "")
