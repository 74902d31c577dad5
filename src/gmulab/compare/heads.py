"""Planning the heads: the models that classify the features of a frozen, pretrained backbone."""

from dataclasses import replace
from pathlib import Path

from gmulab.config.datasets.image_folders import ImageFolder
from gmulab.data.checksum import checksum
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.studies import runs
from gmulab.training.settings import Training

LINEAR_HEAD = "pretrained_linear"
GMU_HEAD = "pretrained_gmu"
HEADS = (LINEAR_HEAD, GMU_HEAD)
# The `name.study` of the task that stores the backbone.
BACKBONE = "backbone"
# Used only to estimate costs: a typical number of features, and the seconds per image on one core and on a GPU.
_FEATURES = 768
_SECONDS_EACH = (0.1, 0.005)


class HeadBench:
    """Heads on the features that `backbone` gives the images of `folder`. A GMU head is trained as `training` says."""

    def __init__(self, name: str, folder: ImageFolder, backbone: str, training: Training) -> None:
        self._training = training
        self._rows = folder.rows[0]
        local = Path(backbone).expanduser()
        if local.is_dir():
            fetching = call("gmulab.compare.features:fetch_backbone", name=str(local), checksum=checksum(local))
        else:
            fetching = call("gmulab.compare.features:fetch_backbone", name=backbone, checksum=None)
        locations = ("name",) if local.is_dir() else ()
        stored = Task("data", Name(BACKBONE), fetching, cost=Cost(10), locations=locations)
        reading = {key: value for key, value in folder.task(name).call["options"].items() if key != "split_seed"}
        cpu_seconds, gpu_seconds = (5 + sum(folder.rows) * each for each in _SECONDS_EACH)
        self._features = Task(
            "measure",
            Name("features", name),
            call("gmulab.compare.features:features", **reading),
            {"backbone": stored},
            cost=Cost(cpu_seconds, gpu_seconds, 4000),
            locations=("path",),
        )

    def split(self, data: Task, seed: int) -> Task:
        """The task that splits the features into training and test rows, just as the task `data` splits the images."""
        splitting = call("gmulab.compare.feature_splits:split_features", seed=seed)
        return Task("data", data.name, splitting, {"features": self._features, "data": data}, stored=False)

    def fit(self, name: Name, split: Task) -> Task:
        """The task that fits the head `name.model`.

        As on a table, validation rows choose the linear head's penalty and the GMU head's number of epochs.
        """
        if name.model == LINEAR_HEAD:
            solving = call("gmulab.compare.classical:linear", class_weights=self._training.class_weights)
            return Task("measure", name, solving, {"data": split}, cost=Cost(0.5 + self._rows / 300))
        workload = runs.Workload(self._rows, 4 * _FEATURES, 40 * _FEATURES)
        run = runs.train(name, split, runs.network("gmu_layer"), self._training, name.seed or 0, workload)
        options = {key: run.params[key] for key in ("model", "training", "seed")}
        return replace(run, call=call("gmulab.compare.stopped:train_stopped", **options))
