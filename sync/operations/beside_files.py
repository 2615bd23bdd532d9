"""Records that meet memory files, which carry no revision ids: their text must place them."""

from collections.abc import Sequence
from dataclasses import replace

from memories import git
from memories.config import REPOSITORY_FILE, Config
from memories.markdown.memory_file import MemoryFile
from memories.runtime.workspace import Workspace
from memories.sharing import commits
from memories.sharing.folder import is_memory
from memories.types import APPROVED, PROPOSED, Link, Memory, Revision
from sync.files.folder import CommittedFolder, File, records_in
from sync.merge.heads import current_heads
from sync.merge.records import Record, grouped


def news(workspace: Workspace, files: Sequence[File]) -> list[Record]:
    """The records of the memories that say something which the checkout's files never have."""
    config = workspace.config
    if not (files and config.memory_prefix and config.auto_sync):
        return records_in(files)
    groups, old = grouped(records_in(files)), converted(config)
    handles = [max(record.revision.file_name for record in group.records) for group in groups]
    with workspace.catalog() as catalog, workspace.store.catalog() as stored:
        held = [stored.with_handle(name, config.project) if name else None for name in handles]
        served = [memory and catalog.get(memory.id) for memory in held]
        paths = [
            workspace.served.paths.get(memory.id if memory else "", name)
            for memory, name in zip(held, handles, strict=True)
        ]
    pasts = commits.changes(config, ["HEAD"], set(filter(None, paths)))
    blobs = [(path, change.blob) for path, past in pasts.items() for change in past]
    read = commits.Committed(config, ()).read(blobs)
    found: list[Record] = []
    for group, memory, path in zip(groups, served, paths, strict=True):
        has_file = memory is not None and memory.file is not None
        if (memory is None or has_file) and old.issuperset(r.id for r in group.records):
            continue
        said = {_said(file) for change in pasts.get(path, ()) if (file := read[change.blob])}
        if workspace.served.default.approves_on_merge:
            said |= {(digest, APPROVED) for digest, status in said if status == PROPOSED}
        if memory and memory.file and memory.exists:  # A successor's merge may have retired it.
            said.add(_said(memory.head))
        heads = [record.revision for record in current_heads(group.records)]
        if said and all(not head.deleted and _said(head) in said for head in heads):
            continue
        found += _placed(group.records, memory) if memory and has_file else group.records
    return found


def _said(text: MemoryFile | Revision) -> tuple[str, str]:
    file = MemoryFile.of(Memory(head=text)) if isinstance(text, Revision) else text
    return file.digest, file.status


def _placed(records: Sequence[Record], memory: Memory) -> list[Record]:
    """Link the records to the file's memory. What follows the file's text follows its revision."""
    here = _said(memory.head)
    same = {record.id for record in records if _said(record.revision) == here}
    placed = []
    for record in records:
        revision, links = record.revision, record.links
        if same & record.older and memory.head.id not in (record.id, *record.older):
            revision = replace(revision, ancestors=(*revision.ancestors, memory.head.id))
        if memory.id not in (name.id for name in record.names):
            links = (*links, Link(memory.id, memory.file_name))
        placed.append(replace(record, revision=revision, links=links))
    return placed


def converted(config: Config) -> set[str]:
    """The ids of the records that were there when the repository moved to memory files."""
    if not (commit := moved_to_files(config)):
        return set()
    return {record.id for record in CommittedFolder(config, config.project, commit).chain().records}


def moved_to_files(config: Config) -> str:
    """The first commit that added memory files under the settings that `init` writes."""
    added = ("log", "--ignore-missing", "--reverse", "--diff-filter=A", "--name-only", "-z")
    plain = ("--no-renames", "--no-show-signature", "--no-follow", "--root", "--format=%x01%H")
    listed = git.text(config.workspace, *added, *plain, "HEAD", "--", config.memory_prefix)
    for entry in listed.split("\x01")[1:]:
        commit, *paths = (field.strip("\n") for field in entry.split("\0"))
        if any(is_memory(path.removeprefix(config.memory_prefix)) for path in paths):
            found = commits.settings_in(config, f"{commit}:{REPOSITORY_FILE}")
            if any(settings.requires and settings.sync.auto for settings in found):
                return commit
    return ""
