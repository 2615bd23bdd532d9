"""The trail's new position starts at nothing, so the mirror's next use corrects every entry."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0004_usage_and_forms"),
    ]

    operations = [
        migrations.AddField(
            model_name="auditentry",
            name="imported_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="imported_by",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="other_memory_id",
            field=models.CharField(blank=True, db_default="", default="", max_length=64),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="revision_id",
            field=models.CharField(blank=True, max_length=64, null=True, unique=True),
        ),
        migrations.AddField(
            model_name="mirrorstate",
            name="trail_rows",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="mirrorstate",
            name="trail_seq",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="token",
            name="expires_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="expires"),
        ),
        migrations.AddField(
            model_name="token",
            name="user_scope",
            field=models.CharField(blank=True, db_default="", default="", max_length=10),
        ),
    ]
