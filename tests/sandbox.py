"""Scratch repositories, each with its own store and SQL database, driven as users drive them."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection

from mcp_bridge.tools.registry import TOOLS
from memories import limits, runtime
from memories.config import Config
from memories.read import lookup
from memories.write.drafts import Draft
from memories.write.save import save

MANAGE = Path(__file__).resolve().parent.parent / "manage.py"
# A hook gives up after a few seconds, which would make its tests depend on the machine's load.
_PATIENT_HOOK = f"""
import sys
sys.path.insert(0, {str(MANAGE.parent)!r})
from aimemory_site import cli, client
client.HOOK_SECONDS = client.START_HOOK_SECONDS = 200
cli.main()
"""
SUMMARY = """## Goal
Move sessions to Redis
## Discoveries
The pool leaks under load
## Accomplished
Wrote the adapter
## Next Steps
- Load-test the adapter
## Relevant Files
- src/sessions.py"""


def names_in(answer):
    return re.findall(r"fileName: `([^`]+)`", answer)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Sandbox:
    """In-process calls act on the workspace that was last `use`d; its methods do that first."""

    migrated_database = None  # Set by conftest: copying it is quicker than migrating.

    def __init__(self, root, *, git=True, **environment):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.environment = {"USE_VECTOR_SEARCH": "false", **environment}
        if git and not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")

    @property
    def config(self):
        return Config.from_environment(self.environment, self.root)

    def use(self):
        config = settings.AIMEMORY = self.config
        database = config.local_folder / "db.sqlite3"
        if connection.settings_dict["NAME"] != str(database):
            connection.close()
            connection.settings_dict["NAME"] = str(database)
        if self.migrated_database and not config.local_folder.exists():
            config.local_folder.mkdir(mode=0o700, parents=True)
            (config.local_folder / ".gitignore").write_text("*\n", encoding="utf-8")
            shutil.copy(self.migrated_database, database)
        return self

    def restart(self, **environment):
        """As if the process ended, and started again with these settings."""
        runtime.close_all()
        connection.close()
        self.environment |= environment
        return self.use()

    def drop_spare(self):
        """For a test of a loss that the spare copy would otherwise make good."""
        shutil.rmtree(self.config.spare_folder, ignore_errors=True)
        return self

    @property
    def workspace(self):
        self.use()
        return runtime.default_workspace()

    @property
    def actor(self):
        return self.workspace.local_actor()

    def save(self, title, content="Some content.", type="decision", **more):
        draft = Draft(title=title, content=content, type=type, **more)
        return save(self.workspace, self.actor, draft).memory

    def get(self, file_name):
        return lookup.get(self.workspace, self.actor, file_name)

    def tool(self, name, /, **arguments):
        """A tool's answer. A tool error is raised, as the AIMemoryError behind it."""
        workspace = self.workspace
        answer = TOOLS[name].call(workspace, workspace.local_actor("mcp:test"), arguments)
        assert len(answer.encode()) <= limits.ANSWER_BYTES
        return answer

    def command(self, *arguments):
        """A command, in this process."""
        self.use()
        out, err, status = io.StringIO(), io.StringIO(), 0
        before = Path.cwd()
        os.chdir(self.root)
        try:
            call_command(*map(str, arguments), stdout=out, stderr=err)
        except CommandError as error:
            status = error.returncode
            err.write(str(error))
        except SystemExit as stop:
            status = stop.code
        finally:
            os.chdir(before)
        return Outcome(status, out.getvalue(), err.getvalue())

    def process_environment(self, **more):
        return {**os.environ, "AIMEMORY_NO_INSTALL": "1", **self.environment, **more}

    def run(self, *arguments, given="", **environment):
        """A command, in a process of its own."""
        program = ["-P", "-c", _PATIENT_HOOK] if arguments[0] == "hook" else [MANAGE]
        done = subprocess.run(
            [sys.executable, *program, *map(str, arguments)],
            cwd=self.root,
            env=self.process_environment(**environment),
            input=given,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    def server(self, **environment):
        """For `mcp.Client`: a real stdio server on this workspace."""
        from mcp import StdioServerParameters

        return StdioServerParameters(
            command=sys.executable,
            args=[str(MANAGE), "mcp_serve"],
            cwd=self.root,
            env=self.process_environment(**environment),
        )

    def git(self, *arguments):
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.root,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode("utf-8"))
        return file

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
