"""Accounts were managed in Django's admin. Its log joins the audit log, and its table goes."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from django.db import migrations

TABLE = "django_admin_log"
COLUMNS = ["action_time", "user_id", "object_repr", "action_flag"]
ADDITION = 1


def add_entries(audit_entry: Any, rows: Iterable[dict[str, Any]]) -> None:
    """`restore` also calls this, with the rows that a backup holds."""
    for row in rows:
        action = "added an account" if row["action_flag"] == ADDITION else "changed an account"
        entry = audit_entry.objects.create(
            user_id=row["user_id"], action=action, detail=row["object_repr"]
        )
        at = datetime.fromisoformat(str(row["action_time"]))
        entry.at = at if at.tzinfo else at.replace(tzinfo=UTC)
        entry.save()


def adopt(apps: Any, editor: Any) -> None:
    if TABLE not in editor.connection.introspection.table_names():
        return
    with editor.connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(COLUMNS)} FROM {TABLE} ORDER BY id")
        rows = [dict(zip(COLUMNS, row, strict=True)) for row in cursor.fetchall()]
        cursor.execute(f"DROP TABLE {TABLE}")
        cursor.execute("DELETE FROM django_migrations WHERE app = 'admin'")
    add_entries(apps.get_model("retrieval", "AuditEntry"), rows)


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0010_drop_plain_digests")]

    operations = [
        migrations.AlterModelOptions(
            "auditentry", {"ordering": ["-at", "-pk"], "verbose_name_plural": "audit entries"}
        ),
        migrations.RunPython(adopt, migrations.RunPython.noop),
    ]
