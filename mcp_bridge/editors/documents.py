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
from typing import Any, Concatenate, Literal, ParamSpec

import tomlkit

from mcp_bridge.editors import jsonc
from mcp_bridge.editors.jsonc import Unreadable
from memories.files import atomic_write
from memories.markdown import marks

State = Literal["created", "updated", "removed", "unchanged", "kept", "failed"]
P = ParamSpec("P")
Step = Callable[Concatenate["Document", P], str | None]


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

    def __init__(self, root: Path, name: str, *, blank: bool = False) -> None:
        """A `blank` one ignores what the file holds, and is not for saving."""
        self.name, self.root, self.is_toml = name, root.resolve(), name.endswith(".toml")
        self._path = Path(os.path.realpath(root / name))
        if not (blank or self._path.is_relative_to(self.root)):
            raise Unreadable("it is a link that leaves the repository")
        with _explained():
            self.exists = not blank and self._path.exists()
            data = self._path.read_bytes() if self.exists else b""
            original = data.decode("utf-8-sig")
        self._encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        # A file that mixes its line ends is taken as it is, so that each line keeps its own.
        is_crlf = original.count("\r\n") == original.count("\n") > 0
        self._newline = "\r\n" if is_crlf else "\n"
        self.text = self._original = original.replace(self._newline, "\n")
        self._marks = marks.MARKDOWN if name.endswith(".md") else marks.PLAIN

    def get(self, path: jsonc.Path) -> Any:
        """The value at `path`, or None."""
        with _explained():
            value: Any = tomllib.loads(self.text) if self.is_toml else jsonc.loads(self.text)
        for key in path:
            try:
                value = value[key]
            except (KeyError, IndexError, TypeError):
                return None
        return value

    def put(self, path: jsonc.Path, value: Any) -> None:
        if self.get(path) == value:
            return
        if self.is_toml:
            self._change_toml(lambda table: _assign(table, path, value))
        else:
            self.text = jsonc.put(self.text, path, value)

    def remove(self, path: jsonc.Path) -> None:
        """Undoes `put`."""
        if self.get(path) is None:
            return
        if self.is_toml:
            self._change_toml(lambda table: _delete(table, path))
        else:
            self.text = jsonc.remove(self.text, path)

    def _change_toml(self, change: Callable[[Any], None]) -> None:
        """The result is checked: among dotted keys, tomlkit's new table can swallow a key."""
        with _explained():
            wanted, document = tomllib.loads(self.text), tomlkit.parse(self.text)
            change(wanted)
            change(document)
            body = tomlkit.dumps(document).rstrip("\r\n")
        # The file ends as it did, so that a removal gives back the bytes that were there.
        ending = self.text[len(self.text.rstrip("\r\n")) :] if self.text else "\n"
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(body) == wanted:
                self.text = body + ending if body else ""
                return
        raise Unreadable("its layout is one that cannot be changed safely")

    def put_block(self, lines: str) -> None:
        """Keeps the lines between two marks, at the end of a text file unless they were moved."""
        block = f"{self._marks[0]}\n{lines}\n{self._marks[1]}"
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

    def _find_block(self) -> re.Match[str] | None:
        start, end = self._marks
        found = re.search(rf"(?ms)\n{{0,2}}^({start}\r?$.*?^{end})", self.text)
        starts = len(re.findall(rf"(?m)^{start}\r?$", self.text))
        if starts != (1 if found else 0):
            raise Unreadable(f"it needs one `{start}` line, with one `{end}` after it")
        return found

    @property
    def changed(self) -> bool:
        return self.text != self._original

    def save(self, remark: str | None = None, *, apply: bool = True) -> Outcome:
        """`remark` says what stays as the user has it. A file left with no text is removed."""
        if not self.changed:
            return Outcome(self.name, "kept" if remark else "unchanged", remark or "")
        if apply:
            with _explained():
                if self.text:
                    self._write()
                else:
                    self._delete()
        state: State = "updated" if self.text else "removed"
        return Outcome(self.name, state if self.exists else "created", remark or "")

    def _delete(self) -> None:
        self._path.unlink()
        for folder in self._path.parents:
            if folder == self.root or any(folder.iterdir()):
                return
            folder.rmdir()

    def _write(self) -> None:
        data = self.text.replace("\n", self._newline).encode(self._encoding)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(self._path) as file:
            if self.exists:  # The mode is copied first, because these files often hold keys.
                shutil.copymode(self._path, file.name)
            file.write(data)


def edit(root: Path, name: str, step: Step[P], *args: P.args, **kwargs: P.kwargs) -> Outcome:
    """Runs one of `init`'s steps on a file. The step returns its remark, if it has one."""
    try:
        document = Document(root, name)
        return document.save(step(document, *args, **kwargs))
    except Unreadable as error:
        advice = f"Left alone: {error}. Correct it and run `init` again"
    if not name.endswith((".json", ".jsonc", ".toml")):
        return Outcome(name, "failed", f"{advice}.")
    # What to add by hand is what the step makes of an empty file.
    blank = Document(root, name, blank=True)
    step(blank, *args, **kwargs)
    if not blank.changed:
        return Outcome(name, "unchanged")
    return Outcome(name, "failed", f"{advice}, or add this by hand:", blank.text.strip())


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
