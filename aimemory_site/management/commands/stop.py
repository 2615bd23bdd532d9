from aimemory_site.client import control
from aimemory_site.client.address import Address, NoResident
from memories.errors import Unavailable
from memories.management.base import MemoryCommand


class Command(MemoryCommand):
    help = "End the resident process. An open editor starts another at its next call."

    def handle(self, **options: object) -> None:
        stopped = stop_residents()
        lines = [f"Stopped the resident process {pid}." for pid in stopped]
        self.report({"stopped": stopped}, "\n".join(lines) or "No resident process is running.")


def stop_residents() -> list[int]:
    try:
        return [pid for pid in map(control.stop, Address.all()) if pid]
    except NoResident as reason:
        raise Unavailable(f"The resident process was not stopped: {reason}.") from None
