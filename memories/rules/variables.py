"""Variables that an editor or a shell should have expanded before a path reached us."""

import logging
import os
import re
from pathlib import Path

from memories.errors import Misconfigured

logger = logging.getLogger(__name__)

_VARIABLE = re.compile(
    r"\$\{[^}]*\}?|\$\(\w+\)|\{(?:env|file):[^}]*\}|\{\{[^}]*\}\}"
    r"|%(?![0-9A-Fa-f]{2}%)[A-Za-z_][\w()]+%"  # Not `%C3%`, which is percent-encoding.
    r"|(?<![^/\\])\$(?:env:)?[A-Za-z_]\w*\$?(?![^/\\])"
)


def refuse_unexpanded(setting: str, value: str, base: Path) -> None:
    """Refuse a path that would make a folder named after a variable.

    If that folder exists, it may hold a store or really have that name, so it stays in use.
    """
    if not (variable := _VARIABLE.search(value)):
        return
    folder = base / (value[: variable.end()] + re.split(r"[/\\]", value[variable.end() :])[0])
    problem = f"{setting} holds {variable[0]}, a variable that nothing expanded."
    if not os.path.isdir(os.path.expanduser(folder)):  # noqa: PTH111, PTH112 (never raises)
        raise Misconfigured(f"{problem} Write the path itself there, or unset it.")
    logger.warning("%s A folder of that very name exists, and is used: %s", problem, folder)
