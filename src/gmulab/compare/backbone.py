"""Finding out, before any long work, whether the pretrained backbone can be had."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gmulab.compare.heads import HEADS
from gmulab.compare.lineup import chosen_models
from gmulab.compare.rounds import IMAGE_MODELS
from gmulab.data.account import printable


def usable_backbone(wanted: str | None, settings: Mapping[str, Any]) -> str | None:
    """The backbone that is `wanted`, or else that of the study's `settings`. None if it is not needed or not there."""
    name = wanted or settings["images"].get("backbone")
    models = chosen_models(settings.get("models"), [*IMAGE_MODELS, *HEADS], "images")
    if not name or set(models).isdisjoint(HEADS):
        return None
    # timm is slow to import, and a table has no need of it.
    from gmulab.models.pretrained import UnavailableError, load_pretrained

    # Jobs start in another folder.
    folder = Path(name).expanduser()
    name = str(folder.absolute()) if folder.is_dir() else name
    try:
        load_pretrained(name, num_classes=0)
    except UnavailableError as error:
        if set(models) <= set(HEADS):
            raise
        print(printable(f"Left out: the two heads on a pretrained network, which often win by far. {error}."))
        print("With no network, copy that model's folder from another machine, and name it with --backbone.")
        return None
    return name
