from django.conf import settings
from django.db import migrations, models

from memories.migrations import automatic_id

_SCOPES = [("read", "read"), ("write", "write"), ("review", "review")]
_USER = models.ForeignKey(
    settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens", verbose_name="user"
)


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LoginAttempt",
            fields=[
                ("id", automatic_id()),
                ("address", models.CharField(max_length=64)),
                ("account", models.CharField(max_length=64)),
                ("time", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="SigningKey",
            fields=[("id", automatic_id()), ("value", models.CharField(max_length=100))],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", automatic_id()),
                ("name", models.CharField("name", blank=True, max_length=100)),
                ("scope", models.CharField("scope", choices=_SCOPES, max_length=10)),
                ("projects", models.JSONField("projects", blank=True, default=list)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("prefix", models.CharField("token", editable=False, max_length=16)),
                ("created_at", models.DateTimeField("created", auto_now_add=True)),
                ("last_used_at", models.DateTimeField("last use", blank=True, null=True)),
                ("revoked_at", models.DateTimeField("revoked", blank=True, null=True)),
                ("user", _USER),
            ],
            options={
                "verbose_name": "token",
                "verbose_name_plural": "tokens",
                "ordering": ("-created_at", "-id"),
            },
        ),
    ]
