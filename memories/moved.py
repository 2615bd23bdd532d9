"""Keeps the import paths and calls of earlier releases working. Nothing of ours uses them.

Each package imports this module first, perhaps on an old interpreter with nothing installed, so
it needs only the standard library. The tables come first, and the import hook follows.
"""

from __future__ import annotations

import functools
import sys
import warnings
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

# Each row is an old package, the package that its modules went to, and those modules. A module
# whose own name changed is written `old>new`.
_MOVES = (
    ("memories", "memories", "search>index importing>import_export"),
    ("memories", "memories.auth", "accounts tokens"),
    ("memories", "memories.import_export", "exporting>exporter"),
    ("memories", "memories.index", "catalog chunking indexing>indexer"),
    ("memories", "memories.read", "reading>lookup recall>search representation>shapes"),
    ("memories", "memories.read", "briefing statistics"),
    ("memories", "memories.rules", "names revisions summaries validation"),
    ("memories", "memories.runtime", "background upkeep>vectors"),
    ("memories", "memories.sql", "audit database mirror visibility"),
    ("memories", "memories.write", "writing>save reviewing>review destroying>erase"),
    ("memories", "memories.write", "anchoring drafts receipts sessions transaction"),
    ("memories.search", "memories.index", "index>search_index calibration column corpus document"),
    ("memories.search", "memories.index", "duplicates lexical match postings ranking similarity"),
    ("memories.search", "memories.index", "substring terms vectors words"),
    ("memories.importing", "memories", "command>management.importing decoding>files"),
    ("memories.importing", "memories.import_export", "adr dates engram engram_files folders"),
    ("memories.importing", "memories.import_export", "frontmatter importer incoming markdown"),
    ("memories.importing", "memories.import_export", "notes outline staging suggestions"),
    ("memories.importing", "memories.import_export", "vocabulary"),
    ("sync", "sync.files", "folder formats inspection schema"),
    ("sync", "sync.merge", "records settling>heads local>local_state merging>merged_state"),
    ("sync", "sync.merge", "plan>import_plan news>export_plan rivalry>conflict"),
    ("sync", "sync.operations", "compaction exporting importing redacting runs"),
    ("sync", "sync.operations", "conflicts>resolving ledger>shared_topics stored>loading"),
    ("sync", "sync.reports", "waiting>pending_imports checking>stale_memories"),
    ("sync", "sync.reports", "remains>erase_preview purging>purge_preview"),
    ("sync", "sync.sql", "mirror>conflict_rows artifacts>file_rows"),
    ("mcp_bridge", "mcp_bridge", "kit>editors check>editors.connection_check"),
    ("mcp_bridge.kit", "mcp_bridge.editors", "clients documents hooks installing jsonc launch"),
    ("mcp_bridge.kit", "mcp_bridge.editors", "registration remote texts"),
    ("mcp_bridge", "aimemory_site", "doctor"),
    ("mcp_bridge.doctor", "aimemory_site.doctor", "examination findings installation search"),
    ("mcp_bridge.doctor", "aimemory_site.doctor", "storage workspace>repository"),
    ("mcp_bridge.management.commands", "aimemory_site.management.commands", "doctor"),
    ("aimemory_site", "aimemory_site.web", "addresses admin_app api bodies failures logins"),
    ("aimemory_site", "aimemory_site.web", "middleware signing"),
)
MODULES = {
    f"{old}.{name.split('>')[0]}": f"{new}.{name.split('>')[-1]}"
    for old, new, names in _MOVES
    for name in names.split()
}

# These modules did not move, but their functions gained a first argument, such as the workspace.
_GAINED_AN_ARGUMENT = (
    *(f"mcp_bridge.answers.{name}" for name in ("briefing", "cards", "reads", "writes")),
    *(f"mcp_bridge.{name}" for name in ("http", "server", "stdio", "tools.base", "tools.session")),
    *(f"memories.admin.{name}" for name in ("audit", "cards", "home", "queue", "verdicts")),
    *(f"memories.recovery.{n}" for n in ("backup", "damaged_database", "damaged_store", "records")),
    *("memories.management.base", "memories.management.terminal", "sync.management.presenting"),
    "memories.write.batch",
)


def _find(target: str) -> Any:
    module, _, name = target.partition(":")
    return getattr(import_module(module), name)


def _default() -> Any:
    return _find("memories.runtime:default_workspace")()


def _method(path: str) -> Any:
    """A function that became this method of the workspace, or of one of its parts."""
    return lambda workspace, *a, **k: functools.reduce(getattr, path.split("."), workspace)(*a, **k)


def _giving_the_memory(name: str) -> Any:
    target = f"memories.write.review:{name}"
    return lambda workspace, *a, **k: _find(target)(workspace, *a, **k).memory


def _named_exactly(workspace: Any, actor: Any, query: str, project: str | None = None) -> Any:
    valid = import_module("memories.rules.validation")
    name, project = valid.query(query).strip("`"), valid.project(project) if project else ""
    with workspace.store.catalog() as catalog:
        return _find("memories.read.lookup:lookup")(catalog, actor, name, project)


def _anchoring(name: str, workspace: Any, actor: Any) -> Any:
    """The function of that name, given a stand-in for a batch that traces anchors at once."""
    traced = SimpleNamespace(now=lambda anchor: workspace.checkout.refresh([anchor])[0])
    batch = SimpleNamespace(workspace=workspace, actor=actor, fingerprints=traced)
    return functools.partial(_find(f"memories.write.anchoring:{name}"), batch)


def _tensor(weights: Any, name: str, *, transposed: bool = False) -> Any:
    [found] = weights.tensors([name])
    return found.T if transposed else found


class Runtime:
    """A workspace and its store as one object, in which `store` is the table."""

    def __init__(self, config: Any) -> None:
        vars(self)["_workspace"] = _find("memories.runtime:host").workspace(config)

    def __getattr__(self, name: str) -> Any:
        workspace, store = self._workspace, self._workspace.store
        if name == "store":
            return store.table
        renamed = {"search_index": workspace.index, "state_lock": store.reader.lock}
        return renamed.get(name) or getattr(workspace if hasattr(workspace, name) else store, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._workspace, name, value)


# By old module, what became of each name that today's module lacks. A value is the new name, as
# `name` or `module:name`, or a function that stands in. `Class.name` is an attribute of objects.
NAMES: dict[str, dict[str, Any]] = {
    "mcp_bridge.doctor.examination": {
        "examine": lambda progress, *, repair: _find("aimemory_site.doctor.examination:examine")(
            _default, progress, repair=repair
        ),
    },
    "mcp_bridge.tools.memory": {"search": "_search", "save": "_save", "update": "_update"},
    "memories.anchoring": {
        "refreshed": lambda workspace, anchors, actor, project: _anchoring(
            "refreshed", workspace, actor
        )(anchors, project),
        "after_edit": lambda workspace, head, given, actor, content: _anchoring(
            "after_edit", workspace, actor
        )(head, given, content),
    },
    "memories.anchors.checkout": {"describe": "memories.anchors.released:describe"},
    "memories.anchors.diffs": {"anchored_source": "memories.anchors.released:anchored_source"},
    "memories.anchors.history": {
        f"History.{name}": lambda self, name=name: getattr(
            _find("memories.anchors.released:Questions")(self), name
        )
        for name in (
            *("changes", "changes_if_known", "holds", "is_left_out", "knows", "last_mention"),
            *("removal", "source", "untracked", "versions"),
        )
    },
    "memories.anchors.tracing": {
        "Fate": "AnchorState",
        "Trace.fate": "state",
        "Tracer": "memories.anchors.released:Tracer",
    },
    "memories.api.outputs": {
        name: f"memories.read.shapes:{name}"
        for name in ("ApprovedText", "MemorySummary", "WholeMemory")
    },
    "memories.api.reads": {name: f"memories.read.shapes:{name}" for name in ("Hit", "Revision")},
    "memories.catalog": {"Admits": "GroupFilter"},
    "memories.database": {
        "ensure": _method("database.ensure"),
        "explained": _method("database.selected"),
        "scrub": _method("database.scrub"),
        "sqlite_path": lambda workspace: workspace.database.sqlite_path,
    },
    "memories.drafts": {"default_project": _method("default_project")},
    "memories.embedding.base": {"quietened": "lower_if_capitals"},
    "memories.embedding.encoder": {"Floats": "memories.index.similarity:Floats"},
    "memories.embedding.weights": {
        "WeightsFile.tensor": lambda self: functools.partial(_tensor, self)
    },
    "memories.mirror": {
        "catch_up": _method("store.mirror.catch_up"),
        "follow": _method("store.mirror.follow"),
        "forget_position": _method("store.mirror.forget_position"),
        "rebuild": _method("store.mirror.rebuild"),
        "verify": _method("store.verify_mirror"),
        "vouch_for_store": _method("store.mirror.refuse_if_commits_lost"),
    },
    "memories.reading": {"local_actor": _method("local_actor"), "staleness": _method("staleness")},
    "memories.recall": {"named_exactly": _named_exactly},
    "memories.receipts": {"Written.caveat": lambda self: " ".join(self.caveats)},
    "memories.reviewing": {
        name: _giving_the_memory(name) for name in ("delete", "restore", "review", "undelete")
    },
    "memories.runtime": {
        "Runtime": Runtime,
        "current": lambda workspace: Runtime(workspace.config),
        "reading_once": "memories.store.reader:reading_once",
    },
    "memories.search.corpus": {"Admits": "GroupFilter"},
    "memories.store.table": {"Store": "Table"},
    "memories.transaction": {
        "Redactor": _method("redactor"),
        "prepare": "memories.write.index_rows:prepare",
    },
    "memories.types": {"Memory.rivals": "conflicting", "Memory.twins": "equivalent_heads"},
    "memories.upkeep": {
        "COMMITS_PER_COMPACTION": "memories.runtime.open_store:COMMITS_PER_COMPACTION",
        "GRACE": "memories.runtime.open_store:GRACE",
        "Reindexed": "memories.recovery.reindex:Reindexed",
        "append": _method("store.commit"),
        "compact": _method("store.compact"),
        "reindex": "memories.recovery.reindex:reindex",
        "warm_up": lambda workspace: _find("memories.runtime:host").warm_up(workspace),
    },
    "memories.writing": {"branch_of": _method("branch_of")},
    "sync.checking": {"Finding.stale": lambda self: self.assessment.stale},
    "sync.exporting": {"Exported.news": "records"},
    "sync.importing": {
        "located": lambda folder, named: _find("sync.operations.importing:located")(
            folder, named, Path.cwd()
        ),
        "one_file": lambda workspace, folder, named: _find("sync.operations.importing:one_file")(
            workspace, folder, named, Path.cwd()
        ),
    },
    "sync.local": {"Local.namesakes": "duplicates_of"},
    "sync.news": {"news": "records_to_export"},
    "sync.purging": {"Stakes": "PurgePreview", "stakes": "preview"},
    "sync.remains": {"Remains": "ErasePreview"},
    "sync.runs": {"alone": "sync_lock"},
    "sync.settling": {"heads": "current_heads"},
}

# The types of a first argument that old callers do not pass, and where a workspace has each.
_PARTS = {"Workspace": "", "OpenStore": "store", "Database": "database", "Config": "config"}


def _supplied(function: Any, position: int = 0) -> Any:
    """The function, with the default workspace or its part supplied when a caller omits it."""
    if type(function) is not FunctionType:
        return function
    import inspect

    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) <= position:
        return function
    name, annotation = parameters[position].name, parameters[position].annotation
    is_stand_in = function.__module__ == __name__ and name == "workspace"
    kind = "Workspace" if is_stand_in else getattr(annotation, "__name__", str(annotation))
    if kind not in _PARTS:
        return function

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        before, after = arguments[:position], arguments[position:]
        if name in keywords or (after and any(c.__name__ == kind for c in type(after[0]).mro())):
            return function(*arguments, **keywords)
        if after and isinstance(after[0], Runtime):
            workspace, after = after[0]._workspace, after[1:]
        else:
            workspace = _default()
        return function(*before, getattr(workspace, _PARTS[kind], workspace), *after, **keywords)

    return call


def _adapt_classes(today: ModuleType, names: dict[str, Any]) -> None:
    """Classes are changed in place, because old and new code hand each other the same objects."""
    for owner in list(vars(today).values()):
        # `isinstance` would evaluate a lazy object, such as Django's settings.
        if issubclass(type(owner), type) and owner.__module__ == today.__name__:
            for name, member in list(vars(owner).items()):
                is_bound = type(member) is classmethod
                method = member.__func__ if is_bound else member
                is_public = name == "__init__" or not name.startswith("_")
                if is_public and (adapted := _supplied(method, 1)) is not method:
                    setattr(owner, name, classmethod(adapted) if is_bound else adapted)
    for old, new in names.items():
        if "." in old:
            owner, name = old.split(".")
            read = new if callable(new) else lambda self, new=new: getattr(self, new)
            setattr(getattr(today, owner), name, property(read))


def _forward(old: str, today: ModuleType, name: str) -> Any:
    if f"{old}.{name}" in MODULES:
        return import_module(f"{old}.{name}")
    if name == "__all__" and old in MODULES:
        return [n for n in (*vars(today), *NAMES.get(old, ())) if n[0] != "_" and "." not in n]
    target = NAMES.get(old, {}).get(name, name)
    if not isinstance(target, str):
        return _supplied(target)
    if ":" in target:
        return _supplied(_find(target))
    if target not in vars(today) or target.startswith("__"):
        raise AttributeError(f"module {old!r} has no attribute {name!r}")
    return _supplied(vars(today)[target])


def _adapt(module: ModuleType, today: ModuleType) -> None:
    _adapt_classes(today, NAMES.get(module.__name__, {}))
    vars(module)["__getattr__"] = functools.partial(_forward, module.__name__, today)
    for name, value in list(vars(module).items()):
        if type(value) is FunctionType and value.__module__ == module.__name__:
            setattr(module, name, value if name.startswith("_") else _supplied(value))


class _Finder:
    """Makes a forwarding module for an old path, and adapts a changed module as it loads."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        if name not in NAMES and name not in _GAINED_AN_ARGUMENT:
            return None
        spec: Any = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_adapt(module: ModuleType) -> None:
            load(module)
            _adapt(module, module)

        spec.loader.exec_module = load_and_adapt
        return spec  # type: ignore[no-any-return]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new = MODULES[module.__name__]
        warnings.warn(f"{module.__name__} has moved to {new}.", DeprecationWarning, stacklevel=2)
        _adapt(module, import_module(new))


# The finder goes first, or a `__pycache__` left in an old folder would pass for a package.
FINDER = _Finder()
sys.meta_path.insert(0, FINDER)
