from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0005_credit_and_expiry")]

    operations = [
        migrations.AddField(
            "loginattempt",
            "outcome",
            models.CharField(db_default="failed", default="failed", max_length=10),
        ),
    ]
