"""A user's text or settings file, changed with its comments, line ends and byte-order mark kept."""

import codecs
import os
import re
import shutil
import textwrap
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import tomlkit

from mcp_bridge.editors import jsonc
from mcp_bridge.editors.jsonc import Unreadable
from memories.files import atomic_write

State = Literal["created", "updated", "removed", "unchanged", "kept", "failed"]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What `init` or `uninstall` did with one file."""

    path: str
    state: State
    detail: str = ""
    entry: str = ""  # What to add by hand, when the file was left alone.

    @property
    def line(self) -> str:
        more = textwrap.indent(f"{self.detail}\n{self.entry}".strip(), " " * 13)
        return f"  {self.state:<11}{self.path}\n{more}".rstrip()


class Document:
    """Raises Unreadable, and then writes nothing, for a file that it cannot change safely."""

    def __init__(self, root: Path, name: str) -> None:
        self.name, self._root = name, root.resolve()
        self._path = Path(os.path.realpath(root / name))
        if not self._path.is_relative_to(self._root):
            raise Unreadable("it is a link that leaves the repository")
        with _explained():
            self.exists = self._path.exists()
            data = self._path.read_bytes() if self.exists else b""
            original = data.decode("utf-8-sig")
        self._encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        # A file that mixes its line ends is taken as it is, so that each line keeps its own.
        is_crlf = original.count("\r\n") == original.count("\n") > 0
        self._newline = "\r\n" if is_crlf else "\n"
        self.text = self._original = original.replace(self._newline, "\n")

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

    def remove(self, path: jsonc.Path) -> None:
        """Undoes `put`."""
        if self.get(path) is None:
            return
        with _explained():
            self.text = (_remove_toml if _is_toml(self.name) else jsonc.remove)(self.text, path)

    def put_block(self, lines: str) -> None:
        """Keeps the lines between two marks, at the end of a text file unless they were moved."""
        start, end = self._marks()
        block = f"{start}\n{lines}\n{end}"
        if found := self._find_block():
            self.text = self.text[: found.start(1)] + block + self.text[found.end() :]
        elif self.text:
            body = self.text.removesuffix("\n")
            self.text = f"{body}\n\n{block}{self.text[len(body) :]}"
        else:
            self.text = f"{block}\n"

    def remove_block(self) -> None:
        if found := self._find_block():
            before, after = self.text[: found.start()], self.text[found.end() :]
            self.text = before + after if before else after.lstrip("\n")

    def _marks(self) -> tuple[str, str]:
        comment = "<!-- aimemory:{} -->" if self.name.endswith(".md") else "# aimemory:{}"
        return comment.format("start"), comment.format("end")

    def _find_block(self) -> re.Match[str] | None:
        start, end = self._marks()
        found = re.search(rf"(?ms)\n{{0,2}}^({start}\r?$.*?^{end})", self.text)
        starts = len(re.findall(rf"(?m)^{start}\r?$", self.text))
        if starts != (1 if found else 0):
            raise Unreadable(f"it needs one `{start}` line, with one `{end}` after it")
        return found

    @property
    def changed(self) -> bool:
        return self.text != self._original

    @property
    def state(self) -> State:
        """What saving it will do. A file that is left with no text is removed."""
        if not self.changed:
            return "unchanged"
        if not self.exists:
            return "created"
        return "updated" if self.text else "removed"

    def save(self) -> State:
        with _explained():
            if self.state == "removed":
                self._delete()
            elif self.changed:
                self._write()
        return self.state

    def _delete(self) -> None:
        self._path.unlink()
        for folder in self._path.parents:
            if folder == self._root or any(folder.iterdir()):
                return
            folder.rmdir()

    def _write(self) -> None:
        data = self.text.replace("\n", self._newline).encode(self._encoding)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(self._path) as file:
            if self.exists:  # The mode is copied first, because these files often hold keys.
                shutil.copymode(self._path, file.name)
            file.write(data)


def left_alone(name: str, error: Unreadable, path: jsonc.Path, value: Any) -> Outcome:
    entry = (_put_toml if _is_toml(name) else jsonc.put)("", path, value)
    detail = f"Left alone: {error}. Correct it and run `init` again, or add this by hand:"
    return Outcome(name, "failed", detail, entry.strip())


def _is_toml(name: str) -> bool:
    return name.endswith(".toml")


def _put_toml(text: str, path: jsonc.Path, value: Any) -> str:
    return _changed_toml(text, lambda table: _assign(table, path, value))


def _remove_toml(text: str, path: jsonc.Path) -> str:
    return _changed_toml(text, lambda table: _delete(table, path))


def _changed_toml(text: str, change: Callable[[Any], None]) -> str:
    """The result is checked: among dotted keys, tomlkit's new table can swallow the next key."""
    wanted, document = tomllib.loads(text), tomlkit.parse(text)
    change(wanted)
    change(document)
    # The file ends as it did, so that a removal gives back the bytes that were there.
    ending = text[len(text.rstrip("\r\n")) :] if text else "\n"
    body = tomlkit.dumps(document).rstrip("\r\n")
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(body) == wanted:
            return body + ending if body else ""
    raise Unreadable("its layout is one that cannot be changed safely")


def _delete(table: Any, path: jsonc.Path) -> None:
    key, *rest = path
    if rest and len(table[key]) > 1:
        _delete(table[key], rest)
    else:
        del table[key]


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
