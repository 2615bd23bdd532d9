from typing import Any

from django.apps import AppConfig


class SyncConfig(AppConfig):
    name = "sync"

    def ready(self) -> None:
        from memories.read.stores import include_opened
        from memories.runtime.workspace import catching_up
        from memories.sql.mirror import mirrored
        from sync.sql.conflict_rows import mirror_conflicts

        mirrored.connect(mirror_conflicts)
        include_opened.connect(_refresh_include)
        catching_up.connect(_catch_up)


def _catch_up(workspace: Any, told: Any, **signal: Any) -> list[str]:
    from sync.reports.catching_up import catch_up

    return catch_up(workspace, told)


def _refresh_include(workspace: Any, **signal: Any) -> None:
    from sync.operations import includes  # Building the file formats is slow, and few need them.

    includes.refresh(workspace)
