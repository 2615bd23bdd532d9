"""What `learn` remembers between runs. While this file exists, servers keep learning."""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path

from memories.config import Config
from memories.files import atomic_write
from memories.import_export.incoming import digest
from memories.markdown.dates import DateOrder
from memories.store.spare import has_place

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bookmark:
    checkout: str  # Worktrees share a store, so the files of only one are followed.
    tips: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    since: str = ""
    max_commits: int = 0
    date_order: DateOrder | None = None


def path(config: Config) -> Path:
    """Beside the store's spare copy if it has one, so that both outlive `git clean`."""
    spare = config.spare_folder
    folder = spare if spare and has_place(spare) else config.local_folder
    return folder / f"learned-{digest(config.project)[:12]}.json"


def load(config: Config) -> Bookmark | None:
    try:
        return Bookmark(**json.loads(path(config).read_text(encoding="utf-8")))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError) as error:
        logger.warning("%s is unusable (%s). Run `aimemory learn --apply`.", path(config), error)
        return None


def store(config: Config, bookmark: Bookmark) -> None:
    path(config).parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path(config)) as file:
        file.write(json.dumps(asdict(bookmark)).encode())
