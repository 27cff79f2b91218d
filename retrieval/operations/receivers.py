from typing import Any

from cbir_site.models import User
from retrieval.models import AuditEntry


def audit_account(user: User, by: User, action: str, **_: Any) -> None:
    AuditEntry.objects.create(user=by, action=action, detail=user.username)
