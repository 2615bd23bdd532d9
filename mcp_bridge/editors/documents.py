"""A user's text or settings file, changed with its comments, line ends and byte-order mark kept."""

import codecs
import os
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import tomlkit

from mcp_bridge.editors import jsonc
from mcp_bridge.editors.jsonc import Unreadable
from memories.files import atomic_write

State = Literal["created", "updated", "unchanged", "kept", "failed"]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What `init` did with one file."""

    path: str
    state: State
    detail: str = ""
    entry: str = ""  # What to add by hand, when the file was left alone.


class Document:
    """Raises Unreadable, and then writes nothing, for a file that it cannot change safely."""

    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self._path = Path(os.path.realpath(root / name))
        if not self._path.is_relative_to(root.resolve()):
            raise Unreadable("it is a link that leaves the repository")
        with _explained():
            self.exists = self._path.exists()
            data = self._path.read_bytes() if self.exists else b""
            original = data.decode("utf-8-sig")
        self._encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        self._newline = "\r\n" if "\r\n" in original else "\n"
        self.text = self._original = original.replace("\r\n", "\n")

    def get(self, path: jsonc.Path) -> Any:
        """The value at `path`, or None."""
        with _explained():
            value: Any = tomllib.loads(self.text) if _is_toml(self.name) else jsonc.loads(self.text)
        for key in path:
            try:
                value = value[key]
            except (KeyError, IndexError, TypeError):
                return None
        return value

    def put(self, path: jsonc.Path, value: Any) -> None:
        if self.get(path) == value:
            return
        with _explained():
            self.text = (_put_toml if _is_toml(self.name) else jsonc.put)(self.text, path, value)

    def save(self) -> State:
        if self.exists and self.text == self._original:
            return "unchanged"
        data = self.text.replace("\n", self._newline).encode(self._encoding)
        with _explained():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._path) as file:
                if self.exists:  # The mode is copied first, because these files often hold keys.
                    shutil.copymode(self._path, file.name)
                file.write(data)
        return "updated" if self.exists else "created"


def left_alone(name: str, error: Unreadable, path: jsonc.Path, value: Any) -> Outcome:
    entry = (_put_toml if _is_toml(name) else jsonc.put)("", path, value)
    detail = f"Left alone: {error}. Correct it and run `init` again, or add this by hand:"
    return Outcome(name, "failed", detail, entry.strip())


def _is_toml(name: str) -> bool:
    return name.endswith(".toml")


def _put_toml(text: str, path: jsonc.Path, value: Any) -> str:
    """In place, or else at the end: among dotted keys, tomlkit's new table swallows the next."""
    wanted, document = tomllib.loads(text), tomlkit.parse(text)
    for table in (wanted, document):
        _assign(table, path, value)
    appended = f"{text.rstrip()}\n\n{tomlkit.dumps(jsonc.nested(path, value))}"
    for changed in (tomlkit.dumps(document), appended):
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(changed) == wanted:
                return changed
    raise Unreadable("its layout is one that cannot be changed safely")


def _assign(table: Any, path: jsonc.Path, value: Any) -> None:
    key, *rest = path
    if not (rest and key in table):
        table[key] = jsonc.nested(rest, value)
    elif isinstance(table[key], dict):
        _assign(table[key], rest, value)
    else:
        raise Unreadable(f"`{key}` is not a table")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise Unreadable("it is not UTF-8") from None
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from None
    except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
        raise Unreadable(str(error)) from None
