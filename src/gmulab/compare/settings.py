"""The keys of config/studies/compare.yaml, which docs/your-data.md describes."""

from typing import Literal

from pydantic import Field, PositiveInt

from gmulab.config.settings import DatasetName, StudySettings
from gmulab.strict import StrictModel
from gmulab.studies.tables.recipe import Recipe
from gmulab.training.settings import Training

Metric = Literal["balanced_accuracy", "accuracy", "f1_macro", "roc_auc", "log_loss", "r2", "rmse", "mae"]


class Images(StrictModel):
    """Without a `suite`, grey images get MNIST-C's corruptions, and colour images CIFAR-10-C's."""

    width: PositiveInt | None = None
    training: Training
    # A pretrained model, as "timm/NAME" or as a folder, whose frozen features get a linear head and a GMU head.
    backbone: str | None = None
    suite: Literal["mnist", "cifar"] | None = None
    corruptions: tuple[str, ...] | None = Field(default=None, min_length=1)


class Settings(StudySettings):
    """`epochs`, if set, overrules both recipes' `training.epochs`, and `max_steps`."""

    dataset: DatasetName
    metric: Metric | None = None
    epochs: PositiveInt | None = None
    # These replace the usual models.
    models: tuple[str, ...] | None = Field(default=None, min_length=1)
    tables: Recipe
    images: Images
