"""Every clone's audit trail names the author and time that a memory's History names."""

from memories.models import AuditEntry, MirrorState
from memories.read import lookup
from memories.store import rows
from memories.write import review
from sync.operations import resolving


def entries(clone, **only):
    clone.workspace.store.mirror.catch_up()
    with clone.workspace.database.use():
        return list(AuditEntry.objects.exclude(memory_id="").filter(**only).order_by("time"))


def trail(clone):
    return [(entry.time, entry.actor, entry.door, entry.action) for entry in entries(clone)]


def history(clone, memory):
    found = (past.revision for past in lookup.history(clone.workspace, clone.get(memory.file_name)))
    return sorted((r.time, r.author, r.origin, r.action) for r in found)


def approve(clone, memory, note=""):
    review.review(clone.workspace, clone.actor, memory.file_name, "approved", note=note)


def as_release_1_left_it(clone):
    """It entered each state of a memory, in the name of whoever stored it."""
    stored = [row for row in clone.stored() if row.kind == rows.MEMORY]
    with clone.workspace.database.use():
        AuditEntry.objects.exclude(memory_id="").delete()
        MirrorState.objects.update(rows=0)
        for row in stored:
            memory, stamp = rows.to_memory(row), rows.to_stamp(row)
            made = {"time": stamp.time, "actor": stamp.name, "door": stamp.door}
            made |= {"action": memory.head.action, "memory_id": memory.id}
            key = f"{memory.id}:{memory.number}:{memory.head.id}"
            AuditEntry.objects.get_or_create(key=key, defaults=made)


def test_both_trails_and_history_agree_and_the_import_is_a_fact_apart(ana, ben, shared):
    ana.edit(shared, "Second text.")
    ana.share()
    approve(ana, shared, "Agreed")
    ana.share()
    ben.share()
    ben.delete(shared)
    ben.share()
    ana.share()

    assert trail(ana) == trail(ben) == history(ana, shared) == history(ben, shared)
    assert [(who, did) for _, who, _, did in trail(ben)] == [
        *(("ana", "create"), ("ana", "edit"), ("ana", "review"), ("ben", "delete"))
    ]
    [theirs], [hers] = entries(ben, action="review"), entries(ana, action="review")
    assert (theirs.detail, theirs.imported_by) == ("approved: Agreed", "ben")
    assert theirs.imported_at > theirs.time
    assert (hers.imported_by, hers.imported_at) == ("", None)

    as_release_1_left_it(ben)
    *imported, own = trail(ben)
    assert (imported, own[1:]) == (trail(ana)[:3], ("ben", "command", "delete"))


def test_a_settlement_names_the_side_and_brings_its_approval(ana, ben, shared):
    ana.edit(shared, "Ana's text.")
    approve(ana, shared)
    ana.share()
    ben.edit(shared, "Ben's text.")
    ben.pull()
    ben.sync(status=3)
    ben.resolve(shared, "incoming")
    ben.share()
    ana.share()

    for clone in (ana, ben):
        [settled], [approval] = entries(clone, action="resolve"), entries(clone, action="review")
        assert (settled.actor, settled.detail) == ("ben", "approved: Kept the incoming side.")
        assert approval.actor == "ana"
        assert trail(clone) == history(clone, shared)


def test_the_side_of_an_old_settlement_is_worked_out(ana, ben, shared, monkeypatch):
    ana.edit(shared, "Ana's text.")
    ana.share()
    ben.edit(shared, "Ben's text.")
    ben.pull()
    ben.sync(status=3)
    with monkeypatch.context() as patch:
        patch.setattr(resolving.trail, "KEPT_LOCAL", "")
        ben.resolve(shared, "local")

    as_release_1_left_it(ben)

    assert entries(ben, action="resolve")[0].detail == "proposed: Kept the local side."


def test_keeping_both_is_one_act_and_no_save(ana, ben):
    hers, his = ana.save("Cache", "Redis."), ben.save("Cache", "Memcached.")
    ana.share()
    ben.pull()
    ben.sync(status=3)
    ben.resolve(his, "both")
    ben.share()
    ana.share()

    expected = [("ana", "create"), ("ben", "create"), ("ben", "separate")]
    for prepare in (lambda: None, lambda: as_release_1_left_it(ben)):
        prepare()
        assert [(who, did) for _, who, _, did in trail(ben)] == expected
        [both] = entries(ben, action="separate")
        assert {both.memory_id, both.other_memory_id} == {hers.id, his.id}
    assert [did for *_, did in trail(ana)].count("separate") == 1
