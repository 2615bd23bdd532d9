"""A checkout's memory files alone: nothing here needs a store or a model, and nothing writes."""

from contextlib import suppress
from typing import NamedTuple

from memories.config import Config
from memories.errors import InvalidInput
from memories.index.catalog import Stored
from memories.markdown import memory_file
from memories.redaction.redactor import Redactor
from memories.sharing.served import Problem, Served
from memories.types import Memory


class Inspection(NamedTuple):
    bad: list[Problem]  # These are not served.
    slips: list[Problem]


def without_store(config: Config) -> tuple[list[Memory], Served]:
    """What a fresh clone of this checkout would serve."""
    served = Served(config)
    return served.follow(Stored()).records(), served


def inspect(served: Served) -> Inspection:
    slips = []
    for path in sorted(served.paths.values()):
        redactor = Redactor(served.config.allowed_secrets)
        with suppress(InvalidInput, KeyError):  # It has changed meanwhile.
            says = memory_file.read(served.folder.entries[path].data, path.rpartition("/")[2])
            notices = list(says.redacted(redactor).notices)
            if redactor.kinds:
                notices.append("It seems to hold a secret. Remove that, and revoke it.")
            slips += [Problem(served.config.memory_prefix + path, 1, text) for text in notices]
    return Inspection(sorted(served.problems.values()), slips)
