"""From what formats 1 and 2 hold (automatic journals, their hook, branch versions) to files."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memories import git
from memories.learning.lesson import RECORD, RULE, is_edited, origin_of
from memories.markdown.writing import written
from memories.read import lookup
from memories.rules import revisions
from memories.runtime.workspace import Workspace
from memories.sharing.arrivals import as_file
from memories.sharing.folder import blob_of
from memories.types import FROM_FILE, LEARN, Actor, File, Memory, Revision
from memories.write.batch import Batch
from memories.write.transaction import transaction
from sync.files import folder as exports
from sync.files.folder import CommittedFolder, ExportFolder, files_of, records_in
from sync.files.formats import Damaged
from sync.operations import beside_files, importing, runs

_PER_COMMIT = 500
_COMMENT = "# AI Memory: new memories travel in the commit. This never fails it."
_OUR_LINES = re.compile(rb"(?m)^" + re.escape(_COMMENT.encode()) + rb"\r?\n.*\n")
_EARLIER = "pre-commit.before-aimemory"
_RUN_EARLIER = (
    f'earlier="$(dirname "$0")/{_EARLIER}"\nif [ -x "$earlier" ]; then exec "$earlier" "$@"; fi\n'
)


def split_branch_versions(workspace: Workspace) -> None:
    """This checkout's version of each memory stays. The others become recoverable."""
    config = workspace.config
    merged: set[str] = set()
    with suppress(Damaged):
        merged = {record.id for record in ExportFolder(config).chain().records}
    with transaction(workspace, workspace.local_actor("sync"), files=False) as batch:
        with workspace.store.catalog() as stored:
            waiting = [dict(versions) for versions in stored.on_branches.values()]
        for versions in waiting:
            _split(batch, versions, merged)


def _split(batch: Batch, versions: dict[str, Memory], merged: set[str]) -> None:
    config, first = batch.workspace.config, next(iter(versions.values()))
    if first.head.project != config.project:
        return
    arrived = (name for name, version in versions.items() if name and version.head.id in merged)
    here = config.branch if config.branch in versions else next(arrived, "")
    own = versions.pop(here, None)
    for number, version in enumerate(versions.values(), first.number + bool(own)):
        blob = blob_of(written(as_file(batch.catalog, version))) if version.served else ""
        file = File(config.memory_prefix + version.file_name, blob)
        batch.put(replace(version, number=number, file=file))
    if own:
        batch.put(own)


def import_default_branch(workspace: Workspace) -> None:
    """For a clone that has only exports. It writes no file, and trusts no other branch."""
    _import(workspace, _on_default_branch(workspace))


def _on_default_branch(workspace: Workspace) -> list[exports.File]:
    folders = []
    for tip in workspace.served.default_branch.now().tips:
        with suppress(git.GitError):  # A partial clone lacks the files of what it only fetched.
            folders.append(CommittedFolder(workspace.config, workspace.config.project, tip))
    return files_of(folders)


def _import(workspace: Workspace, files: list[exports.File]) -> None:
    plan, actor = importing.plan(workspace, files), workspace.local_actor("sync")
    if any(item.writes for item in plan.items):
        with runs.sync_lock(workspace):
            importing.apply(workspace, actor, plan, lambda done, total: None, files=False)


def write_files(workspace: Workspace, actor: Actor) -> int:
    """Give a file to each shared memory that has never had one. Returns how many it wrote."""
    config = workspace.config
    if not (config.memory_prefix and config.auto_sync):
        return 0
    files = ExportFolder(config).chain().files
    with workspace.catalog(), workspace.store.catalog() as stored:
        if not (files or stored.on_branches or stored.without_file.get(config.project)):
            return 0
    split_branch_versions(workspace)
    if not beside_files.moved_to_files(config):
        every = (*_on_default_branch(workspace), *files)
        files = list({file.document.checksum: file for file in every}.values())
        _import(workspace, files)
    converted = beside_files.converted(config)
    exported: dict[str, list[Revision]] = {}
    for record in records_in(files):
        exported.setdefault(record.revision.memory_id, []).append(record.revision)
    with workspace.catalog(), workspace.store.catalog() as stored:
        ids = sorted(stored.without_file.get(config.project, ()))
    count = 0
    for start in range(0, len(ids), _PER_COMMIT):
        with transaction(workspace, actor) as batch:
            memories = list(filter(None, map(batch.catalog.get, ids[start : start + _PER_COMMIT])))
            pasts = lookup.histories(workspace, memories)
            for memory in (memory for memory in memories if memory.file is None):
                # A review used to make a copy of a learned rule, which outlived the rule's removal.
                is_learned = origin_of(memory)[0] in (RULE, RECORD) and memory.served
                if is_learned and not is_edited(memory):
                    head = replace(memory.head, learned=FROM_FILE, origin=LEARN)
                    batch.put(replace(memory, head=head, approved=None))
                    continue
                if memory.head.id in converted:  # A teammate gave it a file, which is gone since.
                    _mark_as_gone(batch, memory)
                    continue
                shared = exported.get(memory.id, [])
                # Every clone has the exports, and only one has a text's whole history.
                is_shared = any(revision.id == memory.head.id for revision in shared)
                history = shared if is_shared else [past.revision for past in pasts[memory.id]]
                done = batch.put(_with_writer(memory, history))
                count += bool(done.file and done.file.blob)
    return count


def _mark_as_gone(batch: Batch, memory: Memory) -> None:
    path = batch.workspace.config.memory_prefix + memory.file_name
    blob = blob_of(written(as_file(batch.catalog, memory)))
    files, batch.files = batch.files, None
    batch.put(replace(memory, file=File(path, blob)))
    batch.files = files


def _with_writer(memory: Memory, history: list[Revision]) -> Memory:
    """A review of formats 1 and 2 names its reviewer alone."""
    if memory.head.written_by:
        return memory
    same = (r for r in history if revisions.wording(r) == revisions.wording(memory.head))
    writings = sorted((r for r in same if r.written_by), key=lambda r: (r.time, r.id))
    writer = writings[-1].written_by if writings else ""
    return replace(memory, head=replace(memory.head, writer=writer))


def remove_git_hook(root: Path, *, apply: bool) -> Path | None:
    """Takes our lines out of git's hook, and puts back one that was renamed to make room for it.

    Returns the hook's path if it has such lines.
    """
    if not git.git_dir(root):
        return None
    folder = git.ask(root, "rev-parse", "--git-path", "hooks").decode(errors="surrogateescape")
    path = root / folder.rstrip("\r\n") / "pre-commit"
    before = path.read_bytes() if path.is_file() else b""
    if not _OUR_LINES.search(before):
        return None
    if not apply:
        return path
    rest, earlier = _OUR_LINES.sub(b"", before), path.with_name(_EARLIER)
    is_all_ours = rest.replace(_RUN_EARLIER.encode(), b"").strip() == b"#!/bin/sh"
    if not is_all_ours:
        path.write_bytes(rest)  # In place, so that it keeps its mode.
    elif os.path.lexists(earlier):
        earlier.replace(path)
    else:
        path.unlink()
    return path
