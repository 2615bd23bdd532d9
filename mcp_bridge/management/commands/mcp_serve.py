from memories.management.base import MemoryCommand


class Command(MemoryCommand):
    help = "Run the MCP server on standard input and output."
    reports = False

    def handle(self, **options: object) -> None:
        from mcp_bridge import stdio

        stdio.serve(self.workspace)
