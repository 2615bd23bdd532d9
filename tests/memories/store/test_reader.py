"""A read outlives the clean-ups that take its files, as an erase in another process does."""

import datetime as dt

import pytest

from memories.store.reader import Reader
from memories.store.table import Table


@pytest.mark.parametrize("step", ["_follow", "all_rows"], ids=["opening", "reading"])
def test_a_read_is_tried_again_after_each_clean_up(sandbox, monkeypatch, step):
    sandbox.save("First")
    reader, original = Reader(sandbox.config.store, lambda: None), getattr(Table, step)
    titles = ["Second", "Third"]

    def interrupted(table):
        if table is reader.table and titles:
            sandbox.save(titles.pop())
            sandbox.workspace.store.table.compact(dt.timedelta(0))
        return original(table)

    monkeypatch.setattr(Table, step, interrupted)

    found = reader.read(lambda table: {row.title for row in table.all_rows()})

    assert found - {""} == {"First", "Second", "Third"}
