"""Which models a comparison has."""

from collections.abc import Sequence
from typing import Literal

from gmulab.compare.heads import GMU_HEAD, LINEAR_HEAD
from gmulab.errors import GmulabError, did_you_mean
from gmulab.models.catalogue import catalog
from gmulab.models.roles import label

CLASSICAL = ("linear", "xgboost")


def chosen_models(wanted: Sequence[str] | None, usual: Sequence[str], inputs: Literal["tables", "images"]) -> list[str]:
    """The names of the `wanted` models, or of all the `usual` ones if `wanted` is None.

    A usual model may also be asked for by its label in the report. The usual models come first in the result.
    """
    if wanted is None:
        return list(usual)
    dimensions = 1 if inputs == "tables" else 3
    known = [name for name, model in catalog().items() if len(model.example) == dimensions]
    known = list(dict.fromkeys([*usual, *known, *(CLASSICAL if inputs == "tables" else ())]))
    names = {label(name).casefold(): name for name in usual} | {name.casefold(): name for name in known}
    asked = [text for text in wanted if (text.casefold(), inputs) != ("constant", "tables")]
    if not asked:
        raise GmulabError("the constant guess is always among a table's models. Name another model too.")
    for text in asked:
        if text.casefold() not in names:
            raise GmulabError(f'there is no model "{text}" for {inputs}{did_you_mean(text, known)}')
    chosen = [names[text.casefold()] for text in asked]
    if GMU_HEAD in chosen:
        # If its only rivals were trained from scratch, the GMU head would get the credit for its pretrained backbone.
        chosen.append(LINEAR_HEAD)
    return [name for name in dict.fromkeys([*usual, *chosen]) if name in chosen]
