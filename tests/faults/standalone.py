"""For scripts that drive a workspace outside pytest, and so without its fixtures."""

import os

import django

_USER_SETTINGS = ("AIMEMORY_", "LANCEDB_STORAGE_PATH", "MEMORY_PATH", "DATABASE_URL")


def scratch_sandbox(folder, **options):
    """Set Django up on a new repository, out of reach of the user's own store and settings."""
    for name in [name for name in os.environ if name.startswith(_USER_SETTINGS)]:
        del os.environ[name]
    os.environ.update(
        DJANGO_SETTINGS_MODULE="aimemory_site.settings",
        AIMEMORY_WORKSPACE=str(folder),
        AIMEMORY_HOME=str(folder / "home"),
        AIMEMORY_RESIDENT="0",
    )
    django.setup()
    del os.environ["AIMEMORY_WORKSPACE"]
    from tests.sandbox import Sandbox

    return Sandbox(folder / "shop", **options).use()
