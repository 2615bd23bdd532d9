"""Arguments as assistants really send them. What is unambiguous is accepted; the rest is named."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo

from memories.errors import InvalidInput

_ADDED_BY_CLIENTS = ("wait_for_previous",)  # Gemini CLI adds it to every tool's schema.
_NOTHING = ("", "null", "none", "undefined")
_MARKDOWN = ("content", "summary")
_CALL_TAGS = "parameter|invoke|function_calls|function|tool_call|arguments?|arg_key|arg_value"

_FENCED = re.compile(r"(?ms)^ {0,3}(```|~~~).*?^ {0,3}\1")
_CODE_SPAN = r"(?<!`)`[^`\n]+`(?!`)"
_QUOTED = re.compile(rf"""{_CODE_SPAN}|(?<!\\)"[^"\n]{{0,200}}"|(?<!\w)'[^'\n]{{0,200}}'(?!\w)""")
_ESCAPES = {r"\r\n": "\n", r"\n": "\n", r"\t": "\t", r"\"": '"', "\\\\": "\\"}
_ESCAPE_OR_CODE = re.compile(rf"{_CODE_SPAN}|\\r\\n|\\[nt\"\\]")
_OPENS_A_BLOCK = re.compile(r"\\n(?:(?:\\r)?\\n|[-*] |#{1,6} |\d+\. )")


def decoded(value: Any) -> Any:
    """Some clients send arrays and objects as JSON inside a string."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def repaired(sent: dict[str, Any], known: Mapping[str, FieldInfo], notes: list[str]) -> Any:
    """The arguments under their own names. `notes` gains what the assistant should be told."""
    spellings = {_letters(name): name for name in known}
    given = {}
    for name, value in sent.items():
        own = spellings.get(_letters(name), name)
        # Two spellings with different values stay apart, and the odd one is refused as unknown.
        given[own if sent.get(own, value) == value else name] = value
    for name in _ADDED_BY_CLIENTS:
        given.pop(name, None)
    for name in known.keys() & given.keys():
        value = given[name]
        if not known[name].is_required() and _is_nothing(value):
            del given[name]
        elif any(get_origin(option) is list for option in get_args(known[name].annotation)):
            given[name] = _as_list(value)
        elif isinstance(value, str):
            if name not in ("query", "prompt"):
                _refuse_call_markup(name, value, known)
            if name in _MARKDOWN:
                given[name] = _with_line_ends(name, value, notes)
    return given


def _letters(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


def _is_nothing(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in _NOTHING)


def _as_list(value: Any) -> Any:
    parsed = decoded(value)
    if isinstance(parsed, list):
        return parsed
    is_broken_json = isinstance(parsed, str) and re.match(r"""\s*\[\s*["'{]""", parsed)
    return [parsed] if isinstance(parsed, str | dict) and not is_broken_json else value


def _refuse_call_markup(name: str, text: str, known: Mapping[str, FieldInfo]) -> None:
    """A model that garbles its call leaves the next arguments inside this one, as tags."""
    if "<" not in text:
        return
    prose, names = re.sub(_CODE_SPAN, "", _FENCED.sub("", text)), "|".join(known)
    closing = re.findall(rf"</((?:\w+:)?(?:{_CALL_TAGS}|{names}))>(?=\s*(?:<|\Z))", prose)
    is_stray = any(not re.search(rf"<{tag}[\s>]", prose) for tag in set(closing))
    opening = re.search(rf"<(?:\w+:)?parameter(?: name)?=\W?(?:{names})\W?>", prose)
    if is_stray or (opening and not re.search(r"</(?:\w+:)?parameter>", prose)):
        raise InvalidInput(
            f"`{name}` holds the markup of a tool call, so other arguments may be lost in it. "
            "Nothing was done. Send each argument by itself, and put tags that you mean in "
            "backticks.",
            name,
        )


def _with_line_ends(name: str, text: str, notes: list[str]) -> str:
    if "\\n" not in text or "\n" in text.strip():
        return text
    prose = _QUOTED.sub("", text)
    if _OPENS_A_BLOCK.search(prose) and "\\" not in _ESCAPE_OR_CODE.sub("", prose):
        notes.append(f"`{name}` came with backslash-n for its line ends, and now has real ones.")
        return _ESCAPE_OR_CODE.sub(lambda found: _ESCAPES.get(found[0], found[0]), text)
    if re.search(r"\\n(?![a-z_])", prose):  # Before a small letter it may be a Windows path.
        notes.append(
            f"`{name}` is one line with backslash-n in it, and was kept so. "
            "If those were meant as line ends, send it again with real ones."
        )
    return text
