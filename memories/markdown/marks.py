"""The lines between which `init` keeps its own text in a file of the user's."""

MARKDOWN = ("<!-- aimemory:start -->", "<!-- aimemory:end -->")
PLAIN = ("# aimemory:start", "# aimemory:end")
