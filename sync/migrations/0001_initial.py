from django.db import migrations, models

from memories.migrations import automatic_id

_COUNTS = ("created", "updated", "deleted", "skipped", "conflicts", "exported")


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="SyncRun",
            fields=[
                ("id", automatic_id()),
                ("time", models.DateTimeField("time", db_index=True)),
                ("project", models.TextField("project")),
                ("actor", models.TextField("who")),
                ("action", models.CharField("action", max_length=20)),
                ("files", models.TextField("files", blank=True)),
                *((name, models.PositiveIntegerField(name, default=0)) for name in _COUNTS),
            ],
            options={
                "verbose_name": "sync run",
                "verbose_name_plural": "sync runs",
                "ordering": ("-time", "-id"),
            },
        ),
    ]
