"""A spare copy of the store's rows, outside the working tree, where `git clean` cannot reach it.

It is a file of JSON lines. Each commit appends its rows, then the cursor that they lead to.
Callers hold the write lock to change it.
"""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from memories.files import atomic_write, remove_drafts, write_bytes
from memories.store import rows
from memories.store.rows import Cursor, Row

if TYPE_CHECKING:
    from memories.store.table import Table

_CURSOR_BYTES = 128


def has_place(folder: Path | None) -> bool:
    """Outside git it has none yet, but `git init` may run while a server does."""
    return folder is not None and folder.parent.is_dir()


class Spare:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "store.jsonl"
        self._purged = folder / "purged.txt"

    def cursor(self) -> Cursor | None:
        """How far it has got. It is None if there is no copy, and empty if its end is torn."""
        try:
            with self.path.open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _CURSOR_BYTES))
                last = file.read().rpartition(b"\n[")[2]
        except (FileNotFoundError, NotADirectoryError):
            return None
        with suppress(ValueError, TypeError):
            if last.endswith(b"\n"):
                return Cursor(*json.loads(b"[" + last))
        return Cursor()

    def follow(self, table: "Table", *, rewritten: bool = False) -> None:
        """A copy that may hold more than the table is kept, unless that was just `rewritten`."""
        kept = self.cursor()
        since = kept or Cursor()
        if since == table.cursor or not has_place(self.path.parent):
            return
        may_hold_more = since.store_id != table.cursor.store_id or table.cursor.is_behind(since)
        if kept and may_hold_more and not rewritten:
            raise OSError("the copy holds rows that the store lacks")
        changes = [table.changes(since, kind) for kind in (rows.MEMORY, rows.REVISION, rows.INDEX)]
        new_rows = (row for found in changes for row in found.rows)
        if since.store_id and not changes[0].reset:
            with self.path.open("ab") as file:
                _write(file, new_rows, table.cursor)
        else:  # Rows were destroyed or replaced, and they must go from here too.
            self.path.parent.mkdir(mode=0o700, exist_ok=True)
            remove_drafts(self.path.parent)
            with atomic_write(self.path, 0o600) as file:
                _write(file, new_rows, table.cursor)

    def note_purge(self, memory_ids: Iterable[str]) -> None:
        """A purge leaves no row, so nothing else would keep a popped stash from undoing it."""
        if self.path.exists():
            lines = "\n".join(sorted({*self.purged(), *memory_ids}))
            write_bytes(self._purged, lines.encode(), 0o600)

    def purged(self) -> set[str]:
        return set(self._purged.read_text("utf-8").split()) if self._purged.exists() else set()

    def rows(self) -> list[Row]:
        """Those of its whole commits, oldest first."""
        found: list[Row] = []
        commit: list[Row] = []
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            for line in file:
                if line.startswith(b"["):
                    found += commit
                    commit = []
                else:
                    with suppress(ValueError, TypeError, KeyError):  # A torn or a blank line.
                        commit.append(rows.from_line(line.decode()))
        return sorted(found)


def _write(file: BinaryIO, new_rows: Iterable[Row], cursor: Cursor) -> None:
    file.writelines(f"{rows.to_line(row)}\n".encode() for row in new_rows)
    file.write(f"\n{json.dumps(cursor)}\n".encode())


def merged(first: Sequence[Row], second: Sequence[Row]) -> list[Row]:
    """Joins two copies of a store, so that nothing is lost and nothing erased returns.

    It has the first's rows, then the second's of memories that it knows in a later state.
    Both come oldest first. Each row's `seq` is its position in the result.
    """
    erased_first, erased_second = _erased_in(first), _erased_in(second)
    gone = erased_second - erased_first
    first = [row for row in first if row.memory_id not in gone]
    known, present = _latest_numbers(first), {row._replace(seq=0) for row in first}
    later = {key for key, number in _latest_numbers(second).items() if number > known.get(key, 0)}
    added = [
        row
        for row in second
        if row.memory_id in later
        and row.memory_id not in erased_first
        and row._replace(seq=0) not in present
        and (row.kind != rows.MEMORY or _number(row) > known.get(row.memory_id, 0))
    ]
    erased = erased_first | erased_second
    clean = (row if row.memory_id in erased else rows.without(row, erased) for row in first + added)
    return [row._replace(seq=seq) for seq, row in enumerate(filter(None, clean))]


def with_text(found: Sequence[Row]) -> set[str]:
    return {row.memory_id for row in found if row.title or row.content}


def _erased_in(found: Sequence[Row]) -> set[str]:
    """The memories of which only a marker is left, and those that were merged into them."""
    whole = with_text(found)
    textless = (row for row in found if row.kind == rows.MEMORY and row.memory_id not in whole)
    markers = [memory for memory in map(rows.to_memory, textless) if memory.head.erased]
    links = {link.id for marker in markers for link in marker.links}
    return ({marker.id for marker in markers} | links) - whole


def _number(row: Row) -> int:
    return int(json.loads(row.details)["number"])


def _latest_numbers(found: Sequence[Row]) -> dict[str, int]:
    return {row.memory_id: _number(row) for row in found if row.kind == rows.MEMORY}
