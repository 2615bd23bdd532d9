"""How well `stale` and `likelyWrong` find the memories that a real code change broke.

DATA is a folder with a cases.jsonl. Each line has a memory (`title`, `content`, `anchor`), its file
(`path`, `before`, `after`) and a `label`, which is `holds` or `broken`.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

from benchmarks.report import print_table
from memories import git
from memories.anchors.checkout import Checkout
from memories.anchors.staleness import Assessment

Case = dict[str, Any]

FLOORS: Final = {"stale": (0.96, 0.50), "likelyWrong": (0.65, 0.75)}  # Recall, precision.


def commit(root: Path, files: dict[str, str | None]) -> None:
    """Write each file, or delete it when its text is None, and commit."""
    for name, text in files.items():
        if text is None:
            (root / name).unlink()
        else:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
    settings = ("user.name=Benchmark", "user.email=benchmark@example.com", "commit.gpgSign=false")
    options = [part for setting in (*settings, "gc.auto=0") for part in ("-c", setting)]
    git.ask(root, "add", "--all", "--force")
    git.ask(root, *options, "commit", "--quiet", "--no-verify", "--message=Change")


def assess(cases: Sequence[Case]) -> list[Assessment]:
    """Anchor each memory in a real repository, commit its change, and ask a new checkout."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        git.ask(root, "init", "--template=")
        commit(root, {f"{n}/{case['path']}": case["before"] for n, case in enumerate(cases)})
        author = Checkout(root)
        memories = [
            (author.capture([f"{n}/{case['anchor']}"]), "{title}\n{content}".format(**case))
            for n, case in enumerate(cases)
        ]
        commit(root, {f"{n}/{case['path']}": case["after"] for n, case in enumerate(cases)})
        return Checkout(root).assess(memories)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--show", action="store_true", help="print the verdict on each case")
    parser.add_argument("--check", action="store_true", help="exit 1 under a floor")
    options = parser.parse_args()
    if not (path := options.data / "cases.jsonl").is_file():
        parser.error(f"{options.data} has no cases.jsonl")
    cases = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    found = assess(cases)
    if options.show:
        print_table(["Case", "Label", "Mark", "Why"], map(_row, cases, found))
    broken = {number for number, case in enumerate(cases) if case["label"] == "broken"}
    marked = {
        "stale": {number for number, each in enumerate(found) if each.stale},
        "likelyWrong": {number for number, each in enumerate(found) if each.likely_wrong},
    }
    rows, missed = [], []
    for mark, flagged in marked.items():
        right = len(flagged & broken)
        scores = right / max(len(broken), 1), right / max(len(flagged), 1)
        rows.append([f"`{mark}`", str(len(flagged)), str(right), *(f"{s:.1%}" for s in scores)])
        for name, score, floor in zip(("recall", "precision"), scores, FLOORS[mark], strict=True):
            if score < floor:
                missed.append(f"The {name} of {mark} is {score:.1%}, under {floor:.0%}.")
    print(f"{len(cases)} cases, {len(broken)} broken.\n")
    print_table(["Mark", "Flagged", "Of them broken", "Recall", "Precision"], rows)
    if options.check and missed:
        sys.exit("\n".join(missed))


def _row(case: Case, found: Assessment) -> list[str]:
    mark = "likelyWrong" if found.likely_wrong else "stale" if found.stale else ""
    why = "; ".join(str(stale.contradiction or stale.reason) for stale in found.stale)
    return [f"{case.get('id', case['anchor'])} {case.get('change', '')}", case["label"], mark, why]


if __name__ == "__main__":
    main()
