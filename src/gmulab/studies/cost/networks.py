"""The networks in the GMU paper's Tables 14 to 16, under the names that it prints."""

from typing import Any, NamedTuple

from gmulab.models.entries import Specification
from gmulab.studies.runs import network

# Each table's width after encoding, from Table 14, and its number of classes.
TABLES = {
    "credit-g": (63, 2), "anneal": (72, 5), "kr-vs-kp": (74, 2), "mfeat-factors": (216, 10), "vehicle": (18, 4),
    "kc1": (21, 2), "phoneme": (5, 2), "cnae-9": (856, 9), "blood": (4, 2), "Australian": (42, 2), "car": (21, 4),
    "segment": (16, 7), "jasmine": (280, 2), "sylvine": (20, 2), "adult": (105, 2), "nomao": (174, 2), "bank": (51, 2),
    "jungle_chess": (6, 3), "volkert": (180, 10), "helena": (27, 100), "connect-4": (126, 3), "higgs": (28, 2),
    "numerai28.6": (21, 2), "walking-activity": (4, 22), "ldpa": (14, 11), "aloi": (128, 1000), "skin-seg": (3, 2),
}  # fmt: skip

Networks = dict[str, Specification]


class Family(NamedTuple):
    """A baseline and its GMU network, which is built once for each of `orders`.

    `multiply_adds` is a rough count for one image, used to estimate how long the timing task takes.
    """

    baseline: str
    gmu: str
    orders: tuple[int, ...]
    input_shape: tuple[int, ...]
    classes: int
    multiply_adds: float = 0.0

    def networks(self, baseline_label: str, **options: Any) -> Networks:
        """The specification of each network in the family, by label, with the baseline first."""
        gmus = {f"GMU-{order}": network(self.gmu, order=order, **options) for order in self.orders}
        return {baseline_label: network(self.baseline, **options), **gmus}


_MNIST = Family("cnn", "gmu_cnn", (3,), (1, 28, 28), 10, 2.5e7)
IMAGES = {
    "MNIST": _MNIST,
    "Fashion-MNIST": _MNIST,
    "CIFAR-10": Family("vgg16", "gmu3_vgg16_rescaled", (3, 5, 8), (3, 32, 32), 10, 3.2e8),
    "smallNORB": Family("norb_cnn", "gmu3_norb_cnn", (1, 3), (2, 64, 64), 5, 1e8),
    "ImageNet (ResNet-50)": Family("resnet50", "gmu_resnet50", (1, 3, 5, 8), (3, 224, 224), 1000, 4.5e9),
}


def counted() -> list[dict[str, Any]]:
    """The rows of Table 16. Each averages its networks' parameters over `sizes`, pairs of input shape and classes."""

    def row(dataset: str, setting: str, family: Family, **options: Any) -> dict[str, Any]:
        networks = family.networks("baseline", **options)
        sizes = [(family.input_shape, family.classes)]
        return {"dataset": dataset, "setting": setting, "networks": networks, "sizes": sizes}

    tabular = {"baseline": "tabular_resnet", "GMU-S": "gmu_s", "GMU-D": "gmu_d"}
    return [
        row("MNIST / Fashion-MNIST", "Shallow CNN", _MNIST),
        row("CIFAR-10", "VGG16", IMAGES["CIFAR-10"]._replace(orders=(3, 8))),
        row("SVHN", "ResNet18", Family("resnet18", "gmu_resnet18", (3,), (3, 32, 32), 10)),
        row(
            "smallNORB", "Shallow CNN", IMAGES["smallNORB"]._replace(input_shape=(1, 64, 64), classes=10), printed=True
        ),
        row("smallNORB", "Shallow CNN, as trained", IMAGES["smallNORB"]),
        {
            "dataset": "Tabular (Average)",
            "setting": "ResNet-530",
            "networks": {label: network(name) for label, name in tabular.items()},
            "sizes": [((width,), classes) for width, classes in TABLES.values()],
        },
    ]
