"""Finds out whether the store is damaged, rebuilds it, and names what was lost."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db import Error as DatabaseError
from django.db.models import QuerySet

from memories.errors import Unavailable
from memories.models import MemoryRecord, MirrorState
from memories.recovery import damaged_database
from memories.runtime.open_store import OpenStore
from memories.store import folder, rows
from memories.store.repair import Salvage, is_foreign, is_whole, replace_table, salvage
from memories.store.rows import Cursor, Row
from memories.store.spare import merged
from memories.store.table import Table


def damage(store: OpenStore) -> str:
    """What is wrong with the store, after reading all of it; empty if nothing is."""
    # The mirror is read first, since a sound store is never behind it.
    positions = _ask_mirror(store, MirrorState.objects.values_list(*Cursor._fields))
    mirrored = Cursor(*positions[0]) if positions else Cursor()
    try:
        broken = store.read(lambda table: sum(not is_whole(row) for row in table.all_rows()))
    except Unavailable as error:
        if store.config.on_s3 or is_foreign(store.config):
            raise  # No repair would help, and the error says what would.
        return str(error)
    if broken:
        return f"{broken} of the store's rows cannot be decoded."
    cursor = store.table.cursor
    table_is_gone = mirrored.seq and not cursor.store_id
    if table_is_gone or cursor.is_behind(mirrored):
        return "The store lacks writes that the SQL mirror recorded: files have gone missing."
    return ""


def repair(store: OpenStore) -> list[str]:
    """Rebuild a damaged local store from its readable files. Returns a report, if it did.

    The mirror is left as it is: whoever reads it next rebuilds it.
    """
    with store.write_lock.held():
        if store.config.on_s3 or not damage(store):
            return []
        try:
            report = _rebuild(store)
        except OSError as error:
            raise Unavailable(
                f"The store could not be repaired ({error}). Nothing was deleted. Stop the servers "
                "that use it, check permissions and free space, and try again."
            ) from error
        with store.reader.lock:
            store.reader.table = Table(store.config)
        return report


def _rebuild(store: OpenStore) -> list[str]:
    aside = folder.new_quarantine(store.config.local_folder, "store")
    salvaged = salvage(store.config, aside)
    if store.spare:
        salvaged.rows[:] = merged(store.spare.rows(), salvaged.rows)
    report = [
        f"Rebuilt the store from its readable files. The old ones are in {aside}.",
        *(f"Damaged file: {name}" for name in salvaged.damaged_files),
        *_losses(store, salvaged),
    ]
    # Before the swap: once the mirror follows the new table, nothing else names what was lost.
    (aside / "report.txt").write_text("\n".join(report) + "\n", encoding="utf-8")
    replace_table(store.config, salvaged.rows, aside)
    return report


def _losses(store: OpenStore, salvaged: Salvage) -> list[str]:
    """The mirror is the only witness of rows that are gone."""
    query = MemoryRecord.objects.only("file_name", "title", "revision", "erased")
    if mirrored := _ask_mirror(store, query.order_by("file_name")):
        return list(_lost_revisions(mirrored, salvaged.rows)) or ["No memory or revision was lost."]
    count = len({row.memory_id for row in salvaged.rows if row.kind == rows.MEMORY})
    return [
        f"Memories recovered: {count}.",
        "What only a damaged or missing data file held is lost. No SQL mirror is left to name it.",
    ]


def _lost_revisions(mirrored: list[MemoryRecord], salvaged: list[Row]) -> Iterator[str]:
    held: defaultdict[str, set[int]] = defaultdict(set)
    for row in salvaged:
        if row.kind == rows.MEMORY:
            held[row.memory_id].add(rows.to_memory(row).number)
    for memory in mirrored:
        numbers = held[memory.id]
        first = memory.revision if memory.erased else 1
        missing = [str(n) for n in range(first, memory.revision + 1) if n not in numbers]
        name = f"`{memory.file_name}` ({memory.title})"
        if not numbers:
            yield f"Lost: {name}, whole."
        elif missing:
            last = max(numbers)
            intact = last >= memory.revision
            now = "Its current text is intact" if intact else f"It is back at revision {last}"
            yield f"Lost: revision {', '.join(missing)} of {name}. {now}."


def _ask_mirror(store: OpenStore, query: QuerySet[Any, Any]) -> list[Any]:
    """No rows, if the SQL database is absent or no better off than the store."""
    try:
        if store.database.is_absent or damaged_database.damage(store):
            return []
        return list(query.using(store.database.alias))
    except (DatabaseError, Unavailable):
        return []
