"""People at the admin, and the situations that they find there."""

from html.parser import HTMLParser

from django.contrib.auth.models import Group, User
from django.test import Client

from memories.admin.cards import Card
from memories.auth import accounts
from memories.runtime import default_workspace
from memories.write import save
from memories.write.review import review
from sync.operations import resolving
from tests.sandbox import Sandbox

PASSWORD = "a long walk by the river"
LIST = "/admin/memories/memoryrecord/"
QUEUE = "/admin/review/"
DECIDE = "/admin/review/decide/"
AUDIT = "/admin/memories/auditentry/"
TOKENS = "/admin/memories/token/"
CONFLICTS = "/admin/sync/conflictrecord/"
LISTS = (
    *("/admin/", QUEUE, LIST, "/admin/duplicates/", AUDIT, TOKENS, CONFLICTS),
    *("/admin/sync/syncartifact/", "/admin/sync/syncrun/"),
)


class Page(HTMLParser):
    """An answer: its text as a person reads it, and its elements."""

    def __init__(self, response):
        super().__init__()
        self.response, self.status = response, response.status_code
        self.html = response.content.decode()
        self.elements, self._texts = [], []
        self.feed(self.html)
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self._texts.append(data)

    def values(self, name):
        return [attrs.get("value") for _, attrs in self.elements if attrs.get("name") == name]

    def order_of(self, *texts):
        return sorted((text for text in texts if text in self.text), key=self.text.index)


class Person:
    def __init__(self, name, group=None, *, superuser=False):
        default_workspace().database.ensure()
        self.user = User.objects.create_user(
            name, password=PASSWORD, is_staff=True, is_superuser=superuser
        )
        self.user.groups.set(Group.objects.filter(name=group))
        self.client = Client()
        self.client.force_login(self.user)

    @property
    def workspace(self):
        return default_workspace()

    @property
    def actor(self):
        return accounts.actor_for(self.user, "mcp:test")

    def get(self, url, /, **query):
        return Page(self.client.get(url, query, follow=True))

    def post(self, url, /, **data):
        return Page(self.client.post(url, data, follow=True))

    def decide(self, status, *memories, **more):
        return self.post(DECIDE, status=status, item=list(map(item, memories)), **more)

    def edit(self, memory, **changes):
        head = memory.head
        form = {"title": head.title, "content": head.content, "revision": memory.number}
        form["files"] = "\n".join(anchor.entry for anchor in head.files)
        return self.post(url(memory, "change/"), **form | changes)


def url(memory, page=""):
    return f"{LIST}{memory.id}/{page}"


def item(memory):
    return Card(default_workspace(), memory).item


def approve(sandbox, memory):
    return review(sandbox.workspace, sandbox.actor, memory.file_name, "approved").memory


def update(sandbox, memory, content):
    return save.update(sandbox.workspace, sandbox.actor, memory.file_name, content=content).memory


def teammate(sandbox):
    """Another clone of the project, whose export folder is this one's."""
    folder = str(sandbox.config.memory_path)
    return Sandbox(sandbox.root.parent / "clone", AIMEMORY_PROJECT="shop", MEMORY_PATH=folder)


def sync(*workspaces):
    for sandbox in workspaces:
        outcome = sandbox.command("sync", "--apply")
        assert outcome.status in (0, 3), outcome.err


def conflict(sandbox, title="Archive orders", ours="After 18 months.", theirs="After 24 months."):
    """A real one: two clones edit a memory that they share, and then sync."""
    other = teammate(sandbox)
    memory = sandbox.save(title, "After 12 months.")
    sync(sandbox, other)
    update(other, memory, theirs)
    update(sandbox, memory, ours)
    sync(other, sandbox)
    (found,) = resolving.open_conflicts(sandbox.workspace, sandbox.actor)
    return found
