"""A user's folder of images as a source."""

from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat

from gmulab.config.datasets.images import ImageSource
from gmulab.data.checksum import checksum
from gmulab.data.defaults import KADRA_SEED, MAX_SIZE_MB
from gmulab.engine.calls import call
from gmulab.engine.task import Name, Task


class ImageFolder(ImageSource):
    """One subfolder of images for each class. They are resized to `size` pixels square, and split 80/20.

    A folder that holds "train", and "test" or "val", keeps that split. With no `split_seed`, all images are trained on.
    """

    kind: Literal["image_folder"] = "image_folder"
    path: str
    size: int = Field(default=32, ge=8)
    split_seed: int | None = Field(default=KADRA_SEED, ge=0)
    drop_rare_classes: bool = False
    max_size: PositiveFloat = MAX_SIZE_MB
    # Knowing this spares a comparison a copy of the same split for each seed.
    comes_split: bool = False
    # A comparison sets this to split the training images again, for calibration.
    inner: bool = False

    @cached_property
    def checksum(self) -> str:
        return checksum(Path(self.path).expanduser())

    def task(self, name: str) -> Task:
        options = self.model_dump(include={"size", "split_seed", "drop_rare_classes", "max_size"})
        if self.inner:
            options["inner"] = True
        reading = call(
            "gmulab.data.images.folder:image_folder",
            path=str(Path(self.path).expanduser()),
            checksum=self.checksum,
            **options,
        )
        return Task("data", Name(dataset=name), reading, locations=("path",))
