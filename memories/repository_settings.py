"""The schema of `.aimemory.toml`, which a team commits. Import it late: pydantic is slow."""

import datetime as dt
import re
import tomllib
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, NonNegativeInt, ValidationError

from memories.errors import Misconfigured
from memories.version import VERSION

Switch = Literal[True, False]  # Unlike `bool`, it takes no text in quotes.


class _Switches(BaseModel):
    # A misspelt switch would stay as it was, unnoticed.
    model_config = ConfigDict(frozen=True, extra="forbid")


class Sync(_Switches):
    auto: Switch | None = None  # Left unset in a worktree, the main checkout decides.


class Review(_Switches):
    on_merge: Switch = False


class Usage(_Switches):
    log: Switch = True


class Hooks(_Switches):
    start: Switch = True
    prompt: Switch = True
    file: Switch = True
    failure: Switch = True
    stop: Switch = True
    checks: Switch = True
    capture: Switch = True


class Learn(_Switches):
    auto: Switch | None = None
    since: dt.date | None = None
    max_commits: NonNegativeInt | None = None
    date_order: Literal["day-first", "month-first"] | None = None


class Redaction(BaseModel, frozen=True):
    allow: frozenset[str] = frozenset()


class Include(BaseModel, frozen=True):
    path: str = ""


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


class Settings(BaseModel, frozen=True, extra="allow"):
    """Unknown sections are kept for `doctor` to name: a newer version may know them."""

    requires: str = ""
    project: Annotated[str, BeforeValidator(lambda name: str(name or ""))] = ""
    sync: Sync = Sync()
    review: Review = Review()
    learn: Learn = Learn()
    usage: Usage = Usage()
    hooks: Hooks = Hooks()
    redaction: Redaction = Redaction()
    include: Annotated[tuple[Include, ...], BeforeValidator(_listed)] = ()


def parse(text: str, where: str) -> Settings:
    """The settings in a file's text. `where` names the file in errors."""
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise unreadable(where, error) from error
    # First, because a file for a newer version may have keys that this one would call wrong.
    _check_version(document.get("requires", "0"), where)
    try:
        return Settings.model_validate(document)
    except ValidationError as error:
        raise Misconfigured(f"In {where}, {_rule(str(error.errors()[0]['loc'][0]))}") from error


def unreadable(where: str, error: Exception) -> Misconfigured:
    return Misconfigured(f"{where} cannot be read ({error}).", advice="Fix it, as UTF-8 TOML.")


def _check_version(required: object, where: str) -> None:
    if not (isinstance(required, str) and re.fullmatch(r"\d{1,9}(\.\d{1,9}){0,2}", required)):
        raise Misconfigured(f'In {where}, `requires` must be a version in quotes, such as "2.0".')
    if list(map(int, required.split("."))) > list(map(int, VERSION.split("."))):
        raise Misconfigured(
            f"{where} requires AI Memory {required} or later, and this is {VERSION}.",
            advice="Upgrade it (`pipx upgrade aimemory-server`, or `git pull` in its clone), "
            "and restart your editor.",
            code="upgrade_needed",
        )


def _rule(section: str) -> str:
    if section == "redaction":
        return '`allow` under [redaction] must be a list of strings, such as ["example-key"].'
    if section == "learn":
        return "[learn] is not as `aimemory learn --apply` writes it. Remove it, and run that."
    if section == "include":
        return 'each [[include]] needs a `path`. Write it as path = "../handbook".'
    switches = ", ".join(dict(getattr(Settings(), section)))
    return f"[{section}] takes only {switches}: true or false, without quotes."
