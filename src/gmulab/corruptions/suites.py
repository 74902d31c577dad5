"""Each suite's corruptions: the function that makes one, and its arguments at each severity.

The values are those of MNIST-C (Mu and Gilmer 2019) and CIFAR-10-C (Hendrycks and Dietterich 2019).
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
        "shot_noise": ("shot_noise", [3]),
        "spatter": ("spatter", [("soot", 0.65, 0.3, 1, 0.65, 1.5)]),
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
        "glass_blur": ("overwriting_glass", [(0.05, 1), (0.25, 1), (0.4, 1), (0.25, 2), (0.4, 2)]),
        "impulse_noise": ("impulse_noise", [0.01, 0.02, 0.03, 0.05, 0.07]),
        "motion_blur": ("motion_blur", [(6, 1), (6, 1.5), (6, 2), (8, 2), (9, 2.5)]),
        "pixelate": ("pixelate", [0.95, 0.9, 0.85, 0.75, 0.65]),
        "saturate": ("saturate", [(0.3, 0), (0.1, 0), (1.5, 0), (2, 0.1), (2.5, 0.2)]),
        "shot_noise": ("shot_noise", [500, 250, 100, 75, 50]),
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
    },
}

# These need photographs that only the released archive was made with.
RELEASED_ONLY = {"mnist": [], "cifar": ["frost"]}


def severities(suite: str) -> range:
    if suite not in SUITES:
        raise GmulabError(f'unknown corruption suite "{suite}"{did_you_mean(suite, SUITES)}')
    return range(1, len(SUITES[suite]["brightness"][1]) + 1)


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
