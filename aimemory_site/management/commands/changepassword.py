import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword

from memories import runtime
from memories.auth import changes
from memories.management.base import MigratedCommand


class Command(MigratedCommand, changepassword.Command):
    help = "Change an account's password."

    def handle(self, *args: Any, **options: Any) -> Any:
        workspace, username = runtime.default_workspace(), options["username"] or getpass.getuser()
        with changes.watching(workspace.database, workspace.local_actor(), username):
            return super().handle(*args, **options)
