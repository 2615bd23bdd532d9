from django.db import migrations, models

from memories.migrations import automatic_id


class Migration(migrations.Migration):
    dependencies = [("memories", "0003_groups")]

    operations = [
        migrations.CreateModel(
            name="Recall",
            fields=[
                ("id", automatic_id()),
                ("time", models.DateTimeField(db_index=True)),
                ("door", models.TextField()),
                ("occasion", models.CharField(max_length=20)),
                ("project", models.TextField()),
                ("size", models.PositiveIntegerField()),
                ("question", models.TextField(blank=True)),
                ("owner", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="RecalledMemory",
            fields=[
                ("id", automatic_id()),
                ("time", models.DateTimeField(db_index=True)),
                ("door", models.TextField()),
                ("occasion", models.CharField(max_length=20)),
                ("memory_id", models.CharField(db_index=True, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="SentForm",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("time", models.DateTimeField(db_index=True)),
                ("location", models.TextField(blank=True)),
                ("notices", models.JSONField(default=list)),
            ],
        ),
    ]
