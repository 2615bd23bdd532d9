"""A real git repository in a temporary folder."""

import os
import subprocess

ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


class Repository:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root, files=None):
        root.mkdir(parents=True, exist_ok=True)
        repository = cls(root)
        repository.git("init", "--initial-branch=main", "--template=")
        if files:
            repository.commit(files)
        return repository

    def clone(self, root, *options):
        self.git("clone", "--template=", *options, self.root.as_uri(), str(root))
        return Repository(root)

    def git(self, *arguments):
        inherited = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
        return subprocess.run(
            ["git", *arguments],
            cwd=self.root,
            env=inherited | ISOLATED,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=True,
        ).stdout.strip()

    def write(self, files):
        """Write each file, or delete it when its text is None."""
        for name, text in files.items():
            path = self.root / name
            if text is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change")


def stale_in(checkout, anchors, text=""):
    return checkout.assess([(tuple(anchors), text)])[0].stale


def refreshed_in(checkout, anchors):
    return tuple(checkout.refresh_each(anchors).values())


def diff_in(checkout, anchor):
    return checkout.evidence([anchor])[anchor].diff
