import os
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from mcp_bridge.editors import repository
from mcp_bridge.editors.clients import CLIENTS, SETTINGS
from mcp_bridge.editors.documents import Outcome
from mcp_bridge.editors.hooks import check_hook
from mcp_bridge.editors.installing import default_clients, install
from mcp_bridge.editors.launch import Launch, find_launch, parse_launch
from mcp_bridge.editors.registration import team_server
from mcp_bridge.editors.remote import TOKEN_VARIABLE, Remote, parse_remote
from memories import git
from memories.config import REPOSITORY_FILE
from memories.errors import AIMemoryError, Unavailable
from memories.import_export.folders import Suggestion, suggestions
from memories.learning import learner
from memories.learning.bookmarks import Options
from memories.management.base import Argument, MemoryCommand, flag
from memories.management.importing import learned_json, learned_lines

_CLIENT = "Repeat it for several. Default: those that the repository uses, else vscode."
_MANUAL_SYNC = "Share memories only when `sync --apply` is run, with no memory files."
_COMMAND = "How clients start AI Memory, such as `aimemory`. Replaces any earlier command."


@dataclass
class Result:
    project: str
    clients: list[str]
    files: list[Outcome] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    importable: list[Suggestion] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)  # Those that the connection check found.
    learnable: dict[str, Any] | None = None  # The plan of `learn`, without its items.


class Command(MemoryCommand):
    help = "Set this repository up: register the server, install the agents, fetch the model."
    arguments = (
        Argument("--client", _CLIENT, action="append", type=str.lower, choices=list(CLIENTS)),
        Argument("--project", "The name to record. Default: the repository's."),
        flag("--manual-sync", _MANUAL_SYNC),
        flag("--approve-on-merge", "Count a memory as approved once it is on the default branch."),
        Argument("--command", _COMMAND),
        Argument("--url", f"Use this team server, with the token in {TOKEN_VARIABLE}."),
    )

    def handle(self, command: str | None, url: str | None, **options: Any) -> None:
        root, project = self.workspace.config.workspace, self.project(options["project"])
        clients = list(dict.fromkeys(options["client"] or default_clients(root)))
        launch = find_launch(root) if command is None else parse_launch(command)
        remote = None if url is None else parse_remote(url, project)
        templates = Path(settings.TEMPLATES_DIR) / "assistant"
        files = install(root, templates, clients, launch, remote=remote, replace=bool(command))
        result = self.result = Result(project, clients, files)
        is_local = not remote and not all(team_server(root, name) for name in clients)
        self._set_up_repository(is_local, options)
        left = [file.path for file in files if file.state == "failed"]
        failures = [f"Not changed, as explained above: {', '.join(left)}."] if left else []
        try:
            if remote:
                self._finish_remote(remote, launch)
            else:
                if team := next(filter(None, (team_server(root, name) for name in clients)), ""):
                    self._notify(f"A team server is in use. Check it with `init --url {team}`.")
                if is_local:
                    self._finish_local(launch)
            self._tell(
                *(CLIENTS[name].next_step for name in clients),
                "To have your rules enforced, ask the assistant to use the add-checks skill.",
            )
            if is_local:
                self._offer_to_learn(launch)
        except Unavailable as error:
            failures.append(str(error))
        if self.as_json:
            self.report(asdict(result))
        if failures:
            raise CommandError(" ".join(failures))

    def _set_up_repository(self, is_local: bool, options: dict[str, Any]) -> None:
        """The files that are no client's own. Then it tells what became of every file."""
        config, result, manual = self.workspace.config, self.result, options["manual_sync"]
        root, files = config.workspace, result.files
        shares = is_local and git.git_dir(root) is not None
        is_new = not (root / REPOSITORY_FILE).exists()
        auto = not manual if shares and (is_new or manual) else None
        chosen = {"replace": bool(options["project"]), "on_merge": options["approve_on_merge"]}
        files.insert(0, repository.record_settings(root, result.project, auto=auto, **chosen))
        if shares:
            files += repository.set_up_sharing(self.workspace)
        if is_local:
            files += repository.point_to_memories(config)
        self._tell(f"Project {result.project}, in {root}", *(file.line for file in files), "")
        if not options["client"]:
            self._tell(f"Set up for {', '.join(result.clients)}. Name another with --client.")
        if shares and config.settings.sync.auto is None:
            self._notify(
                "To share memories with no sync command, put `auto = true` under `[sync]` in "
                f"{REPOSITORY_FILE}, and run `init` again."
            )

    def _finish_remote(self, remote: Remote, launch: Launch) -> None:
        self._notify(*remote.notices(), *launch.notices())
        if token := os.environ.get(TOKEN_VARIABLE, "").strip():
            from mcp_bridge.editors.connection_check import check_remote

            self.result.tools = check_remote(remote, token)
            self._tell(f"Connected: {remote.url} offers {len(self.result.tools)} tools.")
        else:
            self._notify(f"The connection was not checked: {TOKEN_VARIABLE} is not set.")
        self._try_a_hook(launch)

    def _finish_local(self, launch: Launch) -> None:
        from mcp_bridge.editors.connection_check import check_local

        config, result = self.workspace.config, self.result
        self._fetch_model()
        if any(file.state in ("created", "updated") for file in result.files):
            self._notify(*launch.notices())
            if named := ", ".join(name for name in SETTINGS if os.environ.get(name)):
                self._notify(
                    f"Set in this terminal, and not written to any file: {named}. The editor needs "
                    "the same, in its own environment: its aimemory entry reaches the server, but "
                    "not the hooks."
                )
        served = config.memory_prefix if config.auto_sync else ""
        notes = suggestions(config.workspace, config.memory_path)
        result.importable = [found for found in notes if f"{found.path}/" != served]
        if result.importable:
            self._tell("", "Notes that you could import (without --apply, each shows a plan):")
        for note in result.importable:
            self._tell(f"  {note.what}", f"    {launch.line(note.command, note.path, '--apply')}")
        line = launch.line("mcp_serve")
        try:
            with self.progress("Checking the connection"):
                result.tools, _ = check_local(launch.server, config.workspace)
        except Unavailable as error:
            raise Unavailable(f"{error} It was started as `{line}`; see --command.") from error
        self._tell("", f"Connected: `{line}` offers {len(result.tools)} tools.")
        self._try_a_hook(launch)

    def _try_a_hook(self, launch: Launch) -> None:
        root, clients = self.workspace.config.workspace, self.result.clients
        if tried := next((name for name in clients if check_hook(root, name, launch)), ""):
            self._tell(f"A hook of {tried} ran in this system's shell.")
        elif any(CLIENTS[name].hook for name in clients):
            self._notify("No hook was tried, since they name another command.")

    def _offer_to_learn(self, launch: Launch) -> None:
        try:
            with self.progress("Reading the repository") as progress:
                plan = learner.learn(self.workspace, Options(), apply=False, progress=progress)
        except AIMemoryError as error:
            self._notify(f"What `learn` would bring is not known. {error}")
            return
        self.result.learnable = learned_json(plan, items=False)
        if not plan.changed:
            return
        self._tell("", "What this repository already knows:", *learned_lines(plan), "")
        if self.as_json or not self._confirm("Learn it now?"):
            self._tell(f"To learn it: {launch.line('learn', '--apply')}")
            return
        repository.record_learning(self.workspace.config.workspace, Options())
        with self.progress("Learning") as progress:
            done = learner.learn(self.workspace, Options(), apply=True, progress=progress)
        self._tell(f"Learned: {len(done.changed):,}. `learn --forget` takes it out again.")

    def _confirm(self, question: str) -> bool:
        """Only a person at a terminal is asked. The end of the input means no."""
        if not (sys.stdin and sys.stdin.isatty() and self.stdout.isatty()):
            return False
        self.stdout.write(f"{question} [Y/n] ", ending="")
        self.stdout.flush()
        answer = sys.stdin.readline()
        return bool(answer) and answer.strip().lower() in ("", "y", "yes", "s", "si", "sí")

    def _fetch_model(self) -> None:
        models = self.workspace.models
        if not models.enabled:
            self._notify(models.notice)
            return
        if not models.is_downloaded():
            self._tell(f"Fetching {models.model}. This happens once on each machine.")
        try:
            models.download(progress=sys.stderr.isatty())
        except Unavailable as error:
            self._notify(f"{error} Until then, search goes by text alone.")
        else:
            self._tell(f"The model is ready: {models.model}.")

    def _notify(self, *notices: str) -> None:
        self.result.notices += notices
        self._tell(*notices)

    def _tell(self, *lines: str) -> None:
        """As the work goes on, since a download lies between its first line and its last."""
        for line in () if self.as_json else lines:
            self.say(line)
