"""What a tool is, how its arguments are read, and how its schema is published."""

import json
import re
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from memories.errors import InvalidInput
from memories.redaction.redact import redact
from memories.runtime.workspace import Workspace
from memories.store.reader import reading_once
from memories.types import Actor

_MOST_PROBLEMS = 8


class Arguments(BaseModel):
    """Lenient with how clients spell a value, strict with names: a typo must not drop data."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _as_clients_send_them(cls, data: Any) -> Any:
        data = _decoded(data)
        if not isinstance(data, dict):
            return data
        given = dict(data)
        for name, field in cls.model_fields.items():
            key = field.alias or name
            if not field.is_required() and given.get(key) in (None, ""):
                given.pop(key, None)
            elif key in given and _is_list(field.annotation):
                given[key] = _decoded(given[key])
        return given


def _is_list(annotation: Any) -> bool:
    return any(get_origin(option) is list for option in get_args(annotation))


def _decoded(value: Any) -> Any:
    """Some clients send arrays and objects as JSON inside a string."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def choice(values: tuple[str, ...], description: str, **options: Any) -> Any:
    """A field published as an enum. The core checks it, in any letter case."""
    return Field(description=description, json_schema_extra={"enum": list(values)}, **options)


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[A]):
    name: str
    title: str
    description: str
    arguments: type[A]
    run: Callable[[Workspace, Actor, A], str]
    read_only: bool = False
    idempotent: bool = True

    def input_schema(self) -> dict[str, Any]:
        schema = self.arguments.model_json_schema()
        return _flat(schema, schema.get("$defs", {}))

    def call(self, workspace: Workspace, actor: Actor, given: dict[str, Any]) -> str:
        try:
            arguments = self.arguments.model_validate(given)
        except ValidationError as error:
            problems = [self._explain(problem) for problem in error.errors()[:_MOST_PROBLEMS]]
            raise InvalidInput(" ".join([*problems, "Nothing was done."])) from None
        with reading_once() if self.read_only else nullcontext():
            return self.run(workspace, actor, arguments)

    def _explain(self, problem: ErrorDetails) -> str:
        path = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])
        name = re.sub(r"[^\w.\[\]-]", "?", redact(path[1:1000]).text)[:80]
        if problem["type"] == "extra_forbidden":
            schema = self.input_schema()
            if len(problem["loc"]) > 1:
                schema = schema["properties"][problem["loc"][0]]["items"]
            return f"Unknown argument `{name}`. Use only: {', '.join(schema['properties'])}."
        if problem["type"] == "missing":
            return f"`{name}` is required."
        if problem["type"] == "string_unicode":
            return f"`{name}` holds a lone surrogate. Remove it."
        return f"`{name}`: {problem['msg']}."


def _flat(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """A schema with no reference, union or null: several clients reject those."""
    node = dict(node)
    if "anyOf" in node:
        [only] = [option for option in node.pop("anyOf") if option.get("type") != "null"]
        node = only | node
    if "$ref" in node:
        node = definitions[node.pop("$ref").rpartition("/")[2]] | node
    if "items" in node:
        node["items"] = _flat(node["items"], definitions)
    if "properties" in node:
        node["properties"] = {k: _flat(v, definitions) for k, v in node["properties"].items()}
    return {k: v for k, v in node.items() if k not in ("title", "$defs") and v is not None}
