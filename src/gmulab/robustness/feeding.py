"""From uint8 images to the batches that a model takes: their number, scale and order of axes."""

from dataclasses import dataclass

import numpy as np

from gmulab.errors import GmulabError
from gmulab.robustness.model import Model
from gmulab.robustness.predictors import checked_outputs
from gmulab.robustness.scales import UNIT_SCALE, Scale


@dataclass(frozen=True)
class Feeder:
    """A model as a function of uint8 images of `shape`, (H, W) or (H, W, 3). It returns labels or scores."""

    model: Model
    shape: tuple[int, ...]
    channels_first: bool
    scale: Scale = UNIT_SCALE

    @property
    def channels(self) -> int:
        return 3 if len(self.shape) == 3 else 1

    def __call__(self, images: np.ndarray) -> np.ndarray:
        most = self.model.most
        return np.concatenate([self._run(images[start : start + most]) for start in range(0, len(images), most)])

    def noise(self, count: int) -> np.ndarray:
        """Random images to try the model on."""
        return np.random.default_rng(0).integers(256, size=(count, *self.shape), dtype=np.uint8)

    def classes(self) -> int | None:
        """How many classes the model scores, or None if it returns labels."""
        outputs = self(self.noise(1))
        return outputs.shape[1] if outputs.ndim == 2 else None

    def _run(self, images: np.ndarray) -> np.ndarray:
        batch = images.reshape(*images.shape[:3], -1)
        if self.scale.bgr:
            batch = batch[..., ::-1]
        if not self.model.takes_bytes:
            batch = self.scale.apply(batch)
        if self.channels_first:
            batch = np.moveaxis(batch, -1, 1)
        elif len(self.model.shape) == 2:
            batch = batch[..., 0]
        # A model that was exported for one size of batch has the last image repeated to fill it.
        batch = batch.take(np.arange(max(len(batch), self.model.fewest)), axis=0, mode="clip")
        try:
            outputs = self.model.run(np.ascontiguousarray(batch))
        except GmulabError:
            raise
        except Exception as error:  # neither onnxruntime nor torch has one class for its errors
            raise GmulabError(
                f"the model failed on a batch shaped {batch.shape}: {str(error).strip()}\n"
                "Check --image-size and --batch-size against the example that it was exported with."
            ) from error
        return checked_outputs(outputs, len(batch))[: len(images)]
