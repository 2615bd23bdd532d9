"""A process that writes until it is killed, and logs what it began and what was acknowledged."""

import datetime as dt
import io
import itertools
import json
import os
import random
from contextlib import contextmanager
from pathlib import Path

from memories.runtime import default_workspace

ACTIVITIES = ("start", "save", "topic", "checkpoint", "import", "maintenance")
TOPIC = "shared/topic"
PARTS = {"save": 1, "topic": 1, "checkpoint": 4, "import": 3, "maintenance": 0}
PARTS["die_before_the_file"] = 1
"""How many memories or revisions each activity writes, all marked with its token."""


def main(root, name, activities, limit, state, barrier):
    """`state` shows the harness our activity, and whether we hold the write lock."""
    os.chdir(root)
    os.environ.update(DJANGO_SETTINGS_MODULE="aimemory_site.settings", USE_VECTOR_SEARCH="true")
    import django

    django.setup()
    Writer(Path(root), name, state).work(activities, limit, barrier)


class Writer:
    def __init__(self, root, name, state):
        from memories.embedding import provider
        from tests.fakes import WordEmbedder

        provider.load_embedder = lambda model, backend: WordEmbedder(model)
        self.root, self.name, self.state = root, name, state
        self.random = random.Random(name)
        self.workspace = default_workspace()
        self.actor = self.workspace.local_actor()
        self._show_the_lock()

    def _show_the_lock(self):
        held = self.workspace.store.write_lock.held

        @contextmanager
        def shown(*since):
            with held(*since):
                self.state[1] += 1
                try:
                    yield
                finally:
                    self.state[1] -= 1

        self.workspace.store.write_lock.held = shown

    def work(self, activities, limit, barrier):
        from memories import runtime

        if barrier:
            barrier.wait(120)
        self.workspace.database.ensure()
        runtime.host.warm_up(self.workspace)  # As a server does, so that vectors follow.
        for number in itertools.islice(itertools.count(), limit):
            activity, token = self.random.choice(activities), f"op{self.name}n{number}z"
            self.state[0] = ACTIVITIES.index(activity) if activity in ACTIVITIES else 0
            self.log("began", activity, token)
            getattr(self, f"do_{activity}")(token)
            self.log("acknowledged", activity, token)
        self.workspace.store.background.close()

    def log(self, *event):
        with (self.root / "logs" / self.name).open("ab", buffering=0) as file:
            file.write(f"{json.dumps(event)}\n".encode())

    def draft(self, title, token, **more):
        from memories.write.drafts import Draft

        padding = "Año de caché. " * self.random.choice((1, 20, 500))
        return Draft(title=title, content=f"{token} {padding}", type="decision", **more)

    def do_save(self, token):
        from memories.write.save import save

        save(self.workspace, self.actor, self.draft(token, token))

    def do_die_before_the_file(self, token):
        from memories.write.file_changes import FileChanges

        FileChanges._write = lambda changes: os._exit(9)
        self.do_save(token)

    def do_topic(self, token):
        from memories.write.save import save

        save(self.workspace, self.actor, self.draft("The topic", token, topic_key=TOPIC))

    def do_checkpoint(self, token):
        from memories.write import sessions
        from tests.sandbox import SUMMARY

        durable = [self.draft(f"{token} {part}", token) for part in "ab"]
        summary, prompt = f"{SUMMARY}\n{token}", f"Please do {token}"
        sessions.checkpoint(
            self.workspace, self.actor, summary=summary, prompt=prompt, durable=durable
        )

    def do_import(self, token):
        from django.core.management import call_command

        folder = self.root / "notes" / token
        folder.mkdir(parents=True)
        for part in "abc":
            (folder / f"{part}.md").write_text(f"# {token} {part}\n\n{token}\n", encoding="utf-8")
        call_command("import_markdown", str(folder), "--apply", stdout=io.StringIO())

    def do_maintenance(self, token):
        from memories.recovery.reindex import reindex

        chore = self.random.random()
        if chore < 0.05:
            reindex(self.workspace, self.actor, None)
        elif chore < 0.5:
            self.workspace.store.compact()
        else:
            with self.workspace.store.write_lock.held():  # With no grace, as after an erase.
                self.workspace.store.table.compact(dt.timedelta(0))
