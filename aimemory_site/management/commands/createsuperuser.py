from typing import Any

from django.contrib.auth.management.commands import createsuperuser
from django.contrib.auth.models import User

from memories import runtime
from memories.auth import changes
from memories.management.base import MigratedCommand


class Command(MigratedCommand, createsuperuser.Command):
    help = "Create an account that may do everything in the admin."

    def handle(self, *args: Any, **options: Any) -> None:
        workspace, earlier = runtime.default_workspace(), [user.pk for user in User.objects.all()]
        super().handle(*args, **options)
        # Django asks for the name itself, and does not say which account it made.
        if made := User.objects.filter(is_superuser=True).exclude(pk__in=earlier).last():
            changes.record_new(workspace.database, workspace.local_actor(), made)
