from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("sync", "0001_initial")]

    # Older databases have these copies of what the store and the files hold. One has titles.
    operations = [
        migrations.RunSQL("DROP TABLE IF EXISTS sync_conflictrecord"),
        migrations.RunSQL("DROP TABLE IF EXISTS sync_syncartifact"),
    ]
