import memories.moved  # noqa: F401 (old import paths)
