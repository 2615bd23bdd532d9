"""Two clones and a worktree do anything that git allows. Each serves what its files say."""

import os
import random
import re
import subprocess
from contextlib import suppress

import pytest
import yaml

from memories.errors import Collision, InvalidInput
from memories.read import lookup
from memories.serving import request
from memories.types import SERVED_STATUSES, STATUSES
from tests.sync.team import FOLDER

SEEDS = range(int(os.environ.get("AIMEMORY_TEST_SHARING_SEEDS", "2")))
STEPS = 45


def attempt(clone, *arguments):
    """Git may refuse, or stop at a conflict: that is ordinary work too."""
    environment = os.environ | {"GIT_EDITOR": "true"}
    subprocess.run(
        ["git", *arguments], cwd=clone.root, env=environment, capture_output=True, check=False
    )


def files_say(clone):
    """Read without the product: by name, each whole file's keys and text."""
    found = {}
    for path in (clone.root / FOLDER).glob("*.md"):
        text = path.read_text(encoding="utf-8")
        if "<<<<<<<" not in text:
            _, front, body = text.split("---\n")
            found[path.name] = yaml.safe_load(front), body.strip().partition("\n\n")[2], text
    return found


class Day:
    def __init__(self, seed, ana, ben):
        self.chance = random.Random(seed)
        self.checkouts = [ana, ben, ana.worktree("tree", "-b", "tree")]
        self.polled = self.checkouts[seed % 3]
        self.count = 0
        self.acknowledged = []
        self.approved = set()

    def text(self):
        self.count += 1
        return f"Text {self.count}."

    def memory(self, clone):
        found = [m for m in lookup.records(clone.workspace, clone.actor) if m.exists]
        return self.chance.choice(sorted(found, key=lambda m: m.head.title)) if found else None

    def save(self, clone):
        memory = clone.save(f"Rule {self.count:03}", self.text())
        self.acknowledged.append((clone, memory.file_name, memory.head.content))

    def edit(self, clone):
        if memory := self.memory(clone):
            edited = clone.edit(memory, self.text())
            self.acknowledged.append((clone, memory.file_name, edited.head.content))

    def review(self, clone):
        if memory := self.memory(clone):
            status = self.chance.choice(("approved", "approved", *STATUSES))
            head = clone.review(memory, status).memory.head
            assert clone.head(memory).status == head.status
            if head.status == "approved":
                self.approved.add(head.content)

    def delete(self, clone):
        if memory := self.memory(clone):
            clone.delete(memory)

    def hand_edit(self, clone):
        if (memory := self.memory(clone)) and memory.file.blob:
            clone.retype(memory, memory.head.content, self.text())

    def commit(self, clone):
        for path in (clone.root / FOLDER).glob("*.md"):  # Keep our side of a conflict.
            text = path.read_text(encoding="utf-8")
            ours = re.sub(r"(?ms)^<{7}.*?\n(.*?)^={7}\n.*?^>{7}.*?\n", r"\1", text)
            if ours != text:
                path.write_text(ours, encoding="utf-8")
        attempt(clone, "add", "-A")
        attempt(clone, "commit", "-m", "Change")
        attempt(clone, "rebase", "--continue")

    def share(self, clone):
        self.commit(clone)
        attempt(clone, "pull", "--no-rebase", "origin", "main")
        attempt(clone, "push", "origin", "HEAD:main")

    def branch(self, clone):
        attempt(clone, "switch", "-C", self.chance.choice(("one", "two")))

    def git(self, clone):
        other = self.chance.choice(("main", "one", "two", "tree"))
        commands = [
            *(f"{verb} {other}" for verb in ("switch", "merge", "merge --squash", "rebase")),
            *(f"switch --detach {other}", "revert HEAD", "reset --hard HEAD~1", "reset --hard"),
            *("reset HEAD~1", "stash -u", "stash pop", "clean -fd", "clean -xfd"),
        ]
        command = self.chance.choice(commands)
        # The first two commits hold the settings.
        is_deep = int(clone.git("rev-list", "--count", "HEAD")) > 2
        changes_settings = ".aimemory.toml" in clone.git("show", "--format=", "--name-only")
        if "HEAD" not in command or (is_deep and not changes_settings):
            attempt(clone, *command.split())

    def step(self):
        writes = (*[self.save, self.edit, self.review] * 2, self.hand_edit)
        gits = (self.commit, self.commit, self.share, self.share, self.branch, *[self.git] * 5)
        action = self.chance.choice((*writes, self.delete, *gits))
        with suppress(Collision, InvalidInput):
            action(self.chance.choice(self.checkouts))

    def check(self, clone):
        clone.workspace.served.folder.may_watch = clone is not self.polled
        before, stated = clone.git("status", "--porcelain"), files_say(clone)
        request.resolve(clone.workspace, clone.actor)
        served = {m.file_name: m for m in lookup.records(clone.workspace, clone.actor) if m.served}
        assert clone.git("status", "--porcelain") == before
        # An edit under any verdict but an approval keeps that verdict.
        assert {name: memory.head.content for name, memory in served.items()} == {
            name: text for name, (keys, text, _) in stated.items()
            if keys["status"] in SERVED_STATUSES
        }  # fmt: skip
        for name, memory in served.items():
            keys, text, _ = stated[name]
            may_be_approved = keys["status"] == "approved" and text in self.approved
            assert may_be_approved or memory.head.status == "proposed"
            if may_be_approved and not memory.unmerged:
                assert memory.head.status == "approved"


@pytest.mark.parametrize("seed", SEEDS)
def test_each_checkout_serves_what_its_files_say_and_no_text_is_lost(automatic, ana, ben, seed):
    day = Day(seed, ana, ben)
    for action in (day.save, day.save, day.share):
        action(ana)
    for _ in range(STEPS):
        day.step()
        for clone in day.checkouts:
            day.check(clone)
        for clone, name, text in day.acknowledged:
            assert text in clone.history(clone.get(name))
