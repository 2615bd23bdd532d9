"""LanceDB commits by making a hard link, and its errors do not say so when it cannot."""

import os
import tempfile
from pathlib import Path
from typing import Final

PROBLEM: Final = (
    "Its file system has no hard links, which LanceDB needs: FAT, exFAT and many shared or cloud "
    "drives lack them."
)
ADVICE: Final = "Set LANCEDB_STORAGE_PATH to a folder on another disk."


def are_unsupported(folder: Path) -> bool:
    """Whether a file can be made in this folder, but not linked: FAT, exFAT, many shared drives."""
    try:
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
            original = Path(scratch, "original")
            original.touch()
            return not _links(original)
    except OSError:
        return False


def _links(original: Path) -> bool:
    try:
        os.link(original, original.with_name("link"))
    except OSError:
        return False
    return True
