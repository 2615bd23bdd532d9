import sys


class _OldPaths:
    """Loads the table of old import paths on demand, since it would slow the thin client."""

    def find_spec(self, name: str, path: object, target: object = None) -> object:
        if not name.startswith("aimemory_site."):
            return None
        from memories.moved import FINDER

        return FINDER.find_spec(name, path)


sys.meta_path.append(_OldPaths())  # type: ignore[arg-type]
