"""How a layer or a model is declared, in our catalogue or in a user's config. docs/extending.md has each key."""

from typing import Annotated, Any, Literal, TypedDict

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, PositiveInt, model_validator

from gmulab.references import REFERENCE
from gmulab.strict import StrictModel


def _is_reference(text: str) -> str:
    if not REFERENCE.fullmatch(text) or ".py:" in text:
        raise ValueError(f'"{text}" must have the form module:name, such as mystem:Whiten for a class in mystem.py')
    return text


def _is_name(text: str) -> str:
    if not text.replace("_", "").isalnum() or not text.isascii():
        raise ValueError("a name may hold only the letters a to z, digits and _. Put anything else in its label")
    return text


Reference = Annotated[str, AfterValidator(_is_reference)]
EntryName = Annotated[str, AfterValidator(_is_name)]


class Layer(StrictModel):
    """A first layer for images, which is called as nn.Conv2d is."""

    model_config = ConfigDict(serialize_by_alias=True)

    reference: Reference = Field(alias="class")
    label: str = ""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    relu: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, entry: Any) -> Any:
        return {"class": entry} if isinstance(entry, str) else entry


class Model(StrictModel):
    builder: Reference
    options: dict[str, JsonValue] = Field(default_factory=dict)
    example: tuple[PositiveInt] | tuple[PositiveInt, PositiveInt, PositiveInt]
    outputs: PositiveInt | None = None
    role: Literal["baseline", "gmu", "control", "candidate"] = "candidate"
    label: str = ""


class Specification(TypedDict):
    """The JSON from which a job builds a network."""

    builder: str
    options: dict[str, Any]
