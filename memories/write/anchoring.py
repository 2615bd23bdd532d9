"""When a write may take its anchors' fingerprints from this checkout."""

from collections.abc import Iterable, Sequence

from memories.anchors import fingerprints
from memories.anchors.entries import parse_entry
from memories.errors import InvalidInput
from memories.runtime.workspace import Workspace
from memories.types import Actor, Anchor, Revision
from memories.write.batch import Batch


def _is_about_this_checkout(workspace: Workspace, actor: Actor, project: str) -> bool:
    """A web account's other projects have other files, and must learn nothing of this one's."""
    return not actor.owner or project == workspace.config.project


def captured(
    workspace: Workspace, entries: Sequence[str], actor: Actor, project: str
) -> tuple[Anchor, ...]:
    if entries and workspace.is_users_own:
        raise InvalidInput(
            "A user's own memory holds in every repository, so it cannot have `files`. "
            "Use `applies_to` for the kind of file, or leave `scope` out.",
            "files",
        )
    # A remote caller's code may be newer than this checkout, so take no fingerprint: ours would
    # mark the memory stale when that code arrives.
    if actor.remote or not _is_about_this_checkout(workspace, actor, project):
        return tuple(dict.fromkeys(map(parse_entry, entries)))
    return workspace.checkout.capture(entries)


def refreshed(batch: Batch, anchors: Iterable[Anchor], project: str) -> tuple[Anchor, ...]:
    """The anchors as of now. One with no fingerprint gains it only if these files are its own."""
    actor = batch.actor
    may_start = not actor.remote and _is_about_this_checkout(batch.workspace, actor, project)
    after = (batch.fingerprints.now(a) if a.fingerprint or may_start else a for a in anchors)
    return tuple({anchor.entry: anchor for anchor in after}.values())


def approved(batch: Batch, head: Revision, *, drop_gone: bool) -> tuple[Anchor, ...]:
    """The anchors that an approval vouches for. The reviewer must decide on a lost symbol."""
    anchors = refreshed(batch, head.files, head.project)
    lost = [anchor.entry for anchor in anchors if anchor in batch.fingerprints.lost]
    if lost and not drop_gone:
        raise InvalidInput(
            f"{head.file_name} is tied to code that is gone: {', '.join(lost)}. "
            "Nothing was reviewed.",
            "files",
            advice="Give it another anchor, or approve it without that one.",
            code="lost_symbol",
        )
    return tuple(anchor for anchor in anchors if anchor.entry not in lost)


def after_edit(
    batch: Batch, head: Revision, given: Sequence[Anchor] | None, content: str
) -> tuple[Anchor, ...]:
    """An edit's anchors. An anchor whose code cannot be seen keeps its old fingerprint."""
    anchors = head.files if given is None else given
    if batch.actor.remote and content != head.content:
        return tuple(Anchor(anchor.path, anchor.symbol) for anchor in anchors)
    held = {anchor.entry: anchor for anchor in head.files}
    known = (a if a.fingerprint else held.get(a.entry, a) for a in anchors)
    return refreshed(batch, known, head.project)


def warnings(workspace: Workspace, head: Revision, actor: Actor) -> list[tuple[str, list[str]]]:
    """Each way in which anchors are watched less than was asked, with their entries."""
    if not _is_about_this_checkout(workspace, actor, head.project):
        why = "Not watched for changes, since this server does not hold that project's code"
    elif actor.remote:
        why = "Watched for changes once a person approves it"
    else:
        why = "Not found here, so not watched for changes"
    unseen = [anchor.entry for anchor in head.files if not anchor.fingerprint]
    seen = (anchor for anchor in head.files if anchor.symbol and anchor.fingerprint)
    whole = [anchor.entry for anchor in seen if not fingerprints.is_of_symbol(anchor.fingerprint)]
    found = [(why, unseen), ("Symbol not found, so the whole file is watched", whole)]
    return [(reason, entries) for reason, entries in found if entries]
