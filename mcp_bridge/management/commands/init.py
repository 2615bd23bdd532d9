import os
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from mcp_bridge.editors.clients import CLIENTS, SETTINGS
from mcp_bridge.editors.documents import Outcome
from mcp_bridge.editors.hook_check import check_hook
from mcp_bridge.editors.installing import default_clients, install
from mcp_bridge.editors.launch import Launch, find_launch, parse_launch
from mcp_bridge.editors.registration import team_server
from mcp_bridge.editors.remote import TOKEN_VARIABLE, Remote, check_remote, parse_remote
from mcp_bridge.editors.repository import point_to_memories, record_settings
from mcp_bridge.editors.sharing import record_learning, set_up_sharing
from memories.config import REPOSITORY_FILE
from memories.errors import AIMemoryError, Unavailable
from memories.import_export.suggestions import Suggestion, suggestions
from memories.learning import learner
from memories.learning.bookmarks import Options
from memories.management import learning
from memories.management.base import MemoryCommand, project_option


@dataclass
class Result:
    project: str
    clients: list[str]
    files: list[Outcome]
    notices: list[str] = field(default_factory=list)
    importable: list[Suggestion] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)  # Those that the connection check found.
    learnable: dict[str, Any] | None = None  # The plan of `learn`, without its items.


class Command(MemoryCommand):
    help = "Set this repository up: register the server, install the agents, fetch the model."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--client",
            action="append",
            type=str.lower,
            choices=list(CLIENTS),
            help="Repeat it for several. Default: those that the repository uses, else vscode.",
        )
        parser.add_argument("--project", help="The name to record. Default: the repository's.")
        parser.add_argument(
            "--manual-sync",
            action="store_true",
            help="Share memories only when `sync --apply` is run, with no memory files.",
        )
        parser.add_argument(
            "--approve-on-merge",
            action="store_true",
            help="Count a memory as approved once it is on the default branch.",
        )
        parser.add_argument(
            "--command",
            help="How clients start AI Memory, such as `aimemory`. Replaces any earlier command.",
        )
        parser.add_argument(
            "--url", help=f"Use this team server, with the token in {TOKEN_VARIABLE}."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        root, project = self.workspace.config.workspace, project_option(self.workspace, options)
        clients = list(dict.fromkeys(options["client"] or default_clients(root)))
        command, url = options["command"], options["url"]
        launch = find_launch(root) if command is None else parse_launch(command)
        remote = None if url is None else parse_remote(url, project)
        templates = Path(settings.TEMPLATES_DIR) / "assistant"
        is_new = not (root / REPOSITORY_FILE).exists()
        files = [
            record_settings(
                root,
                project,
                replace=bool(options["project"]),
                on_merge=options["approve_on_merge"],
            ),
            *install(root, templates, clients, launch, remote=remote, replace=command is not None),
        ]
        advice: list[str] = []
        if not remote and not all(team_server(root, name) for name in clients):
            shared, advice = set_up_sharing(
                self.workspace, is_new=is_new, manual=options["manual_sync"]
            )
            files += [*shared, *point_to_memories(self.workspace.config)]
        result = Result(project, clients, files)
        self._tell(f"Project {project}, in {root}", *(file.line for file in files), "")
        if not options["client"]:
            self._tell(f"Set up for {', '.join(clients)}. Name another with --client.")
        self._notify(result, *advice)
        left = [file.path for file in files if file.state == "failed"]
        failures = [f"Not changed, as explained above: {', '.join(left)}."] if left else []
        try:
            if remote:
                self._finish_remote(remote, launch, result)
            else:
                self._finish_local(launch, root, result)
            self._tell(*(CLIENTS[name].next_step for name in clients))
            self._tell(
                "To have your rules enforced, ask the assistant to use the add-checks skill."
            )
            if not remote and result.tools:
                self._offer_to_learn(launch, result)
        except Unavailable as error:
            failures.append(str(error))
        if self.as_json:
            self.report(asdict(result), "")
        if failures:
            raise CommandError(" ".join(failures))

    def _finish_remote(self, remote: Remote, launch: Launch, result: Result) -> None:
        self._notify(result, *remote.notices(), *launch.notices())
        if token := os.environ.get(TOKEN_VARIABLE, "").strip():
            result.tools = check_remote(remote, token)
            self._tell(f"Connected: {remote.url} offers {len(result.tools)} tools.")
        else:
            self._notify(result, f"The connection was not checked: {TOKEN_VARIABLE} is not set.")
        self._try_a_hook(launch, result)

    def _finish_local(self, launch: Launch, root: Path, result: Result) -> None:
        from mcp_bridge.editors.connection_check import (
            check_connection,  # The SDK takes a second to import.
        )

        if urls := [url for name in result.clients if (url := team_server(root, name))]:
            self._notify(result, f"A team server is in use. Check it with `init --url {urls[0]}`.")
            if len(urls) == len(result.clients):
                return
        self._fetch_model(result)
        if any(file.state in ("created", "updated") for file in result.files):
            self._notify(result, *launch.notices(), *_settings_notices())
        config = self.workspace.config
        served = config.memory_prefix if config.auto_sync else ""
        notes = suggestions(root, config.memory_path)
        result.importable = [found for found in notes if f"{found.path}/" != served]
        if result.importable:
            self._tell("", "Notes that you could import (without --apply, each shows a plan):")
        for found in result.importable:
            self._tell(
                f"  {found.what}", f"    {launch.line(found.command, found.path, '--apply')}"
            )
        line = launch.line("mcp_serve")
        try:
            with self.progress("Checking the connection"):
                result.tools = check_connection(launch.server[0], launch.server[1:], root).tools
        except Unavailable as error:
            raise Unavailable(f"{error} It was started as `{line}`; see --command.") from error
        self._tell("", f"Connected: `{line}` offers {len(result.tools)} tools.")
        self._try_a_hook(launch, result)

    def _try_a_hook(self, launch: Launch, result: Result) -> None:
        root = self.workspace.config.workspace
        if tried := next((name for name in result.clients if check_hook(root, name, launch)), ""):
            self._tell(f"A hook of {tried} ran in this system's shell.")
        elif any(CLIENTS[name].hook for name in result.clients):
            self._notify(result, "No hook was tried, since they name another command.")

    def _offer_to_learn(self, launch: Launch, result: Result) -> None:
        try:
            with self.progress("Reading the repository") as progress:
                plan = learner.learn(self.workspace, Options(), apply=False, progress=progress)
        except AIMemoryError as error:
            self._notify(result, f"What `learn` would bring is not known. {error}")
            return
        result.learnable = learning.as_json(plan, items=False)
        if not learning.changes(plan):
            return
        self._tell("", "What this repository already knows:", *learning.lines(plan), "")
        if self.as_json or not self._confirm("Learn it now?"):
            self._tell(f"To learn it: {launch.line('learn', '--apply')}")
            return
        record_learning(self.workspace.config.workspace, Options())
        with self.progress("Learning") as progress:
            done = learner.learn(self.workspace, Options(), apply=True, progress=progress)
        self._tell(f"Learned: {learning.changes(done):,}. `learn --forget` takes it out again.")

    def _confirm(self, question: str) -> bool:
        """Only a person at a terminal is asked. The end of the input means no."""
        if not (sys.stdin and sys.stdin.isatty() and self.stdout.isatty()):
            return False
        self.stdout.write(f"{question} [Y/n] ", ending="")
        self.stdout.flush()
        answer = sys.stdin.readline()
        return bool(answer) and answer.strip().lower() in ("", "y", "yes", "s", "si", "sí")

    def _fetch_model(self, result: Result) -> None:
        models = self.workspace.models
        if not models.enabled:
            self._notify(result, models.notice)
            return
        if not models.is_downloaded():
            self._tell(f"Fetching {models.model}. This happens once on each machine.")
        try:
            models.download(progress=sys.stderr.isatty())
        except Unavailable as error:
            self._notify(result, f"{error} Until then, search goes by text alone.")
        else:
            self._tell(f"The model is ready: {models.model}.")

    def _notify(self, result: Result, *notices: str) -> None:
        result.notices += notices
        self._tell(*notices)

    def _tell(self, *lines: str) -> None:
        """As the work goes on, since a download lies between its first line and its last."""
        for line in () if self.as_json else lines:
            self.say(line)
        self.stdout.flush()


def _settings_notices() -> list[str]:
    named = ", ".join(name for name in SETTINGS if os.environ.get(name))
    notice = (
        f"Set in this terminal, and not written to any file: {named}. The editor needs the same, "
        "in its own environment: its aimemory entry reaches the server, but not the hooks."
    )
    return [notice] if named else []
