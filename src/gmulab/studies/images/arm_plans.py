"""Arms: ways to build and train one network, which a study runs side by side on the same data, batches and budget."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, NonNegativeFloat, NonNegativeInt, model_validator

from gmulab.config.settings import ModelName
from gmulab.engine.calls import Call, hook
from gmulab.engine.task import Task
from gmulab.errors import GmulabError, did_you_mean
from gmulab.models import roles
from gmulab.models.catalogue import catalogue
from gmulab.strict import StrictModel
from gmulab.studies.images.bench import CLEAN, Bench, ShiftedBench
from gmulab.studies.images.settings import Shifted
from gmulab.studies.study import Catalog

CONVOLUTION = "convolution"


class Noise(StrictModel):
    """Blur, random contrast and noise, in that order, on a `share` of the images."""

    deviation: NonNegativeFloat
    contrast: float = Field(default=1, gt=0, le=1)
    blur: float = Field(default=0, ge=0, le=1)
    share: float = Field(default=1, gt=0, le=1)

    @property
    def augmenting(self) -> Call:
        steps = [hook("gmulab.training.recipes:blur", deviation=self.blur)] if self.blur else []
        steps.append(hook("gmulab.training.noise:add_noise", deviation=self.deviation, contrast=self.contrast))
        return _in_turn(steps, self.share)


def _in_turn(steps: Sequence[Call], share: float = 1) -> Call:
    if len(steps) == 1 and share == 1:
        return steps[0]
    return hook("gmulab.training.recipes:in_turn", steps=steps, share=share)


class Arm(StrictModel):
    """A whole `model`, or else the experiment's network with the first `layer`."""

    label: str = ""
    model: ModelName | None = None
    layer: str | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)
    dither: NonNegativeFloat | None = None
    flip: bool = False
    augmentation: Noise | Literal["augmix"] | None = None
    augmix: bool = False

    @model_validator(mode="after")
    def _is_one_network(self) -> Self:
        if (self.model is None) == (self.layer is None):
            raise ValueError('give either a "model" or a "layer"')
        return self

    @property
    def augmenting(self) -> Call | None:
        steps = [hook("gmulab.training.recipes:flip")] if self.flip else []
        if self.augmix or self.augmentation == "augmix":
            steps.append(hook("gmulab.training.noise:augmix"))
        if isinstance(self.augmentation, Noise):
            steps.append(self.augmentation.augmenting)
        return _in_turn(steps) if steps else None


class ArmExperiment(Shifted):
    """`layers` has the model for a layer. Any other layer goes into the model of the convolution.

    `corrupted_rows` replaces `test_rows` for the corrupted sets. `most_seeds` limits the arms that it names.
    """

    layers: dict[str, ModelName] = Field(default_factory=lambda: {CONVOLUTION: "cnn"})
    corrupted_rows: int | None = Field(default=None, ge=2)
    most_seeds: dict[str, NonNegativeInt] = Field(default_factory=dict)


class ArmBench:
    """Plans arms on one experiment. A `variant` of its images is as in `Bench`."""

    def __init__(self, experiment: ArmExperiment, catalog: Catalog, variant: tuple[str, Call] | None = None) -> None:
        self.experiment = experiment
        self.bench = Bench(experiment, catalog, variant)
        rows = experiment.corrupted_rows or experiment.test_rows
        self.shifted = ShiftedBench(experiment.model_copy(update={"test_rows": rows}), catalog, variant)

    def seeds(self, name: str, seeds: Sequence[int]) -> Sequence[int]:
        return seeds[: self.experiment.most_seeds.get(name)]

    def train(self, name: str, arm: Arm, seed: int) -> Task:
        options: dict[str, Any] = dict(arm.options)
        if arm.dither is not None:
            options["dither"] = arm.dither
        model = arm.model or self.experiment.layers.get(str(arm.layer))
        if model is None:
            known = {*self.experiment.layers, *catalogue().layers}
            if arm.layer not in known:
                raise GmulabError(
                    f'the arm "{name}" has the unknown layer "{arm.layer}"{did_you_mean(str(arm.layer), known)}'
                )
            if CONVOLUTION not in self.experiment.layers:
                raise GmulabError(
                    f'the arm "{name}" needs a network to go into. Give "layers" the key "{CONVOLUTION}".'
                )
            model = self.experiment.layers[CONVOLUTION]
            options["unit"] = arm.layer
        return self.bench.train(model, seed, name=name, selection="last_epoch", augmenting=arm.augmenting, **options)

    def scores(self, arms: Mapping[str, Arm], seeds: Sequence[int]) -> Iterator[Task]:
        """Each arm's accuracy on the clean images, and under each corruption."""
        for name, arm in arms.items():
            for seed in self.seeds(name, seeds):
                run = self.train(name, arm, seed)
                yield self.bench.score(run, self.bench.clean, CLEAN)
                for setting in self.shifted.corruptions:
                    yield self.shifted.score(run, self.shifted.test_sets[setting], setting)


def labels_of(arms: Mapping[str, Arm]) -> list[tuple[str, str]]:
    """Each arm's name and label. An arm with no label of its own has that of its layer or model."""
    layers = {name: layer.label for name, layer in catalogue().layers.items()}
    labels = [
        arm.label or layers.get(name) or (roles.label(name) if name == arm.model else name)
        for name, arm in arms.items()
    ]
    # Tables and figures tell arms apart by their labels.
    return [
        (name, label if labels.count(label) == 1 else f"{label} ({name})")
        for name, label in zip(arms, labels, strict=True)
    ]
