"""Texts that were written here, and whose files vanished before they reached the default branch."""

from dataclasses import replace

from memories.errors import InvalidInput, NotFound
from memories.index.catalog import Records
from memories.read import lookup
from memories.rules import revisions
from memories.runtime.workspace import Workspace
from memories.sharing import commits
from memories.sharing.labels import as_unreviewed
from memories.types import HERE, OTHER_BRANCH, Actor, File, Memory
from memories.write.receipts import Receipt, plain_receipt
from memories.write.transaction import transaction


def lost(workspace: Workspace, actor: Actor) -> list[Memory]:
    """Each as it was last written, the newest first. It asks git, so it is not for every read."""
    with workspace.catalog() as catalog, workspace.store.catalog() as stored:
        ours = (m for m in catalog.records() if m.head.project == workspace.served.project)
        found = [
            (version, served.absent)
            for served in ours
            if served.last_number > served.number or served.absent
            for version in _unserved(served, stored.versions(served.id))
            if actor.sees(version) and not (served.absent and _was_renamed(catalog, version))
        ]
        tips = workspace.served.default.tips
    prefix = workspace.config.memory_prefix
    paths = {_file(version).path.removeprefix(prefix) for version, _ in found}
    pasts = commits.changes(workspace.config, tips, paths)

    def was_merged(version: Memory, absent: bool) -> bool:
        past = pasts.get(_file(version).path.removeprefix(prefix), [])
        # A reviewer may have changed the text, so any commit of a file that is now gone counts.
        was_removed = absent and bool(past) and not past[0].blob.strip("0")
        return was_removed or any(change.blob == _file(version).blob for change in past)

    waiting = [version for version, absent in found if not was_merged(version, absent)]
    return sorted(waiting, key=lambda memory: memory.head.time, reverse=True)


def _was_renamed(catalog: Records, version: Memory) -> bool:
    head = version.head
    alike = catalog.titled(head.project, head.type, head.title)
    return any(other.exists and other.head.content == head.content for other in alike)


def unserved(workspace: Workspace, memory: Memory) -> list[Memory]:
    with workspace.store.catalog() as stored:
        return _unserved(memory, stored.versions(memory.id))


def _file(version: Memory) -> File:
    return version.file or File("", "")


def _unserved(served: Memory, versions: list[Memory]) -> list[Memory]:
    """The later states that nothing replaces, if one of them was written here."""
    removals = (version.number for version in versions if not _file(version).blob)
    since = max(0 if served.absent else served.number, *removals, 0)
    later = [version for version in versions if version.number > since]
    own = [version for version in later if _file(version).origin == HERE]
    candidates = later if own and served.absent else own
    replaced = {parent for version in candidates for parent in version.head.parents}
    last = {version.head.id: version for version in reversed(candidates)}
    return [version for version in reversed(last.values()) if version.head.id not in replaced]


def recover(
    workspace: Workspace, actor: Actor, file_name: str, number: int | None = None
) -> Receipt:
    """Write a memory's file again: as its last revision had it, or the one with this number."""
    with transaction(workspace, actor) as batch:
        memory = lookup.resolve(batch.catalog, actor, file_name)
        with workspace.store.catalog() as stored:
            versions = [version for version in stored.versions(memory.id) if _file(version).blob]
        if number is None:
            found = _unserved(memory, versions) or (versions if memory.absent else [])
        else:
            found = [version for version in versions if version.number == number]
        if not found or memory.head.erased:
            raise NotFound(
                "That memory has no such text to recover. `aimemory status` lists those that are "
                "not in this checkout.",
                "fileName",
            )
        version = as_unreviewed(found[0]) if _file(found[0]).origin == OTHER_BRANCH else found[0]
        version = replace(version, links=memory.links, conflicting=memory.conflicting)
        head = revisions.successor(version, actor, "recover", other_parents=[memory.head.id])
        version = replace(version, last_number=memory.last_number)
        memory = batch.put(revisions.advance(version, head))
    return plain_receipt(batch, memory)


def dismiss(workspace: Workspace, actor: Actor, file_name: str) -> Receipt:
    """Take a memory's lost texts off the list. They stay in its history, and no file changes."""
    with transaction(workspace, actor) as batch:
        memory = lookup.resolve(batch.catalog, actor, file_name)
        if memory.file is None:
            raise InvalidInput("That memory has no text that is missing here.", "fileName")
        if memory.absent:
            head = revisions.successor(memory, actor, "delete", deleted=True)
            memory = replace(revisions.advance(memory, head), file=File(memory.file.path, ""))
            batch.files = None
        else:
            memory = replace(memory, number=memory.last_number + 1)
        memory = batch.put(memory)
    return plain_receipt(batch, memory)
