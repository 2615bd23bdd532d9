from django.db import migrations, models

from memories.migrations import automatic_id

_COUNTED_BY = ["deleted", "project", "type", "status", "personal", "owner", "date"]


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", automatic_id()),
                ("key", models.CharField(max_length=200, unique=True)),
                ("time", models.DateTimeField("time", db_index=True)),
                ("actor", models.TextField("who")),
                ("door", models.TextField("door")),
                ("action", models.CharField("action", max_length=40)),
                ("project", models.TextField("project", blank=True)),
                ("memory_id", models.CharField(blank=True, db_index=True, max_length=64)),
                ("revision", models.PositiveIntegerField("revision", blank=True, null=True)),
                ("detail", models.TextField("detail", blank=True)),
                ("personal", models.BooleanField(default=False)),
                ("owner", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "audit entry",
                "verbose_name_plural": "audit trail",
                "ordering": ("-time", "-id"),
            },
        ),
        migrations.CreateModel(
            name="MirrorState",
            fields=[
                ("id", automatic_id()),
                ("store_id", models.CharField(max_length=64)),
                ("seq", models.BigIntegerField()),
                ("rows", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="MemoryRecord",
            fields=[
                ("id", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("file_name", models.TextField("file name")),
                ("title", models.TextField("title")),
                ("type", models.CharField("type", max_length=20)),
                ("project", models.TextField("project")),
                ("topic_key", models.TextField("topic key", blank=True)),
                ("status", models.CharField("status", max_length=20)),
                ("revision", models.PositiveIntegerField("revision")),
                ("date", models.DateField("date")),
                ("changed_at", models.DateTimeField("last change")),
                ("author", models.TextField("author")),
                ("personal", models.BooleanField("personal")),
                ("owner", models.TextField(blank=True)),
                ("deleted", models.BooleanField("deleted")),
                ("erased", models.BooleanField()),
                ("anchored", models.BooleanField()),
                ("replaces_approved", models.BooleanField()),
                ("in_conflict", models.BooleanField()),
            ],
            options={
                "verbose_name": "memory",
                "verbose_name_plural": "memories",
                "indexes": [
                    models.Index(fields=["-date", "-changed_at", "-id"], name="memory_newest"),
                    models.Index(fields=_COUNTED_BY, name="memory_counts"),
                ],
            },
        ),
    ]
