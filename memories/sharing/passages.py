"""Which of the rules and records that `learn` has read are in this checkout's own files."""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from memories import git
from memories.config import Config
from memories.files import atomic_write

logger = logging.getLogger(__name__)


class Passage(NamedTuple):
    version: str  # Stands in for a memory file's blob.
    status: str  # As it is served.
    merged: bool  # Whether the default branch has it.


@dataclass(frozen=True)
class Passages:
    by_id: dict[str, Passage] = field(default_factory=dict)
    stamps: dict[str, str] = field(default_factory=dict)  # Of the files, when they were read.
    tips: list[str] = field(default_factory=list)  # The default branch's, then.


def path(config: Config) -> Path:
    """Each worktree has a git folder of its own, which `git clean` leaves alone."""
    return (git.git_dir(config.workspace) or config.local_folder) / "aimemory-passages.json"


def load(config: Config) -> Passages:
    try:
        data = json.loads(path(config).read_bytes())
        by_id = {key: Passage(*value) for key, value in data.pop("by_id").items()}
        return Passages(by_id, **data)
    except FileNotFoundError:
        return Passages()
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        logger.warning("%s is unusable (%s), so the rules are read again.", path(config), error)
        return Passages()


def store(config: Config, passages: Passages) -> None:
    if passages != load(config):
        with atomic_write(path(config)) as file:
            file.write(json.dumps(asdict(passages)).encode())
