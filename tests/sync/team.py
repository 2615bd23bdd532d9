"""A bare remote and plain clones of it, each with its own store."""

import json
import subprocess

from memories.read import lookup
from memories.runtime import default_workspace
from memories.write import review as reviewing
from memories.write import save
from sync.files import formats
from sync.operations import resolving
from tests.sandbox import Sandbox

FOLDER = ".github/memory"
EXPORTS = f"{FOLDER}/exports/shop"


class Clone(Sandbox):
    @property
    def exports(self):
        return self.root / EXPORTS

    def files(self, pattern="*"):
        """The bytes of every export file, by its path among the exports."""
        found = (path for path in sorted(self.exports.rglob(pattern)) if path.is_file())
        return {path.relative_to(self.exports).as_posix(): path.read_bytes() for path in found}

    def exported_text(self):
        return b"\n".join(self.files().values()).decode()

    def ok(self, *arguments, status=0):
        """A command's JSON."""
        outcome = self.command(*arguments, "--json")
        assert outcome.status == status, outcome
        return outcome.json

    def commit(self, message="Change"):
        if self.git("add", "-A", "--verbose") or (self.root / ".git/MERGE_HEAD").exists():
            self.git("commit", "-q", "-m", message)

    def file_of(self, memory):
        return self.root / FOLDER / memory.file_name

    def retype(self, memory, old, new):
        """Edit its file by hand, as an editor that saves through a new file does."""
        path = self.file_of(memory)
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.unlink()
        path.write_bytes(text.replace(old, new).encode())

    def served(self):
        """The status of each text that an assistant can be given."""
        memories = lookup.records(self.workspace, self.actor)
        return {memory.head.content: memory.head.status for memory in memories if memory.served}

    def missing(self):
        return [item["title"] for item in self.ok("status")["notInCheckout"]]

    def worktree(self, name, *options):
        self.git("worktree", "add", "-q", *options, self.root.parent / name)
        return Clone(self.root.parent / name)

    def search(self, query):
        return self.tool("buscar_en_memoria", query=query)

    def status(self):
        sharing = self.ok("status")["sharing"]
        return sharing["outgoing"], sharing["incoming"]

    def pull(self):
        self.commit()
        self.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")

    def push(self):
        self.pull()
        self.git("push", "-q", "origin", "HEAD:main")

    def sync(self, status=0):
        return self.ok("sync", "--apply", status=status)

    def share(self, status=0):
        """The daily round."""
        self.pull()
        done = self.sync(status)
        if done["export"]["written"]:
            self.commit()
        self.git("push", "-q", "origin", "HEAD:main")
        return done

    def edit(self, memory, content, **more):
        return save.update(
            self.workspace, self.actor, memory.file_name, content=content, **more
        ).memory

    def review(self, memory, status):
        return reviewing.review(self.workspace, self.actor, memory.file_name, status)

    def delete(self, memory):
        return reviewing.delete(self.workspace, self.actor, memory.file_name)

    def resolve(self, memory, keep, *more):
        return self.ok("resolve_conflict", memory.file_name, "--keep", keep, *more)

    def head(self, memory):
        return self.get(memory.file_name).head

    def history(self, memory):
        return [
            past.revision.content
            for past in lookup.history(default_workspace(), self.get(memory.file_name))
        ]

    def conflicts(self):
        return resolving.open_conflicts(self.workspace, self.actor)

    def stored(self):
        self.use()
        return default_workspace().store.read(lambda table: table.history_rows())

    def contents(self):
        return sorted(
            m.head.content for m in lookup.records(self.workspace, self.actor) if m.exists
        )


class Team:
    def __init__(self, folder):
        self.folder = folder
        self.remote = folder / "shop.git"

    @classmethod
    def found(cls, folder):
        team = cls(folder)
        _git("init", "-q", "--bare", "--template=", "-b", "main", team.remote)
        _git("-C", team.remote, "config", "receive.autogc", "false")
        founder = team.clone("founder")
        founder.git("commit", "-q", "--allow-empty", "-m", "Start")
        founder.git("push", "-q", "origin", "HEAD:main")
        return team

    def existing(self, name):
        return Clone(self.folder / name)

    def clone(self, name, *options):
        settings = ("-c", f"user.name={name}", "-c", "maintenance.auto=false")
        _git("clone", "-q", "--template=", *settings, *options, self.remote, self.folder / name)
        clone = Clone(self.folder / name)
        clone.git("remote", "set-url", "origin", "../shop.git")  # So that a team can be copied.
        return clone


def _git(*arguments):
    subprocess.run(["git", *map(str, arguments)], check=True, capture_output=True)


def actions(plan):
    """The counts that are not zero."""
    return {action: count for action, count in plan["counts"].items() if count}


def rewrite(path, change):
    """Change a file as its maker could have: with a right checksum."""
    data = json.loads(path.read_bytes())
    change(data)
    data["checksum"] = formats.checksum(data)
    path.write_text(json.dumps(data), encoding="utf-8")
