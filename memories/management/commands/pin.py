from memories.management import terminal
from memories.management.base import FILE_NAME, MemoryCommand, flag
from memories.read import shapes
from memories.write.review import pin


class Command(MemoryCommand):
    help = "Pin a memory, so that every briefing gives it in full."
    arguments = (FILE_NAME, flag("--off", "Take the pin away."))

    def handle(self, file_name: str, off: bool, **options: object) -> None:
        self.go_to_store_of(file_name)
        receipt = pin(self.workspace, self.actor, file_name, pinned=not off)
        self.warn_of(receipt)
        memory = receipt.memory
        done = "Pinned: briefings give it first." if memory.pinned else "It is not pinned."
        heading = terminal.heading(self.workspace, memory)
        self.report(shapes.summary(self.workspace, memory), done, heading)
