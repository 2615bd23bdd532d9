from django.db import migrations, models

from memories.migrations import automatic_id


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
                ("created", models.PositiveIntegerField("created", default=0)),
                ("updated", models.PositiveIntegerField("updated", default=0)),
                ("deleted", models.PositiveIntegerField("deleted", default=0)),
                ("skipped", models.PositiveIntegerField("skipped", default=0)),
                ("conflicts", models.PositiveIntegerField("conflicts", default=0)),
                ("exported", models.PositiveIntegerField("exported", default=0)),
            ],
            options={
                "verbose_name": "sync run",
                "verbose_name_plural": "sync runs",
                "ordering": ("-time", "-id"),
            },
        ),
    ]
