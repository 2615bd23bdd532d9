"""Where a repair or a restore keeps what it replaces. Only a person ever empties it."""

import tempfile
from pathlib import Path

from memories.config import StoreConfig
from memories.rules import revisions
from memories.store.folder import prepare


def new_folder(config: StoreConfig, reason: str) -> Path:
    prepare(config.local_folder)  # A server on S3 and PostgreSQL has not needed it before.
    folder = config.local_folder / "quarantine"
    folder.mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{revisions.now():%Y%m%dT%H%M%SZ}-{reason}-", dir=folder))
