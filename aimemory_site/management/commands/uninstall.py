import shutil
from dataclasses import asdict
from pathlib import Path

from django.conf import settings
from django.core.management.base import CommandError

from aimemory_site.client.address import user_folder
from aimemory_site.management.commands.stop import stop_residents
from mcp_bridge.editors.documents import Outcome
from mcp_bridge.editors.installing import uninstall
from memories.config import Config
from memories.embedding.files import cache_folder
from memories.errors import InvalidInput
from memories.management.base import MemoryCommand, flag
from sync.operations.upgrading import remove_git_hook


class Command(MemoryCommand):
    help = "Take out of this repository what `init` put in. Without --apply, it shows the plan."
    arguments = (
        flag("--apply", "Make the changes."),
        flag("--delete-data", "Also delete this repository's store and its spare copy, for good."),
    )

    def handle(self, apply: bool, delete_data: bool, **options: object) -> None:
        config = self.workspace.config
        doomed = _data_folders(config) if delete_data else []
        files = uninstall(config.workspace, Path(settings.TEMPLATES_DIR) / "assistant", apply=apply)
        if hook := remove_git_hook(config.workspace, apply=apply):
            files.append(Outcome(str(hook), "updated"))
        stopped = stop_residents() if apply else []
        for folder in doomed:
            if apply:
                shutil.rmtree(folder)
            files.append(Outcome(str(folder), "removed"))
        places = {
            "This repository's store": config.local_folder,
            "Its spare copy": config.spare_folder,
            "The shared memories, which are files of the repository": config.memory_path,
            "Your own store, and the resident's logs": Path(user_folder()),
            "The model, in a cache that other programs share": cache_folder(),
        }
        staying = {name: p for name, p in places.items() if p and p.exists() and p not in doomed}
        lines = [file.line for file in files] or ["Nothing of AI Memory is set up here."]
        lines += [f"Stopped the resident process {pid}." for pid in stopped]
        lines += ["", *(f"Stays. {what}: {path}" for what, path in staying.items())]
        if apply:
            lines.append("Restart your editor, and commit the changes.")
        else:
            lines.append("This is a plan. Run it again with --apply.")
        data = {"applied": apply, "files": list(map(asdict, files)), "stopped": stopped}
        self.report(data | {"stays": list(staying.values())}, *lines)
        if left := [file.path for file in files if file.state == "failed"]:
            raise CommandError(f"Not changed, as explained above: {', '.join(left)}.")


def _data_folders(config: Config) -> list[Path]:
    if config.on_s3 or config.local_folder != config.main_checkout / ".memoria":
        raise InvalidInput(
            f"The store at {config.store_uri} may hold other repositories' memories, or other "
            "files, so nothing was done. Leave --delete-data out, and delete it yourself.",
            "delete_data",
        )
    return [path for path in (config.local_folder, config.spare_folder) if path and path.exists()]
