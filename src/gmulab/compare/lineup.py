"""Which models a comparison has."""

from collections.abc import Sequence
from typing import Literal

from gmulab.errors import GmulabError, did_you_mean
from gmulab.models.catalogue import catalog
from gmulab.models.roles import label

CLASSICAL = ("linear", "xgboost")


def chosen_models(wanted: Sequence[str] | None, usual: Sequence[str], inputs: Literal["tables", "images"]) -> list[str]:
    """The models that are `wanted`, by their names or by the labels of the `usual` ones. Those come first."""
    if wanted is None:
        return list(usual)
    dimensions = 1 if inputs == "tables" else 3
    known = [name for name, model in catalog().items() if len(model.example) == dimensions]
    known += [*usual, *CLASSICAL] if inputs == "tables" else usual
    names = {label(name).casefold(): name for name in usual} | {name.casefold(): name for name in known}
    # The constant guess is always among a table's models.
    asked = [text for text in wanted if (text.casefold(), inputs) != ("constant", "tables")]
    for text in asked or ["constant"]:
        if text.casefold() not in names:
            raise GmulabError(f'there is no model "{text}" for {inputs}{did_you_mean(text, known)}')
    chosen = [names[text.casefold()] for text in asked]
    return [name for name in dict.fromkeys([*usual, *chosen]) if name in chosen]
