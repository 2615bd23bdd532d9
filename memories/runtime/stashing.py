"""Where the store works while `git stash --all` holds its folder.

Git refuses to pop a stash over files that exist, so the folder must not be made again meanwhile.
"""

import shutil
from collections.abc import Callable
from dataclasses import replace

from memories import git
from memories.config import Config, StoreConfig
from memories.sql.database import copy_sqlite

_TABLE, _DATABASE = "memories.lance", "db.sqlite3"


def located(config: Config, close: Callable[[StoreConfig], None]) -> Config:
    """These settings, or those of a stand-in that the spare copy fills and follows."""
    if config.spare_folder is None:
        return config
    folder = config.spare_folder / "stand-in"
    stand_in = replace(config, store_uri=str(folder), local_folder=folder)
    # A stand-in serves until the stash is dropped, which a pop does only after its last file.
    if (folder.exists() or not (config.local_folder / _TABLE).exists()) and _is_stashed(config):
        return stand_in
    if folder.exists():
        close(stand_in.store)
        # Memories return through the spare copy. The popped accounts and logs are out of date.
        if (folder / _DATABASE).exists() and (config.local_folder / _DATABASE).exists():
            copy_sqlite(folder / _DATABASE, config.local_folder / _DATABASE)
        shutil.rmtree(folder, ignore_errors=True)
    return config


def _is_stashed(config: Config) -> bool:
    root = config.main_checkout
    if not (config.spare_folder and config.spare_folder.exists()):
        return False
    table = (config.local_folder / _TABLE).relative_to(root).as_posix()
    # A stash's third parent holds the files that git does not track.
    try:
        stashes = git.text(root, "stash", "list", "--format=%H").split()
        asked = (("rev-parse", "-q", "--verify", f"{stash}^3:{table}") for stash in stashes)
        return any(git.text(root, *question, no=(1,)) for question in asked)
    except git.GitError:  # Then it cannot pop one either.
        return False
