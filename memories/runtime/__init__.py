"""The long-lived objects. Only entry points ask this module for the process's own."""

from django.conf import settings

from memories.config import Config
from memories.runtime.host import Host
from memories.runtime.workspace import Workspace

host = Host()


def default_workspace() -> Workspace:
    """The workspace of this process's working folder and environment."""
    config = settings.AIMEMORY
    if not isinstance(config, Config):
        raise config  # Settings keep the error, so that `help` works anywhere.
    return host.workspace(config)


def close_all() -> None:
    host.close()
