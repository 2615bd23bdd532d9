"""When a write may take its anchors' fingerprints from this checkout."""

from collections.abc import Iterable, Sequence

from memories import runtime
from memories.anchors import fingerprints
from memories.anchors.entries import parse_entry
from memories.types import Actor, Anchor, Revision


def _speaks_of_this_checkout(actor: Actor, project: str) -> bool:
    """A web account's other projects have their own README.md, and must learn nothing of ours."""
    return not actor.owner or project == runtime.current().config.project


def captured(entries: Sequence[str], actor: Actor, project: str) -> tuple[Anchor, ...]:
    # A remote branch is ahead of our files: it would turn stale just when its code is merged.
    if actor.remote or not _speaks_of_this_checkout(actor, project):
        return tuple(dict.fromkeys(map(parse_entry, entries)))
    return runtime.current().checkout.capture(entries)


def refreshed(anchors: Iterable[Anchor], actor: Actor, project: str) -> tuple[Anchor, ...]:
    """The anchors as of now. One with no fingerprint gains it only if these files are its own."""
    checkout = runtime.current().checkout
    may_start = not actor.remote and _speaks_of_this_checkout(actor, project)
    after: list[Anchor] = []
    for anchor in anchors:
        after += checkout.refresh([anchor]) if anchor.fingerprint or may_start else [anchor]
    return tuple({anchor.entry: anchor for anchor in after}.values())


def after_edit(
    head: Revision, given: Sequence[Anchor] | None, actor: Actor, content: str
) -> tuple[Anchor, ...]:
    """An edit's anchors. Where the code cannot be seen, one keeps what it knew."""
    anchors = head.files if given is None else given
    if actor.remote and content != head.content:
        return tuple(Anchor(anchor.path, anchor.symbol) for anchor in anchors)
    held = {anchor.entry: anchor for anchor in head.files}
    known = (a if a.fingerprint else held.get(a.entry, a) for a in anchors)
    return refreshed(known, actor, head.project)


def warnings(head: Revision, actor: Actor) -> list[tuple[str, list[str]]]:
    """Each way in which anchors are watched less than was asked, with their entries."""
    if not _speaks_of_this_checkout(actor, head.project):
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
