"""The sections of a session summary, in English or Spanish."""

import re

from memories.errors import InvalidInput
from memories.rules.names import fold

GOAL = "Goal"
DISCOVERIES = "Discoveries"
NEXT_STEPS = "Next Steps"
RELEVANT_FILES = "Relevant Files"
REQUIRED = (GOAL, DISCOVERIES, "Accomplished", NEXT_STEPS, RELEVANT_FILES)

_SPELLINGS = {
    GOAL: "goal, goals, objetivo, objetivos, meta, metas",
    "Instructions": "instructions, instrucciones",
    DISCOVERIES: "discoveries, descubrimientos, hallazgos, aprendizajes",
    "Accomplished": (
        "accomplished, accomplishments, logros, logrado, completado, realizado, hecho, "
        "conseguido, trabajo realizado, avances"
    ),
    NEXT_STEPS: "next steps, proximos pasos, siguientes pasos, pasos siguientes, pendientes",
    RELEVANT_FILES: "relevant files, archivos relevantes, ficheros relevantes",
}
_SECTION_BY_SPELLING = {
    spelling: section for section, known in _SPELLINGS.items() for spelling in known.split(", ")
}
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")


def _section_named(heading: str) -> str:
    # Only the words count, so "## **Goal**" and "## 🎯 Objetivo de la sesión (hoy)" pass.
    words = " ".join(re.findall(r"[a-z]+", fold(heading[:100].partition("(")[0])))
    return _SECTION_BY_SPELLING.get(words.removesuffix(" de la sesion"), "")


def sections(content: str) -> dict[str, str]:
    """The known sections that are present, by their English names."""
    documented = _sections(content, {2})
    if all(name in documented for name in REQUIRED):
        return documented  # Headings of other levels are then part of the text.
    return _sections(content, {1, 2, 3, 4, 5, 6})


def _sections(content: str, levels: set[int]) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    section, open_fence, level = "", "", 2
    for line in content.split("\n"):
        if fence := _FENCE.match(line):
            if not open_fence:
                # A line such as "```code```" is inline code, and opens no fence.
                open_fence = "" if "`" in line[fence.end() :] else fence[1]
            elif fence[1].startswith(open_fence):
                open_fence = ""
        heading = None if open_fence else _HEADING.match(line)
        text = line
        if heading and len(heading[1]) in levels:
            name, _, rest = heading[2].partition(":")  # As in "## Goal: ship refunds".
            if _section_named(name) or len(heading[1]) <= level:
                section, text, level = _section_named(name), rest.strip("* "), len(heading[1])
        found.setdefault(section, []).append(text)
    return {name: "\n".join(lines).strip() for name, lines in found.items() if name}


def require_sections(content: str, field: str) -> None:
    present = sections(content)
    missing = [f"## {name}" for name in REQUIRED if name not in present]
    if missing:
        raise InvalidInput(
            f"`{field}` lacks these sections: {', '.join(missing)}. "
            "Add each as a heading on its own line (Spanish headings pass too) and send it again.",
            field,
        )
