"""Look for text in files, byte by byte."""

import re

from memories.runtime import default_workspace


def files_holding(folder, *texts):
    """Matches ignore letter case and punctuation, as slugs and index terms do."""
    wanted = [_squeezed(text.encode()) for text in texts]
    found = []
    for path in sorted(folder.rglob("*")):
        held = _squeezed(path.name.encode() + (path.read_bytes() if path.is_file() else b""))
        found += [(path.name, text) for text in wanted if text in held]
    return found


def rows_holding(*texts):
    """The same over the store's decoded rows, in case its files compress what they hold."""
    rows = default_workspace().store.read(lambda table: list(table.all_rows()))
    held = _squeezed(repr(rows).encode())
    return [text for text in texts if _squeezed(text.encode()) in held]


def _squeezed(data):
    return re.sub(rb"[^a-z0-9]", b"", data.lower())
