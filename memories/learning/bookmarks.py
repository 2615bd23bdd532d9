"""How far `learn` has read a store's history, and whether a checkout learns by itself."""

import datetime as dt
import hashlib
import json
import logging
from pathlib import Path
from typing import NamedTuple

from memories.config import Config
from memories.files import write_bytes
from memories.markdown.dates import DateOrder
from memories.store.spare import has_place

logger = logging.getLogger(__name__)

DEFAULT_COMMITS = 2000


class Options(NamedTuple):
    since: dt.date | None = None
    max_commits: int = DEFAULT_COMMITS
    date_order: DateOrder | None = None


class Bookmark(NamedTuple):
    tips: list[str]
    options: Options


def is_learning(config: Config) -> bool:
    """A branch from before the team's choice goes by whether this clone has ever learned."""
    chosen = config.settings.learn.auto
    return path(config).exists() if chosen is None else chosen


def options(config: Config) -> Options:
    chosen = config.settings.learn
    if chosen.auto is None:
        last = load(config)
        return last.options if last else Options()
    most = DEFAULT_COMMITS if chosen.max_commits is None else chosen.max_commits
    return Options(chosen.since, most, chosen.date_order)


def path(config: Config) -> Path:
    """Beside the store's spare copy if it has one, so that both outlive `git clean`."""
    spare = config.spare_folder
    folder = spare if spare and has_place(spare) else config.local_folder
    project = hashlib.sha256(json.dumps([config.project]).encode()).hexdigest()
    return folder / f"learned-{project[:12]}.json"


def load(config: Config) -> Bookmark | None:
    try:
        data = json.loads(path(config).read_bytes())
        since = dt.date.fromisoformat(data["since"]) if data["since"] else None
        return Bookmark(data["tips"], Options(since, data["max_commits"], data["date_order"]))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError, KeyError) as error:
        logger.warning("%s is unusable (%s), so history is read again.", path(config), error)
        return None


def store(config: Config, bookmark: Bookmark) -> None:
    data = {"tips": bookmark.tips, **bookmark.options._asdict()}
    write_bytes(path(config), json.dumps(data, default=str).encode())
