from typing import Any

from django.apps import AppConfig


class SyncConfig(AppConfig):
    name = "sync"

    def ready(self) -> None:
        from memories.serving.request import refreshed
        from memories.serving.stores import include_opened

        include_opened.connect(_refresh_include)
        refreshed.connect(_look)


def _look(workspace: Any, **signal: Any) -> object:
    from sync.reports import sharing

    return sharing.look(workspace)


def _refresh_include(workspace: Any, **signal: Any) -> None:
    from sync.operations import includes  # Building the file formats is slow, and few need them.

    includes.refresh(workspace)
