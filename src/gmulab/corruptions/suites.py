"""Each suite's corruptions: the function that makes one, and its arguments at each severity.

The values are those of MNIST-C (Mu and Gilmer 2019), and of CIFAR-10-C and ImageNet-C (Hendrycks and Dietterich 2019).
"""

from typing import Any

from gmulab.errors import GmulabError, did_you_mean

IDENTITY = "identity"

SUITES: dict[str, dict[str, tuple[str, list[Any]]]] = {
    "mnist": {
        "brightness": ("brightness", [0.5]),
        "canny_edges": ("canny_edges", [()]),
        "dotted_line": ("dotted_line", [()]),
        "fog": ("fog", [(3, 1.4, 256)]),
        "glass_blur": ("swapping_glass", [(0.7, 2)]),
        "impulse_noise": ("impulse_noise", [0.17]),
        "motion_blur": ("motion_blur", [(10, 3)]),
        "rotate": ("rotate", [0.4]),
        "scale": ("scale", [0.7]),
        "shear": ("shear", [0.4]),
        "shot_noise": ("shot_noise", [3]),
        "spatter": ("spatter", [("soot", 0.65, 0.3, 1, 0.65, 1.5)]),
        "stripe": ("stripe", [()]),
        "translate": ("translate", [3]),
        "zigzag": ("zigzag", [()]),
    },
    "cifar": {
        "brightness": ("brightness", [0.05, 0.1, 0.15, 0.2, 0.3]),
        "contrast": ("contrast", [0.75, 0.5, 0.4, 0.3, 0.15]),
        "defocus_blur": ("defocus_blur", [(0.3, 0.4), (0.4, 0.5), (0.5, 0.6), (1, 0.2), (1.5, 0.1)]),
        "elastic_transform": (
            "elastic_transform",
            [(0, 0, 0.08), (0.05, 0.2, 0.07), (0.08, 0.06, 0.06), (0.1, 0.04, 0.05), (0.1, 0.03, 0.03)],
        ),
        "fog": ("fog", [(0.2, 3, 32), (0.5, 3, 32), (0.75, 2.5, 32), (1, 2, 32), (1.5, 1.75, 32)]),
        "gaussian_blur": ("gaussian_blur", [0.4, 0.6, 0.7, 0.8, 1]),
        "gaussian_noise": ("gaussian_noise", [0.04, 0.06, 0.08, 0.09, 0.1]),
        "glass_blur": ("overwriting_glass", [(0.05, 1), (0.25, 1), (0.4, 1), (0.25, 2), (0.4, 2)]),
        "impulse_noise": ("impulse_noise", [0.01, 0.02, 0.03, 0.05, 0.07]),
        "jpeg_compression": ("jpeg_compression", [80, 65, 58, 50, 40]),
        "motion_blur": ("motion_blur", [(6, 1), (6, 1.5), (6, 2), (8, 2), (9, 2.5)]),
        "pixelate": ("pixelate", [0.95, 0.9, 0.85, 0.75, 0.65]),
        "saturate": ("saturate", [(0.3, 0), (0.1, 0), (1.5, 0), (2, 0.1), (2.5, 0.2)]),
        "shot_noise": ("shot_noise", [500, 250, 100, 75, 50]),
        "snow": (
            "snow",
            [
                (0.1, 0.2, 1, 0.6, 8, 3, 0.95),
                (0.1, 0.2, 1, 0.5, 10, 4, 0.9),
                (0.15, 0.3, 1.75, 0.55, 10, 4, 0.9),
                (0.25, 0.3, 2.25, 0.6, 12, 6, 0.85),
                (0.3, 0.3, 1.25, 0.65, 14, 12, 0.8),
            ],
        ),
        "spatter": (
            "spatter",
            [
                ("water", 0.62, 0.1, 0.7, 0.7, 0.5),
                ("water", 0.65, 0.1, 0.8, 0.7, 0.5),
                ("water", 0.65, 0.3, 1, 0.69, 0.5),
                ("mud", 0.65, 0.1, 0.7, 0.69, 0.6),
                ("mud", 0.65, 0.1, 0.5, 0.68, 0.6),
            ],
        ),
        "speckle_noise": ("speckle_noise", [0.06, 0.1, 0.12, 0.16, 0.2]),
        "zoom_blur": ("zoom_blur", [(1.06, 0.01), (1.11, 0.01), (1.16, 0.01), (1.21, 0.01), (1.26, 0.01)]),
    },
    "imagenet": {
        "brightness": ("brightness", [0.1, 0.2, 0.3, 0.4, 0.5]),
        "contrast": ("contrast", [0.4, 0.3, 0.2, 0.1, 0.05]),
        "defocus_blur": ("wide_defocus_blur", [(3, 0.1), (4, 0.5), (6, 0.5), (8, 0.5), (10, 0.5)]),
        "elastic_transform": (
            "elastic_transform",
            # The published generator gives these as shares of 244 pixels, although its images are 224 pixels wide.
            [
                (488 / 224, 170.8 / 224, 24.4 / 224),
                (488 / 224, 19.52 / 224, 48.8 / 224),
                (12.2 / 224, 2.44 / 224, 4.88 / 224),
                (17.08 / 224, 2.44 / 224, 4.88 / 224),
                (29.28 / 224, 2.44 / 224, 4.88 / 224),
            ],
        ),
        "fog": ("fog", [(1.5, 2, 256), (2, 2, 256), (2.5, 1.7, 256), (2.5, 1.5, 256), (3, 1.4, 256)]),
        "gaussian_blur": ("gaussian_blur", [1, 2, 3, 4, 6]),
        "gaussian_noise": ("gaussian_noise", [0.08, 0.12, 0.18, 0.26, 0.38]),
        "glass_blur": ("wide_glass", [(0.7, 1, 2), (0.9, 2, 1), (1, 2, 3), (1.1, 3, 2), (1.5, 4, 2)]),
        "impulse_noise": ("impulse_noise", [0.03, 0.06, 0.09, 0.17, 0.27]),
        "jpeg_compression": ("jpeg_compression", [25, 18, 15, 10, 7]),
        "motion_blur": ("motion_blur", [(10, 3), (15, 5), (15, 8), (15, 12), (20, 15)]),
        "pixelate": ("pixelate", [0.6, 0.5, 0.4, 0.3, 0.25]),
        "saturate": ("saturate", [(0.3, 0), (0.1, 0), (2, 0), (5, 0.1), (20, 0.2)]),
        "shot_noise": ("shot_noise", [60, 25, 12, 5, 3]),
        "snow": (
            "snow",
            [
                (0.1, 0.3, 3, 0.5, 10, 4, 0.8),
                (0.2, 0.3, 2, 0.5, 12, 4, 0.7),
                (0.55, 0.3, 4, 0.9, 12, 8, 0.7),
                (0.55, 0.3, 4.5, 0.85, 12, 8, 0.65),
                (0.55, 0.3, 2.5, 0.85, 12, 12, 0.55),
            ],
        ),
        "spatter": (
            "spatter",
            [
                ("water", 0.65, 0.3, 4, 0.69, 0.6, 1e-6),
                ("water", 0.65, 0.3, 3, 0.68, 0.6, 1e-6),
                ("water", 0.65, 0.3, 2, 0.68, 0.5, 1e-6),
                ("mud", 0.65, 0.3, 1, 0.65, 1.5),
                ("mud", 0.67, 0.4, 1, 0.65, 1.5),
            ],
        ),
        "speckle_noise": ("speckle_noise", [0.15, 0.2, 0.35, 0.45, 0.6]),
        "zoom_blur": ("zoom_blur", [(1.11, 0.01), (1.16, 0.01), (1.21, 0.02), (1.26, 0.02), (1.31, 0.03)]),
    },
}

# The corruptions in the GMU paper's tables.
PAPER: dict[str, tuple[str, ...]] = {
    "mnist": (
        "brightness",
        "canny_edges",
        "dotted_line",
        "fog",
        "glass_blur",
        "impulse_noise",
        "motion_blur",
        "shot_noise",
        "spatter",
        "zigzag",
    ),
    "cifar": (
        "brightness",
        "contrast",
        "defocus_blur",
        "elastic_transform",
        "fog",
        "gaussian_blur",
        "glass_blur",
        "impulse_noise",
        "motion_blur",
        "pixelate",
        "saturate",
        "shot_noise",
        "spatter",
    ),
}

# These are made from photographs that gmulab does not ship, so they come only from the released archive.
RELEASED_ONLY = {"mnist": [], "cifar": ["frost"], "imagenet": ["frost"]}


def names(suite: str) -> tuple[str, ...]:
    """The corruptions that can be made in `suite`, in alphabetical order."""
    return tuple(_recipes(suite))


def severities(suite: str) -> range:
    """The severities of every corruption in `suite`, from the weakest."""
    return range(1, len(_recipes(suite)["brightness"][1]) + 1)


def recipe(suite: str, name: str, severity: int | None) -> tuple[str, tuple[Any, ...]]:
    """The name of the function that makes a corruption, and its arguments."""
    levels = severities(suite)
    if name == IDENTITY:
        return IDENTITY, ()
    if name in RELEASED_ONLY[suite]:
        raise GmulabError(f'"{name}" is made from photographs, so it cannot be generated. Use the released archive.')
    if name not in SUITES[suite]:
        raise GmulabError(f'the suite "{suite}" has no corruption "{name}"{did_you_mean(name, SUITES[suite])}')
    if severity is None and len(levels) == 1:
        severity = 1
    if severity is None or severity not in levels:
        remedy = "has one severity, so leave it out" if len(levels) == 1 else f"needs one from 1 to {levels[-1]}"
        raise GmulabError(f'severity={severity!r} is impossible: the suite "{suite}" {remedy}.')
    function, by_severity = SUITES[suite][name]
    arguments = by_severity[levels.index(severity)]
    return function, arguments if isinstance(arguments, tuple) else (arguments,)


def _recipes(suite: str) -> dict[str, tuple[str, list[Any]]]:
    if suite not in SUITES:
        raise GmulabError(f'unknown corruption suite "{suite}"{did_you_mean(suite, SUITES)}')
    return SUITES[suite]
