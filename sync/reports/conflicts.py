"""An open conflict as REST and `--json` give it."""

import datetime as dt

from pydantic import AliasPath, BaseModel, Field


class Side(BaseModel, from_attributes=True):
    file_name: str = Field(serialization_alias="fileName")
    title: str
    content: str
    applies_to: list[str]
    status: str
    deleted: bool
    author: str
    time: dt.datetime


class Conflict(BaseModel, from_attributes=True):
    id: str
    file_name: str = Field(alias="fileName", validation_alias=AliasPath("local", "file_name"))
    project: str = Field(validation_alias=AliasPath("local", "project"))
    type: str = Field(validation_alias=AliasPath("local", "type"))
    kind: str = Field(description="`edit`, `deletion`, `topic` or `title`.")
    explanation: str
    choices: list[str] = Field(description="What `keep` may be.")
    revision: int = Field(validation_alias=AliasPath("memory", "number"))
    local: Side
    incoming: Side
