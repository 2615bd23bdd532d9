"""The trail's new position starts at nothing, so the mirror's next use corrects every entry."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0004_usage_and_forms")]

    operations = [
        migrations.AddField(
            "auditentry", "imported_at", models.DateTimeField(blank=True, null=True)
        ),
        migrations.AddField(
            "auditentry", "imported_by", models.TextField(blank=True, db_default="", default="")
        ),
        migrations.AddField(
            "auditentry",
            "other_memory_id",
            models.CharField(blank=True, db_default="", default="", max_length=64),
        ),
        migrations.AddField(
            "auditentry",
            "revision_id",
            models.CharField(blank=True, max_length=64, null=True, unique=True),
        ),
        migrations.AddField(
            "mirrorstate", "trail_rows", models.BigIntegerField(db_default=0, default=0)
        ),
        migrations.AddField(
            "mirrorstate", "trail_seq", models.BigIntegerField(db_default=0, default=0)
        ),
        migrations.AddField(
            "token", "expires_at", models.DateTimeField("expires", blank=True, null=True)
        ),
        migrations.AddField(
            "token",
            "user_scope",
            models.CharField(blank=True, db_default="", default="", max_length=10),
        ),
    ]
