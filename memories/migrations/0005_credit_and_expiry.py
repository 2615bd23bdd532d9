"""The trail's new position starts at nothing, so the mirror's next use corrects every entry."""

from typing import Any

from django.db import migrations, models

_ADDED: dict[str, dict[str, "models.Field[Any, Any]"]] = {
    "auditentry": {
        "imported_at": models.DateTimeField(blank=True, null=True),
        "imported_by": models.TextField(blank=True, db_default="", default=""),
        "other_memory_id": models.CharField(blank=True, db_default="", default="", max_length=64),
        "revision_id": models.CharField(blank=True, max_length=64, null=True, unique=True),
    },
    "mirrorstate": {
        "trail_rows": models.BigIntegerField(db_default=0, default=0),
        "trail_seq": models.BigIntegerField(db_default=0, default=0),
    },
    "token": {
        "expires_at": models.DateTimeField("expires", blank=True, null=True),
        "user_scope": models.CharField(blank=True, db_default="", default="", max_length=10),
    },
}


class Migration(migrations.Migration):
    dependencies = [("memories", "0004_usage_and_forms")]

    operations = [
        migrations.AddField(model, name, field)
        for model, fields in _ADDED.items()
        for name, field in fields.items()
    ]
