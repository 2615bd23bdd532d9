"""A day's work through the resident process, as a script that needs no test packages.

`.ci/windows check` runs it under Wine. On Windows itself: python -m tests.windows_check
"""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from aimemory_site.client import control
from aimemory_site.client.address import Address
from tests.faults.standalone import scratch_sandbox


def passed(step, since=time.monotonic()):  # noqa: B008
    print(f"ok  {step} ({time.monotonic() - since:.0f} s)", flush=True)


def succeeded(done):
    assert done.status == 0, done.out + done.err
    assert "without the resident" not in done.err, done.err
    return done


def work(shop, scratch):
    from tests.editor import Editor
    from tests.sandbox import Sandbox, names_in

    succeeded(shop.run("briefing"))
    assert succeeded(shop.run("mcp_check", "--json")).json["modelReady"]
    resident = succeeded(shop.run("status", "--json")).json["resident"]
    assert Address().read_card()[1].startswith("\\\\.\\pipe\\")
    passed("mcp_check, through a resident that has outlived its starter")

    with Editor(shop) as editor:
        [name] = names_in(editor.save("Reintentos de pago", "Un cobro fallido se repite 3 veces."))
        found = succeeded(shop.run("search", "how are failed payments retried?", "--json")).json
        assert (found["mode"], found["items"][0]["fileName"]) == ("hybrid", name)
        assert control.status(Address())["pid"] == resident["pid"]
        passed("a save, and a search in the other language")
        control.kill(Address())
        assert names_in(editor.call("listar_memorias")) == [name]
    assert "without the resident" not in editor.errors, editor.errors
    passed("an editor that outlives its resident")

    event = json.dumps({"session_id": "one", "source": "startup"})
    hook = succeeded(shop.run("hook", "start", "--client", "claude", given=event))
    assert "Reintentos de pago" in hook.json["hookSpecificOutput"]["additionalContext"]
    passed("a hook")

    succeeded(shop.run("sync", "--apply"))
    shutil.copytree(shop.root / ".github", scratch / "teammate/.github")
    teammate = Sandbox(scratch / "teammate", git=False, AIMEMORY_PROJECT="shop")
    succeeded(teammate.run("sync", "--apply"))
    assert succeeded(teammate.run("show", name, "--json")).json["title"] == "Reintentos de pago"
    teammate.root.rename(scratch / "moved")
    passed("a sync between two folders, one of which is then moved")


def main():
    assert sys.platform == "win32", "Run this on Windows, or with .ci/windows check."
    with tempfile.TemporaryDirectory(prefix="año ", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        shop = scratch_sandbox(scratch, git=False)
        shop.environment["USE_VECTOR_SEARCH"] = "true"
        os.environ.update(AIMEMORY_HOME=str(scratch / "home"), AIMEMORY_RESIDENT="1")
        try:
            work(shop, scratch)
        except BaseException:
            print(Path(Address().log).read_text(encoding="utf-8", errors="replace"))
            raise
        finally:
            shop.run("stop")
        assert control.status(Address()) is None
        passed("stop")


if __name__ == "__main__":
    main()
