"""What to do next, given the scores. docs/robust-layers.md has the evidence for the layers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gmulab.robustness.intervals import share_interval
from gmulab.robustness.options import Options
from gmulab.robustness.page import wide_table

# A corruption is worth acting on if it costs this much accuracy at some severity.
LARGE_LOSS = 0.05
WIDE_INTERVAL = 0.1
MOST_NAMED = 3
# The layers have been scored on no larger images.
LARGEST_SCORED_SIDE = 128
# An image has a blank background if this share of its pixels have one colour. MNIST's digits have about 0.8.
BLANK_SHARE = 0.3
# These move pixels, whereas the layers undo changes to their values.
GEOMETRIC = {"elastic_transform", "rotate", "scale", "shear", "translate"}


@dataclass(frozen=True)
class Circumstances:
    """What the advice depends on beside the scores. `examples` are some of the `scored` images."""

    examples: np.ndarray
    scored: int
    is_sample: bool
    near_guessing: bool
    suite_misfits: bool
    has_our_layer: bool
    can_adapt: bool = False


def next_steps(scores: pd.DataFrame, options: Options, circumstances: Circumstances) -> list[str]:
    if circumstances.near_guessing:
        return [
            "Find out why the clean accuracy is so low, as the warning suggests, and run the command again. "
            "Until then, the corrupted scores say little about robustness."
        ]
    clean = scores.accuracy.iloc[0]
    # Rounding keeps a loss of exactly five points from falling short in its last digit.
    losses = (clean - wide_table(scores).min(axis=1)).round(12)
    harmful = losses[losses >= LARGE_LOSS]
    steps = _to_measure_better(clean, options, circumstances)
    if harmful.empty:
        steps.append(
            f"No corruption that was scored costs as much as {100 * LARGE_LOSS:.0f} points, "
            "so these scores give no reason to change the model."
        )
        return steps
    if circumstances.can_adapt and not options.adapt:
        steps.append(
            "Add --adapt, to see how much of the loss goes if batch norm is fitted to a few unlabelled images."
        )
    steps.append(_on_training(harmful, scores.severity.iloc[1:].nunique()))
    if set(harmful.index) - GEOMETRIC and not circumstances.has_our_layer:
        steps.append(_on_layers(circumstances.examples))
    return steps


def _to_measure_better(clean: float, options: Options, circumstances: Circumstances) -> list[str]:
    steps = []
    if circumstances.suite_misfits:
        steps.append("Leave out --suite, to get corruptions whose strength suits images of this size.")
    low, high = share_interval(clean, circumstances.scored)
    if high - low > WIDE_INTERVAL:
        remedy = "Raise --limit, or leave it out" if circumstances.is_sample else "Add test images"
        steps.append(f"{remedy}. The clean accuracy's interval is {100 * (high - low):.0f} points wide.")
    narrowing = {"--corruption": options.corruptions, "--severity": options.severities}
    given = [option for option, values in narrowing.items() if values]
    if given:
        steps.append(f"Leave out {_listed(given)} to score the whole suite, which may show other weaknesses.")
    return steps


def _on_training(harmful: pd.Series, severities: int) -> str:
    worst = harmful.nlargest(MOST_NAMED)
    when = ", at the worst severity" if severities > 1 else ""
    named = _listed([f"{name} ({100 * loss:.0f} points)" for name, loss in worst.items()])
    return (
        f"The model loses most under {named}{when}. If your images can suffer such damage, train or "
        "fine-tune with it as augmentation, which gmulab.corruptions.corrupt can make. "
        "Then judge the new model by the corruptions that it was not trained on."
    )


def _on_layers(examples: np.ndarray) -> str:
    if max(examples.shape[1:3]) > LARGEST_SCORED_SIDE:
        return (
            f"Keep the first layer as it is. gmulab's own layers have been scored only up to {LARGEST_SCORED_SIDE} "
            "pixels a side, and they wreck the accuracy of a pretrained network."
        )
    if np.median([_commonest_share(image) for image in examples]) >= BLANK_SHARE:
        return (
            "These images have a blank background. If you train from scratch, try gmulab.nn.NormalizedConv2d in place "
            "of an ordinary first convolution, though not in a pretrained network. On digits, training with noise and "
            'random contrast did as well. "gmulab compare" tests that layer on your images, as "the control".'
        )
    return (
        "If these are photographs and you train from scratch, augment them with flips, AugMix and faint noise, and try "
        "gmulab.nn.GainControlConv2d(noise=0) in place of an ordinary first convolution. In our tests that layer added "
        "much robustness at 128 pixels and little at 32, and cost some clean accuracy. "
        "Do not put it in a pretrained network, whose accuracy it wrecks."
    )


def _commonest_share(image: np.ndarray) -> float:
    """The share of the pixels that have the commonest colour."""
    pixels = image.reshape(image.shape[0] * image.shape[1], -1)
    _, counts = np.unique(pixels, axis=0, return_counts=True)
    return counts.max() / len(pixels)


def _listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
