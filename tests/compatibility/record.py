"""Records what later versions are held to.

snapshots   rewrite the snapshots of tools/list, OpenAPI and the commands' flags
fixture     add this version's store, sync files and backup; those already there never change
"""

import argparse
import tempfile
from pathlib import Path

from memories.version import VERSION
from tests.faults.standalone import scratch_sandbox


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["snapshots", "fixture"])
    what = parser.parse_args().what
    with tempfile.TemporaryDirectory() as scratch:
        sandbox = scratch_sandbox(Path(scratch))
        from tests.compatibility import holdings, interface, sample  # They need Django set up.

        if what == "snapshots":
            for part in interface.PARTS:
                (interface.SNAPSHOTS / f"{part}.json").write_bytes(
                    interface.describe(part).encode()
                )
        elif (fixture := holdings.FIXTURES / VERSION).exists():
            parser.error(f"{fixture} exists. Raise the version in memories/version.py first.")
        else:
            sample.make(Path(scratch), fixture)
        sandbox.restart()  # Lets go of the scratch files.


if __name__ == "__main__":
    main()
