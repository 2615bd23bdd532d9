"""The public names that a checkout's modules define, read from their source."""

import ast

PACKAGES = ("aimemory_site", "mcp_bridge", "memories", "sync")


def public_names(root):
    """By module, its names in one string. A class's member is written `Class.member`."""
    found = {}
    for path in sorted(path for package in PACKAGES for path in (root / package).rglob("*.py")):
        module = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        if ".migrations" not in module and module != "memories.moved":
            found[module] = " ".join(_defined(ast.parse(path.read_text(encoding="utf-8")).body))
    return found


def _defined(body, prefix=""):
    for node in body:
        targets = getattr(node, "targets", None) or [getattr(node, "target", node)]
        targets = [one for target in targets for one in getattr(target, "elts", [target])]
        for name in (getattr(one, "id", None) or getattr(one, "name", "_") for one in targets):
            if not name.startswith("_") and name not in ("logger", "T"):
                yield prefix + name
                if isinstance(node, ast.ClassDef) and not prefix:
                    yield from _defined(node.body, f"{name}.")
