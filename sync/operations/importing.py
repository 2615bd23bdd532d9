"""Planning an import, and applying it through the one write path."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from memories.redaction.redactor import Redactor
from memories.rules import revisions
from memories.runtime import vectors
from memories.runtime.workspace import Workspace
from memories.types import Actor, Progress
from memories.write.transaction import transaction
from sync.files.folder import Chain, ExportFolder, File, read_file, records_in
from sync.files.formats import JOURNAL, SNAPSHOT, Damaged
from sync.merge import import_plan as planning
from sync.merge.import_plan import Item, Planner
from sync.merge.local_state import Local
from sync.merge.records import Group, Published, Record, grouped
from sync.operations import beside_files, runs
from sync.operations.loading import local_state
from sync.operations.redacting import redacted
from sync.operations.shared_topics import shared_topics

_MEMORIES_PER_BATCH = 500  # Editors' saves get the write lock between batches.


@dataclass(frozen=True)
class Incoming:
    """The files to import, and the checkout that they arrive in."""

    folder: ExportFolder
    files: Sequence[File]
    chain: Chain | None  # None when it is damaged, and the file to import is not part of it.
    notices: Sequence[str] = ()


def everything(folder: ExportFolder, chain: Chain) -> Incoming:
    return Incoming(folder, chain.files, chain)


def latest_snapshot(folder: ExportFolder) -> Incoming:
    chain = folder.chain()
    return Incoming(folder, [chain.required_baseline(), *chain.snapshots], chain)


def active_chain(folder: ExportFolder) -> Incoming:
    chain = folder.chain()
    if not chain.active:
        chain.required_baseline()
    return Incoming(folder, chain.active, chain)


def one_file(
    workspace: Workspace, folder: ExportFolder, named: str, cwd: Path = Path()
) -> Incoming:
    file = read_file(
        workspace.config, located(folder, named, cwd), folder.project, [SNAPSHOT, JOURNAL]
    )
    try:
        return Incoming(folder, [file], folder.chain())
    except Damaged as error:
        notice = f"{error.file} {error.fault}, so this checkout's own files were not consulted."
        return Incoming(folder, [file], None, [notice])


def located(folder: ExportFolder, named: str, cwd: Path = Path()) -> Path:
    """A path from the working folder or the workspace, or the name of a file among the exports."""
    path = Path(named).expanduser()
    places = (cwd.absolute(), folder.config.workspace, folder.path, folder.journal_path)
    return next((place / path for place in places if (place / path).exists()), places[0] / path)


@dataclass(frozen=True)
class Plan:
    incoming: Incoming
    steps: list[tuple[Group, Item]]
    published: Published
    outcome: Local  # The store as the import would leave it.
    redactor: Redactor
    notices: list[str] = field(default_factory=list)

    @property
    def items(self) -> list[Item]:
        return [item for _, item in self.steps]

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(item.action for item in self.items)
        return {action: found[action] for action in planning.ACTIONS}


def plan(workspace: Workspace, incoming: Incoming) -> Plan:
    """Writes nothing."""
    local, redactor = local_state(workspace), workspace.redactor()
    records = beside_files.news(workspace, incoming.files)
    others = _records_left_out(incoming)
    published = Published.of([*records, *others])
    published = replace(published, memory_ids=published.memory_ids | shared_topics(workspace))
    groups = [
        group
        if planning.is_level(local, group)
        else replace(group, records=tuple(redacted(r, redactor) for r in group.records))
        for group in _with_markers(records, others, local)
    ]
    steps = Planner(local, published, revisions.now()).plan(groups)
    return Plan(incoming, steps, published, local, redactor, list(incoming.notices))


def _records_left_out(incoming: Incoming) -> list[Record]:
    chosen = {file.path for file in incoming.files}
    files = incoming.chain.files if incoming.chain else []
    return records_in([file for file in files if file.path not in chosen])


def _with_markers(records: list[Record], others: list[Record], local: Local) -> list[Group]:
    """An erase marker anywhere in the checkout keeps that text out of an older file's import."""
    markers = [record for record in others if record.revision.erased]
    wanted = {record.revision.memory_id for record in records}
    groups = grouped([*records, *markers], local.same_as)
    return [group for group in groups if not wanted.isdisjoint(group.ids)]


def changes_left_out(workspace: Workspace, done: Plan) -> int:
    """How many memories the checkout's other files would still change."""
    chain = done.incoming.chain
    if chain is None or not _records_left_out(done.incoming):
        return 0
    local = local_state(workspace, done.outcome.catalog)
    steps = Planner(local, done.published, revisions.now()).plan(
        grouped(beside_files.news(workspace, chain.files), local.same_as)
    )
    return sum(item.writes and item.action != planning.SKIP for _, item in steps)


def apply(
    workspace: Workspace,
    actor: Actor,
    planned: Plan,
    progress: Progress | None = None,
    *,
    files: bool = True,
) -> Plan:
    """Returns what was done. Each batch is planned again under the lock, as saves go on."""
    steps = list(planned.steps)
    to_write = [place for place, (_, item) in enumerate(steps) if item.writes]
    notices = list(planned.notices)
    if to_write:
        _vectors_owed(workspace).touch()
    for start in range(0, len(to_write), _MEMORIES_PER_BATCH):
        places = {steps[p][0].ids: p for p in to_write[start : start + _MEMORIES_PER_BATCH]}
        with transaction(workspace, actor, redactor=planned.redactor, files=files) as batch:
            local = local_state(workspace, batch.catalog)
            planner = Planner(local, planned.published, revisions.now())
            planner.recall(group for group, _ in steps)
            for group, item in planner.plan([steps[place][0] for place in places.values()]):
                steps[places[group.ids]] = (group, item)
            for change in local.changes:
                batch.put(change.memory, history=change.history)
        notices += batch.notices
        if progress:
            progress(start + len(places), len(to_write))
    done = replace(planned, steps=steps, notices=list(dict.fromkeys(notices)))
    if done.incoming.files:
        _record(workspace, actor, done)
    return done


def _record(workspace: Workspace, actor: Actor, done: Plan) -> None:
    incoming, counts = done.incoming, done.counts
    runs.record(
        workspace,
        actor,
        "import",
        incoming.folder,
        incoming.chain,
        incoming.files,
        created=counts[planning.CREATE],
        updated=counts[planning.UPDATE],
        deleted=counts[planning.DELETE],
        skipped=counts[planning.SKIP],
        conflicts=counts[planning.CONFLICT],
    )


def _vectors_owed(workspace: Workspace) -> Path:
    """Outlives an interrupted import, so that only then does an idle sync load the model."""
    return workspace.config.local_folder / "import.unfinished"


def embed(workspace: Workspace, progress: Progress) -> list[str]:
    """Give imported memories their vectors. Returns notices."""
    if not _vectors_owed(workspace).exists():
        return []
    notice = vectors.fill_vectors(workspace, progress) if workspace.config.use_vectors else ""
    _vectors_owed(workspace).unlink(missing_ok=True)
    return [f"Imported without vectors for now; text search finds them. {notice}"] if notice else []
