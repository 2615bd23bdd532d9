"""A spare copy of the store's rows, outside the working tree, where `git clean` cannot reach it.

It is a file of JSON lines. Each commit appends its rows, then the cursor that they lead to.
Callers hold the write lock to change it.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from memories.files import atomic_write, remove_drafts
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

    def follow(self, table: "Table") -> None:
        since = self.cursor() or Cursor()
        if since == table.cursor or not has_place(self.path.parent):
            return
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

    def missing_from(self, held: Iterable[Row]) -> list[Row]:
        """Its rows of the memories that it knows in a later state than those rows do."""
        held, spare = list(held), self._whole_commits()
        known, later = _latest_numbers(held), _latest_numbers(spare)
        behind = {key for key, number in later.items() if number > known.get(key, 0)}
        present = {row._replace(seq=0) for row in held if row.memory_id in behind}
        return [
            row
            for row in spare
            if row.memory_id in behind
            and row._replace(seq=0) not in present
            and (
                row.kind != rows.MEMORY or rows.to_memory(row).number > known.get(row.memory_id, 0)
            )
        ]

    def _whole_commits(self) -> list[Row]:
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


def _latest_numbers(found: Iterable[Row]) -> dict[str, int]:
    numbers: dict[str, int] = {}
    for row in found:
        if row.kind == rows.MEMORY:
            number = json.loads(row.details)["number"]
            numbers[row.memory_id] = max(number, numbers.get(row.memory_id, 0))
    return numbers
