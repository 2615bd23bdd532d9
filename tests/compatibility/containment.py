"""Finds what a release's interface has and today's lacks. Additions and rewording pass."""

import json
import re

WORDING = {"title", "description", "summary", "example", "examples", "tags", "info"}
UPPER_LIMITS = {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"}
LOWER_LIMITS = {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"}
# A schema that gains one of these refuses input that it used to accept.
RESTRICTIONS = {"type", "enum", "const", "pattern", "multipleOf", *UPPER_LIMITS, *LOWER_LIMITS}


def breaks(part, old, new):
    """One line for each way in which a program written for `old` could fail with `new`."""
    index = {"tools": _tools, "openapi": _operations, "commands": _commands}[part]
    return list(_named(index(old), index(new), part, answer=False))


def _tools(tools):
    return {tool["name"]: tool for tool in tools}


def _operations(document):
    """The operations with their references resolved, so that a schema's own name may change."""
    schemas = document["components"]["schemas"]

    def resolved(value):
        if isinstance(value, list):
            return [resolved(item) for item in value]
        if not isinstance(value, dict):
            return value
        target = schemas[value["$ref"].rpartition("/")[2]] if "$ref" in value else {}
        return {key: resolved(item) for key, item in (target | value).items() if key != "$ref"}

    found = {}
    for path, methods in resolved(document["paths"]).items():
        for method, operation in methods.items():
            given = {f"{p['name']} in {p['in']}": p for p in operation.pop("parameters", [])}
            if body := operation.pop("requestBody", None):
                given["body"] = body
            required = [name for name, value in given.items() if value.pop("required", False)]
            found[f"{method} {path}"] = operation | {"properties": given, "required": required}
    return found


def _commands(commands):
    """Each command as a schema whose properties are its flags and its numbered positionals."""
    found = {}
    for command, arguments in commands.items():
        properties, required, position = {}, [], 0
        for argument in arguments:
            words = argument.split()
            stated = re.findall(r'(\w+)=("[^"]*"|\[.*?\]|\S+)', argument)
            facts = {name: json.loads(value) for name, value in stated}
            nargs = 0 if words[-1] == "switch" else facts.get("nargs", 1)
            fewest, most = {"?": (0, 1), "*": (0, 999), "+": (1, 999)}.get(nargs, (nargs, nargs))
            schema = {"minItems": fewest, "maxItems": most, "default": facts.get("default")}
            schema |= {"enum": facts["choices"]} if "choices" in facts else {}
            names = [word for word in words if word.startswith("-")]
            if "required" in words or (fewest and not names):
                required.append(names[0] if names else f"positional {position + 1}")
            position += not names
            properties |= dict.fromkeys(names or [f"positional {position}"], schema)
        found[command] = {"properties": properties, "required": required}
    return found


def _named(old, new, where, answer):
    for name, value in old.items():
        if name in new:
            yield from _compare(value, new[name], f"{where} > {name}", answer)
        else:
            yield f"{where} > {name} is gone"


def _compare(old, new, where, answer):
    """`answer` is true in what the server sends, where callers rely on what it promises."""
    if "anyOf" in old or "anyOf" in new:
        yield from _alternatives(old, new, where, answer)
        return
    before, now = set(old.get("required", ())), set(new.get("required", ()))
    for name in sorted(before - now if answer else now - before):
        yield f"{where} > {name} is {'no longer always sent' if answer else 'now required'}"
    if not answer:
        yield from (f"{where} gained a {key}" for key in RESTRICTIONS & new.keys() - old.keys())
        if new.get("additionalProperties") is False and old.get("additionalProperties", True):
            yield f"{where} refuses other properties"
    for key, was in old.items():
        value = new.get(key)
        if key in WORDING or key == "required" or (key, was) == ("additionalProperties", False):
            continue
        if key in ("properties", "responses", "content"):
            yield from _named(was, value or {}, where, answer or key == "responses")
        elif isinstance(was, dict) and isinstance(value, dict) and key != "default":
            yield from _compare(was, value, where, answer or key == "outputSchema")
        elif not _still_holds(key, was, value, answer):
            yield f"{where}: {key} was {was!r}, and is {value!r}"


def _alternatives(old, new, where, answer):
    """Input may gain a type and an answer may lose one, but not the other way round."""
    before, now = (
        [
            {k: v for k, v in schema.items() if k != "anyOf"} | one
            for one in schema.get("anyOf", [{}])
        ]
        for schema in (old, new)
    )
    fits = [[not any(_compare(one, other, where, answer)) for other in now] for one in before]
    if not all(map(any, zip(*fits, strict=True) if answer else fits)):
        yield f"{where} has other types than it had"


def _still_holds(key, was, value, answer):
    if value is None and key in RESTRICTIONS:
        return not (answer and key == "type")
    if key in ("enum", "security"):
        return all(item in (value or ()) for item in was)
    if key in UPPER_LIMITS:
        return value >= was
    if key in LOWER_LIMITS:
        return value <= was
    return value == was or (key, was, value, answer) == ("type", "integer", "number", False)
