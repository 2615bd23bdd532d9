from pathlib import Path
from typing import Any

from memories.errors import Unavailable
from memories.management.base import MemoryCommand


class Command(MemoryCommand):
    help = "Start the server as an editor would, list its tools and call three of them."

    def handle(self, *args: Any, **options: Any) -> None:
        from mcp_bridge.editors import connection_check

        config = self.workspace.config
        model, model_ready = self._fetch_model()
        command, *arguments = connection_check.own_command()
        with self.progress("Starting the server"):
            connection = connection_check.check_connection(command, arguments, Path.cwd())
        lines = [
            f"ok  tools/list: {len(connection.tools)} tools in {connection.seconds_to_tools:.1f} s",
            *(f"ok  {name}" for name in connection.answers),
            f"{'ok' if model_ready else '--'}  model: {model}",
            f"Project {config.project}, stored in {config.store_uri}. Ready for an editor.",
        ]
        data = {
            "ok": True,
            "tools": connection.tools,
            "called": list(connection.answers),
            "project": config.project,
            "store": config.store_uri,
            "model": model,
            "modelReady": model_ready,
        }
        self.report(data, "\n".join(lines))

    def _fetch_model(self) -> tuple[str, bool]:
        """Fetch it now, where someone is watching. The server works without it."""
        models = self.workspace.models
        if not models.enabled:
            return models.notice, False
        try:
            if not models.is_downloaded():
                models.download(progress=self.stderr.isatty())
        except Unavailable as error:
            return str(error), False
        return models.model, True
