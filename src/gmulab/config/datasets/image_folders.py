"""A user's folder of images as a source."""

from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat

from gmulab.config.datasets.images import ImageSource
from gmulab.data.checksum import checksum
from gmulab.data.defaults import KADRA_SEED, MAX_SIZE_MB
from gmulab.engine.task import Task


class ImageFolder(ImageSource):
    """One subfolder of images for each class. They are resized to `size` pixels square, and split 80/20."""

    kind: Literal["image_folder"] = "image_folder"
    path: str
    size: int = Field(default=32, ge=8)
    split_seed: int = Field(default=KADRA_SEED, ge=0)
    drop_rare_classes: bool = False
    max_size: PositiveFloat = MAX_SIZE_MB

    @cached_property
    def checksum(self) -> str:
        return checksum(Path(self.path).expanduser())

    def task(self, name: str) -> Task:
        params = self.model_dump(include={"size", "split_seed", "drop_rare_classes", "max_size"})
        function, where = "gmulab.data.image_folder:image_folder", {"path": str(Path(self.path).expanduser())}
        return Task("data", name, function, {**params, "checksum": self.checksum}, pack=name, locations=where)
