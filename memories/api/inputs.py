"""What requests carry. Shapes are checked here; values are checked by the core, for every door."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from ninja import Path
from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from memories import limits
from memories.rules import validation
from memories.types import STATUSES, TYPES

PAGE_ITEMS = 50
MOST_PAGE_ITEMS = 1000
_MOST_OFFSET = 10**9

FileName = Annotated[str, Path(alias="fileName", description="A memory's handle, or an alias.")]
Absent = SkipJsonSchema[None]
"""A query string cannot say null, so the OpenAPI document should not offer it."""


def choice(values: tuple[str, ...]) -> Any:
    """Published as an enum. The core checks it, in any letter case."""
    return Field(json_schema_extra={"enum": list(values)})


def text(most: int) -> Any:
    """Published with its limit. The core checks it, and explains."""
    return Field(json_schema_extra={"minLength": 1, "maxLength": most})


Title = Annotated[str, text(limits.TITLE_CHARACTERS)]
Content = Annotated[str, text(limits.CONTENT_BYTES), Field(description="Markdown, up to 1 MiB.")]
QueryText = Annotated[str, text(limits.QUERY_CHARACTERS)]
Type = Annotated[str, choice(TYPES)]
Status = Annotated[str, choice(STATUSES)]
Offset = Annotated[int, Field(ge=0, le=_MOST_OFFSET)]
Hits = Annotated[int, Field(ge=1, le=limits.SEARCH_HITS)]


class Paging(BaseModel):
    limit: int = Field(PAGE_ITEMS, ge=1, le=MOST_PAGE_ITEMS)
    offset: Offset = 0

    @property
    def window(self) -> slice:
        return slice(self.offset, self.offset + self.limit)

    def page(
        self, items: Sequence[Any], shape: Callable[[Any], Any] = lambda item: item
    ) -> dict[str, Any]:
        return {"items": list(map(shape, items[self.window])), "count": len(items)}


class InProject(BaseModel):
    project: str | Absent = Field(None, description="Default: all that the caller may see.")


class ProjectPage(Paging, InProject):
    pass


class Body(BaseModel):
    """Strict with names and types: a typo must not drop data, nor `true` pass for revision 1."""

    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _is_not_huge(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = {field.alias or name for name, field in cls.model_fields.items()}
            validation.refuse_huge(data, known)
        return data


class Change(Body):
    expected_revision: int | None = Field(
        None,
        alias="expectedRevision",
        description="The revision that the caller saw. If it is no longer current: 409.",
    )
