"""What a reader sees in place of the keys of config and metrics.csv."""

from gmulab.models.roles import label

ACTIVATIONS = {"relu": "ReLU", "quadratic": "Quadratic", "leaky_relu": "Leaky ReLU", "elu": "ELU", "gelu": "GELU"}
DATASETS = {
    "mnist": "MNIST",
    "mnist_5k": "a sample of MNIST",
    "mnist_textured": "textured MNIST",
    "fashion_mnist": "Fashion-MNIST",
    "cifar10": "CIFAR-10",
    "cifar10_sample": "a sample of CIFAR-10",
    "cifar100": "CIFAR-100",
    "cifar100_copy": "a copy of CIFAR-100",
    "imagenette": "Imagenette",
    "imagenette_copy": "a copy of Imagenette",
    "svhn": "SVHN",
    "smallnorb": "smallNORB",
}
SETTINGS = {f"train={key}": f"“trained on {name}”" for key, name in DATASETS.items()}
TASKS = {
    "sparse_linear": "sparse linear tasks",
    "sparse_neural": "sparse neural tasks",
    "tree": "trees",
    "polynomial": "polynomial boundaries",
    "polynomial_scaling": "polynomial boundaries",
    "gaussian": "Gaussian classes",
    "gaussian_scaling": "Gaussian classes",
    "fourier": "Fourier series",
    "eci": "exponential model",
    "cl_scm": "latent model",
    "cl_scm_map_labels": "latent model with redrawn labels",
}


def readable(key: str) -> str:
    """The name of a dataset, activation, setting or model. Any other `key`, such as a user's own, stays as it is."""
    return DATASETS.get(key) or ACTIVATIONS.get(key) or SETTINGS.get(key) or label(key)


def heading(key: str) -> str:
    """The `readable` name of `key`, capitalised where needed to start a line."""
    name = readable(key)
    return name[0].upper() + name[1:] if key in DATASETS and key != "smallnorb" else name
