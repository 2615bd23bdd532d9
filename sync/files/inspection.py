"""Questions about the export files alone. None needs a store or SQL, and none writes."""

import json
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import unquote

from memories.config import Config
from memories.errors import InvalidInput
from memories.rules import validation
from memories.types import Memory
from sync.files.folder import MANIFEST_NAME, ExportFolder, exports_root, folder_name, shown
from sync.files.formats import Damaged
from sync.merge import merged_state
from sync.merge.heads import current_heads
from sync.merge.records import Record, grouped


def projects(config: Config) -> list[str]:
    """Those with a folder of sync files in this checkout."""
    names = {config.project}
    for folder in exports_root(config).glob("*/"):
        with suppress(InvalidInput):
            names.add(validation.project(unquote(folder.name)))
        # A very long name is shortened in the folder's, and whole only in the files.
        with suppress(InvalidInput, OSError, ValueError, LookupError, TypeError, RecursionError):
            if (manifest := folder / MANIFEST_NAME).is_file():
                names.add(validation.project(str(json.loads(manifest.read_bytes())["project"])))
    return sorted(name for name in names if (exports_root(config) / folder_name(name)).is_dir())


def shared_memories(config: Config, project: str) -> list[Memory]:
    """Each memory as the files have it, deleted ones too. Other heads are its `rivals`."""
    return memories_in(ExportFolder(config, project).chain().records)


def memories_in(records: list[Record]) -> list[Memory]:
    found = []
    for group in grouped(records):
        heads = current_heads(group.records)
        if not heads[0].revision.erased:
            found.append(merged_state.merged(heads[0].revision.memory_id, [], heads, group.records))
    return found


def files_holding(config: Config, project: str, memory_ids: Collection[str]) -> list[str]:
    """Files with text of a memory, given all its ids: covered, manual and damaged ones too."""
    folder = ExportFolder(config, project)
    found = []
    for path in sorted(folder.path.rglob("*")):  # A killed export leaves drafts of other names.
        if path.is_symlink() or not path.is_file():
            continue
        raw = path.read_bytes()
        if any(memory_id.encode() in raw for memory_id in memory_ids):
            try:
                records = (r for r in folder.read(path).document.records if r.revision.content)
                holds = any(name.id in memory_ids for record in records for name in record.names)
            except Damaged:
                holds = True
            if holds:
                found.append(shown(config, path))
    return found


def check_files(config: Config) -> tuple[int, list[Damaged]]:
    """Count and read every manifest, snapshot and journal, in a project's active chain or not."""
    count, damaged = 0, []
    for folder in (ExportFolder(config, project) for project in projects(config)):
        try:
            paths = folder.paths()
        except Damaged as error:
            damaged.append(error)
            continue
        count += len(paths)
        for path in paths:
            try:
                (folder.baseline_named_in if path in folder.manifests else folder.read)(path)
            except Damaged as error:
                damaged.append(error)
    return count, damaged
