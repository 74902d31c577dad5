"""Checking that the pretrained backbone can be loaded, before any long work starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gmulab.compare.heads import HEADS
from gmulab.compare.lineup import chosen_models
from gmulab.compare.rounds import IMAGE_MODELS
from gmulab.data.account import printable


def usable_backbone(wanted: str | None, settings: Mapping[str, Any]) -> str | None:
    """The name of the backbone to use: `wanted`, or else the one in the study's `settings`.

    Returns None if no chosen model needs a backbone, or if it cannot be loaded and other models can run without it.
    """
    name = wanted or settings["images"].get("backbone")
    models = chosen_models(settings.get("models"), [*IMAGE_MODELS, *HEADS], "images")
    if not name or set(models).isdisjoint(HEADS):
        return None
    # timm is slow to import, and a table has no need of it.
    from gmulab.models.pretrained import UnavailableError, load_pretrained

    # Jobs run in the work folder, so the path of a local model must be made absolute.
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
