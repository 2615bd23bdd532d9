"""The core's errors and notices, with advice that names the tool to call."""

from memories.errors import AIMemoryError, worded

_ADVICE = {
    "title_taken": "To change it, call actualizar_memoria with that fileName. "
    "If it is a rule that was not followed, give it a check or a better use_when. "
    "To keep both, use another title or a topic_key.",
    "learned_rule": "To change its text, edit {source}. To give it a check or a use_when, "
    "save a convention that has them.",
    "no_topic": "revise it with actualizar_memoria.",
    "same_files": "set them with actualizar_memoria.",
    "same_globs": "set it with actualizar_memoria.",
    "blind_cut": "read all of it (buscar_en_memoria with its fileName and offset). "
    "If the cut is meant, repeat with expectedRevision={revision}.",
}


def for_assistants(told: AIMemoryError | str) -> str:
    return worded(told, _ADVICE)
