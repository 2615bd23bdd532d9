from aimemory_site.client import control
from aimemory_site.client.address import Address, NoResident
from memories.management.base import MemoryCommand
from memories.read import statistics
from memories.serving import lost, request
from sync.reports import sharing


class Command(MemoryCommand):
    has_scope = True
    help = "Show the workspace, its counts and the resident process. It starts none."

    def handle(self, **options: object) -> None:
        config = self.workspace.config
        self.warn(*request.refresh(self.workspace))
        counts = statistics.of(self.workspace, self.actor, config.project)
        try:
            resident, told = control.status(Address()), "none"
        except NoResident as reason:
            self.warn(f"The resident process could not be asked: {reason}.")
            resident, told = None, "unknown"
        if resident:
            told = f"process {resident['pid']}, with its log in {resident['log']}"
        data = {
            "workspace": str(config.workspace),
            "project": config.project,
            "branch": config.branch,
            "store": config.store_uri,
            "total": counts.total,
            "byStatus": counts.by_status,
            "byType": counts.by_type,
            "resident": resident,
        }
        by_status = ", ".join(f"{n} {status}" for status, n in counts.by_status.items() if n)
        on_branch = f", on branch {config.branch}" if config.branch else ""
        lines = [
            f"Workspace: {config.workspace}",
            f"Project:   {config.project}{on_branch}",
            f"Store:     {config.store_uri}",
            f"Memories:  {counts.total}" + (f" ({by_status})" if by_status else ""),
            f"Resident:  {told}",
        ]
        if sharing.applies(self.workspace, self.actor):
            found = sharing.status(self.workspace)
            data["sharing"] = {key: getattr(found, key) for key in ("auto", "outgoing", "incoming")}
            lines.insert(-1, f"Sharing:   {found.summary}")
            self.warn(found.failure, *found.obstacles)
            if found.erased:
                self.warn(sharing.erase_advice(found.erased))
            missing = [] if found.failure else lost.lost(self.workspace, self.actor)
            data["notInCheckout"] = [
                {"fileName": m.file_name, "title": m.head.title, "revision": m.number}
                for m in missing
            ]
            if missing:
                lines += ["", "Not in this checkout (`aimemory recover FILENAME` writes it):"]
                lines += [f"  {m.file_name}  revision {m.number}  {m.head.title}" for m in missing]
        self.report(data, *lines)
