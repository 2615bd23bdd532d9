"""Lets Django's own account commands run on a workspace that has no database yet."""

from typing import Any

from django.core.management.base import BaseCommand

from memories import runtime


class MigratedCommand(BaseCommand):
    requires_system_checks: list[str] = []  # They would import the whole web site.
    requires_migrations_checks = False

    def execute(self, *args: Any, **options: Any) -> str | None:
        with runtime.default_workspace().database.use():
            return super().execute(*args, **options)
