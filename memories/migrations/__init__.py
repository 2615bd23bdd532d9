from django.db import models


def automatic_id() -> "models.BigAutoField[int, int]":
    """The key that Django gives to a model which declares none."""
    return models.BigAutoField("ID", auto_created=True, primary_key=True, serialize=False)
