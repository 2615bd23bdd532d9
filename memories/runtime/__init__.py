"""The long-lived objects. Only entry points ask this module for the process's own."""

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections

from memories.config import Config
from memories.runtime.host import Host
from memories.runtime.workspace import Workspace

host = Host()


def default_workspace() -> Workspace:
    """The workspace of this process's working folder and environment."""
    config = settings.AIMEMORY
    if not isinstance(config, Config):
        raise config  # Settings keep the error, so that `help` works anywhere.
    workspace = host.workspace(config)
    if not config.database_url:  # Logins use Django's own connection, which must follow a stash.
        connections.settings[DEFAULT_DB_ALIAS]["NAME"] = str(workspace.database.sqlite_path)
    return workspace


def close_all() -> None:
    host.close()
