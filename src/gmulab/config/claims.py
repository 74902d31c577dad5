"""The keys of config/claims.yaml, which docs/verdicts.md describes."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, RootModel, model_validator

from gmulab.config.settings import DatasetNames, InstalledStudy
from gmulab.errors import did_you_mean
from gmulab.strict import StrictModel

Values = Annotated[
    tuple[int | float | str, ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    Field(min_length=1),
]
# The rows of metrics.csv whose columns have one of the values. In text, * stands for anything.
Filter = dict[str, Values]
Origin = Literal["paper", "ours"]


def wildcard(*values: object) -> re.Pattern[str]:
    """Matches any of `values`, in which * stands for anything. Unlike in fnmatch, the brackets of R-[1,1] are text."""
    return re.compile("|".join(".*".join(map(re.escape, str(value).split("*"))) for value in values))


class Premise(StrictModel):
    """That the mean of the rows `where` is at least `at_least`. The claim is only about cases in which it is."""

    text: str
    where: Filter
    at_least: float


class Beside(StrictModel):
    """A figure that belongs beside the effect, such as its cost. Each filter that it leaves out is the claim's."""

    text: str
    where: Filter | None = None
    without: Filter | None = None
    a: Filter | None = None
    b: Filter | None = None
    across: tuple[str, ...] | None = None


class Claim(StrictModel):
    """That an effect, which is `a` or else `a` against `b`, lies `above` one bound, `below` another, or both."""

    text: str
    source: str
    origin: Origin | None = None
    evidence: str = ""
    caveat: str = ""
    exploratory: str = ""
    study: InstalledStudy
    family: str = ""
    check: bool = False
    datasets: DatasetNames = ()
    where: Filter = Field(default_factory=dict)
    without: Filter = Field(default_factory=dict)
    reach: float | None = None
    front: bool = False
    a: Filter
    b: Filter | None = None
    effect: Literal["difference", "ratio"] = "difference"
    across: tuple[str, ...] = Field(default=("seed",), min_length=1)
    also_across: str = ""
    each: tuple[str, ...] = ()
    test: Literal["student", "wilcoxon", "exact"] = "student"
    resolution: PositiveFloat = 0.001
    above: float | None = None
    below: float | None = None
    margin: PositiveFloat | None = None
    premises: tuple[Premise, ...] = ()
    beside: Beside | None = None

    @model_validator(mode="after")
    def _can_be_decided(self) -> Self:
        bounds = [bound for bound in (self.above, self.below) if bound is not None]
        if not bounds:
            raise ValueError('give "above", "below" or both')
        if len(bounds) == 2 and bounds[0] >= bounds[1]:
            raise ValueError('"above" must be less than "below". A claim of no difference needs a margin between them')
        if self.effect == "ratio" and (self.b is None or min(bounds) <= 0):
            raise ValueError('a ratio needs "b", and bounds above zero')
        if self.margin and (bounds != [0] or self.b is None or self.test == "exact"):
            raise ValueError('"margin" is for a sampled difference from "b" that is claimed to be above or below 0')
        if self.also_across and (self.b is None or self.each or self.effect == "ratio"):
            raise ValueError('"also_across" is for a difference from "b" that has no parts')
        if self.front and (self.b is None or self.effect == "ratio" or self.reach or self.also_across):
            raise ValueError('"front" is for a plain difference from "b"')
        shared = set(self.across) & set(self.each)
        if shared:
            raise ValueError(f'"{shared.pop()}" cannot be in both "across" and "each"')
        return self


class Question(StrictModel):
    """A statement that the report opens with. `claims` has a phrase for each claim that tests it."""

    text: str
    place: int = 100
    figure: str = ""
    claims: dict[str, str] = Field(min_length=1)


class Paper(StrictModel):
    """A group of claims. Holm's correction runs over those of one `family`, and leaves checks out."""

    title: str
    full_title: str = ""
    origin: Origin = "ours"
    untested: str = ""
    finding: str = ""
    questions: tuple[Question, ...] = ()
    claims: dict[str, Claim]

    @model_validator(mode="after")
    def _questions_name_claims(self) -> Self:
        for name in (name for question in self.questions for name in question.claims):
            if name not in self.claims:
                raise ValueError(f'a question names the unknown claim "{name}"{did_you_mean(name, self.claims)}')
        return self


class Papers(RootModel[dict[str, Paper]]):
    """The whole file."""
