from typing import Any

from memories import limits
from memories.management.base import Argument, MemoryCommand
from memories.read import usage
from memories.rules import validation


class Command(MemoryCommand):
    help = "Report what assistants recalled in the last 90 days, and what they did not find."
    arguments = (
        Argument("--project", "Default: every project."),
        Argument("--limit", "Lines in each list.", type=int, default=10),
    )

    def handle(self, project: str | None, limit: int, **options: object) -> None:
        validation.count(limit, "limit", 1, limits.SEARCH_HITS)
        data = usage.as_json(self.workspace, self.actor, project, limit, reviewer=True)
        self.report(data, _text(data))


def _text(data: dict[str, Any]) -> str:
    busiest = max(1, *(week["recalls"] for week in data["byWeek"]))
    sections = {
        "By week": [
            f"{week['recalls']:>6}  {week['start']}  {'#' * (week['recalls'] * 30 // busiest)}"
            for week in data["byWeek"]
            if data["recalls"]
        ],
        "By door": [
            "{recalls:>6}  {door}, {occasion} ({bytes:,} bytes)".format(**way)
            for way in data["byDoor"]
        ],
        "Asked to save": [
            "{asked:>6}  {kind}, and {saved} saved".format(**row)
            for row in data["capture"]
            if row["asked"]
        ],
        "Broken checks": [
            "{broken:>6}  {title} ({fileName}), and {mended} mended".format(**row)
            for row in data["checks"]
        ],
        "Most recalled": [
            "{recalls:>6}  {title} ({fileName})".format(**memory) for memory in data["mostRecalled"]
        ],
        f"Never recalled ({data['neverRecalledCount']}, oldest first)": [
            "        {title} ({fileName})".format(**memory) for memory in data["neverRecalled"]
        ],
        f"Unanswered questions, grouped by {data['groupedBy']}": [
            f"{question['asked']:>6}  {' '.join(question['question'].split())}"
            for question in data["unanswered"]
        ],
    }
    blocks = ["Recalls in the last {days} days: {recalls:,} ({bytes:,} bytes).".format(**data)]
    if not data["enabled"]:
        blocks.append("The usage log is switched off, so nothing new is counted.")
    blocks += [
        "\n".join([f"{name}:", *map(str.rstrip, rows)]) for name, rows in sections.items() if rows
    ]
    return "\n\n".join(blocks)
