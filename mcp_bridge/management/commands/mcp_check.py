from memories.errors import Unavailable
from memories.management.base import MemoryCommand


class Command(MemoryCommand):
    help = "Start the server as an editor would, list its tools and call three of them."

    def handle(self, **options: object) -> None:
        from mcp_bridge.editors.connection_check import CALLS, check_local, own_command

        project, store = self.workspace.config.project, self.workspace.config.store_uri
        models = self.workspace.models
        model, model_ready = (models.model, True) if models.enabled else (models.notice, False)
        try:  # Fetch it now, where someone is watching. The server works without it.
            if models.enabled and not models.is_downloaded():
                models.download(progress=self.stderr.isatty())
        except Unavailable as error:
            model, model_ready = str(error), False
        with self.progress("Starting the server"):
            tools, seconds = check_local(own_command(), self.folder)
        data = {"ok": True, "tools": tools, "called": CALLS, "project": project, "store": store}
        self.report(
            data | {"model": model, "modelReady": model_ready},
            f"ok  tools/list: {len(tools)} tools in {seconds:.1f} s",
            *(f"ok  {name}" for name in CALLS),
            f"{'ok' if model_ready else '--'}  model: {model}",
            f"Project {project}, stored in {store}. Ready for an editor.",
        )
