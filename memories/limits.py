"""The product's limits. Past one, input is refused; it is never cut."""

TITLE_CHARACTERS = 300
CONTENT_BYTES = 1024 * 1024
QUERY_CHARACTERS = 4000
PROJECT_CHARACTERS = 100
TOPIC_KEY_CHARACTERS = 200
FILE_NAME_CHARACTERS = 300
NOTE_CHARACTERS = 2000
ANCHORS = 50
GLOBS = 50
GLOB_CHARACTERS = 1000
USE_WHEN_PHRASES = 5
USE_WHEN_CHARACTERS = 200
PATTERN_CHARACTERS = 500
SEARCH_HITS = 50
CHECKPOINT_MEMORIES = 25
SHORTEST_PROMPT = 10
FRONTMATTER_BYTES = 64 * 1024
IMPORT_FILE_BYTES = 512 * 1024 * 1024

ANSWER_BYTES = 8000
"""Editors divert a longer tool result to a file."""
PINNED_BYTES = 6000
"""The pinned memories that a briefing is sure to have room for."""
PAGE_BYTES = 7000
"""The content that fits in one answer beside its header."""
