"""The option --adapt: the model, fitted to each kind of image in turn, and what that gains and costs."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from gmulab.errors import GmulabError
from gmulab.robustness import STRENGTH, batch_norm
from gmulab.robustness.feeding import Feeder
from gmulab.robustness.folder import shuffled
from gmulab.robustness.intervals import mean_interval
from gmulab.robustness.model import Model
from gmulab.robustness.scoring import CLEAN, Hits, Setting, corrupter_of
from gmulab.training.batches import even_slices

MOST_IMAGES = 128
SMALLEST_BATCH = 8


def check_adaptable(model: Model) -> None:
    if model.module is None:
        raise GmulabError(
            "--adapt cannot change an ONNX file, whose batch norm is usually folded into its weights. "
            "Give the model as a program from torch.export.save, or call gmulab.robustness.adapt on its module."
        )
    if model.is_head:
        raise GmulabError(
            "this comparison's winner is a head, which was fitted to its backbone's features as they are. Adapting the "
            "backbone would change them under it. Add images of the new kind to your folder, and compare again."
        )
    if not batch_norm.has_batch_norm(model.module):
        raise GmulabError(batch_norm.NO_BATCH_NORM)
    if model.most < SMALLEST_BATCH:
        raise GmulabError(
            f"--adapt needs batches of at least {SMALLEST_BATCH} images, and the model is given {model.most}. "
            "Raise --batch-size, or export the model with a free size of batch."
        )


def set_apart(files: list[str], limit: int | None, seed: int) -> tuple[list[str], list[str]]:
    """The files to adapt to, and the remaining files.

    We set apart a quarter of the files, or as many as `limit` leaves unscored if that is more, but at most 128.
    """
    count = min(MOST_IMAGES, max(len(files) // 4, len(files) - (limit or len(files))))
    if count < batch_norm.FEWEST_IMAGES:
        raise GmulabError(
            f"--adapt sets a quarter of the images apart, and needs {batch_norm.FEWEST_IMAGES} of them. "
            f"The folder has {len(files):,} in all. Add images."
        )
    apart = shuffled(files, seed)[-count:]
    chosen = set(apart)
    return apart, [name for name in files if name not in chosen]


class Adapter:
    """The `feeder`'s model, adapted to `images` under each setting of the `suite`."""

    def __init__(self, feeder: Feeder, images: np.ndarray, suite: str, seed: int, strength: float | None) -> None:
        self._feeder = feeder
        self._images = images
        self._suite = suite
        # Another seed keeps these images from getting the same noise as the images that are scored.
        self._seed = seed + 1
        # Our networks' statistics were measured on clean images, so adapting in full costs them nothing there.
        self.strength = strength or (1.0 if feeder.model.is_ours else STRENGTH)
        self._statistics = cache(self._measure)

    def __call__(self, setting: Setting, images: np.ndarray) -> np.ndarray:
        with batch_norm.applied(self._statistics(setting)):
            return self._feeder(images)

    def _measure(self, setting: Setting) -> batch_norm.Statistics:
        images = corrupter_of(setting, self._suite, self._seed)(self._images)
        model = self._feeder.model
        # `even_slices` can give a batch one image too many, to avoid a last batch of one. We drop that image.
        parts = (images[part][: model.most] for part in even_slices(len(images), model.most))
        # We fill a short batch by cycling through its images. The feeder would repeat only the last image, which would
        # then dominate the statistics.
        batches = (part.take(np.arange(max(len(part), model.fewest)), axis=0, mode="wrap") for part in parts)
        return batch_norm.measure(self._feeder, batches, self.strength)

    def save(self, path: Path, setting: Setting, classes: Sequence[str] | None, crop: float | None) -> None:
        """Write the model as adapted to `setting`, with the metadata that `gmulab robustness` needs to open it again.

        A model that was given as an exported program keeps only the metadata that it already had.
        """
        feeder = self._feeder
        assert feeder.model.save
        described = {"mean": feeder.scale.mean, "std": feeder.scale.std, "classes": classes, "crop_pct": crop}
        metadata = {key: json.dumps(value) for key, value in described.items() if value}
        metadata["interpolation"] = feeder.model.metadata.get("interpolation", "bicubic")
        with batch_norm.applied(self._statistics(setting)):
            feeder.model.save(path, (feeder.channels, *feeder.shape[:2]), metadata)


def is_harmed(hits: Hits, setting: Setting) -> bool:
    """Whether adapting is shown to lower the accuracy under `setting`."""
    assert hits.adapted is not None
    row = hits.settings.index(setting)
    _, high = mean_interval(hits.adapted[row].astype(float) - hits.plain[row], least=-1)
    return high < 0


def setting_to_save(settings: Sequence[Setting]) -> Setting:
    """The setting that a saved model is adapted to: the only one that the user chose, or else the clean images."""
    return settings[0] if len(settings) == 1 else CLEAN
