"""The usage log. It stays where it was written: no backup or export carries it."""

from django.db import models


class Recall(models.Model):
    """One answer or injection that gave memories to an assistant, or a search that found none."""

    time = models.DateTimeField(db_index=True)
    door = models.TextField()
    occasion = models.CharField(max_length=20)
    project = models.TextField()
    size = models.PositiveIntegerField()  # In bytes.
    # These two are kept only for a search that found nothing.
    question = models.TextField(blank=True)
    owner = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.occasion} through {self.door}"


class RecalledMemory(models.Model):
    """One memory of a recall, named by its id alone."""

    time = models.DateTimeField(db_index=True)
    door = models.TextField()
    occasion = models.CharField(max_length=20)
    memory_id = models.CharField(max_length=64, db_index=True)

    def __str__(self) -> str:
        return f"{self.memory_id} through {self.door}"
