"""The local storage folder."""

import logging
from pathlib import Path

from memories.errors import Unavailable

logger = logging.getLogger(__name__)


def prepare(folder: Path) -> None:
    """Make the folder, private to its owner and invisible to git."""
    ignore = folder / ".gitignore"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not ignore.exists():
            ignore.write_text("*\n", encoding="utf-8")
    except OSError as error:
        raise Unavailable(
            f"The storage folder {folder} cannot be written ({error.strerror}).",
            advice="Check its permissions and free space, "
            "or set LANCEDB_STORAGE_PATH to another folder.",
        ) from error
    mode = folder.stat().st_mode
    if mode & 0o077:
        try:
            folder.chmod(mode & 0o700)
        except OSError as error:
            logger.warning("Other users can read %s (%s).", folder, error.strerror)
