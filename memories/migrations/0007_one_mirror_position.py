"""A mirror whose audit trail was behind miscounts its rows, so that its next use rebuilds it."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memories", "0006_login_outcome")]

    operations = [
        migrations.RunSQL('UPDATE memories_mirrorstate SET "rows" = 0 WHERE trail_seq <> seq'),
        migrations.RemoveField("mirrorstate", "trail_rows"),
        migrations.RemoveField("mirrorstate", "trail_seq"),
    ]
