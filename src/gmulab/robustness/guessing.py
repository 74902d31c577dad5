"""The warning for a clean accuracy that is below, at or just above that of guessing."""

from scipy.stats import binomtest

from gmulab.robustness.model import Model

# A lead over guessing that is no larger than this suggests that the model is being used wrongly.
SMALL_LEAD = 0.1
SIGNIFICANCE = 0.05


def guessing_warnings(correct: int, images: int, classes: int, model: Model) -> list[str]:
    accuracy = correct / images
    chance = 1 / classes
    if accuracy > chance + SMALL_LEAD:
        return []
    # Whole numbers are compared, so that rounding cannot hide a tie.
    lead = correct * classes - images
    if lead < 0:
        relation = "worse than"
    elif lead == 0:
        relation = "no better than"
    else:
        relation = "only a little better than"
    finding = f"The clean accuracy of {accuracy:.1%} is {relation} guessing, which scores {chance:.1%}."
    if lead and binomtest(correct, images, chance).pvalue >= SIGNIFICANCE:
        finding += " With this number of images, that gap may be luck."
    return [f"{finding} {_likely_causes(model)}"]


def _likely_causes(model: Model) -> str:
    """Advice on why the accuracy may be so low. It names only options that the command accepts for this model."""
    causes = "The classes may be mismatched, or the images prepared otherwise than in training."
    if model.is_ours:
        return f"{causes} Check the folders' names, and that the images are like those that the model learnt from."
    scale = "" if model.takes_bytes else ", the scale of the pixels (--normalize)"
    return f"{causes} Check the order of the classes (--classes){scale} and the order of the colours (--bgr)."
