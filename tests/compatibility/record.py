"""Records this version's interface, and a fixture of its store, sync files and backup.

Later versions are held to both, so neither is ever recorded twice.
"""

import sys
import tempfile
from pathlib import Path

from memories.version import VERSION
from tests.faults.standalone import scratch_sandbox


def main():
    with tempfile.TemporaryDirectory() as scratch:
        sandbox = scratch_sandbox(Path(scratch))
        from tests.compatibility import holdings, interface, sample  # They need Django set up.

        kept, fixture = interface.RELEASES / VERSION, holdings.FIXTURES / VERSION
        if kept.exists() or fixture.exists():
            sys.exit(f"{VERSION} is recorded already. Raise the version in memories/version.py.")
        parts = {part: interface.describe(part) for part in interface.PARTS}
        sample.make(Path(scratch), fixture)
        kept.mkdir()
        for part, text in parts.items():
            (kept / f"{part}.json").write_bytes(text.encode())
        sandbox.restart()  # Lets go of the scratch files.


if __name__ == "__main__":
    main()
