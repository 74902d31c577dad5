"""What the models are called in a sentence, and what each one is."""

from collections.abc import Iterable

from gmulab.models.roles import label, role

GMU = "A GMU is a neural unit that fires by its input's distance to a learned subspace."
_IN_PROSE = {
    "tabular_resnet": "the ResNet",
    "cnn": "the CNN",
    "normalized_cnn": "the control",
    "gain_control_cnn": "the gain-control CNN",
    "pretrained_linear": "the linear head",
    "pretrained_gmu": "the GMU head",
    "linear": "the linear model",
    "constant": "the constant guess",
}
_MEANINGS = {
    "constant": "a guess that ignores the inputs",
    "linear": "logistic regression for classes, or ridge regression for a number",
    "xgboost": "gradient-boosted decision trees",
    "tabular_resnet": "an ordinary neural network with residual blocks",
    "gmu_s": "a residual network whose first layer is GMUs, which learn subspaces of up to three dimensions",
    "gmu_d": "a residual network whose first layer is GMUs, whose subspaces are spanned by the powers of one vector",
    "cnn": "an ordinary convolutional network",
    "gmu_cnn": "the CNN with GMUs as its first layer, which see normalised patches with faint noise",
    "normalized_cnn": "the CNN on those same patches but with no GMUs, to show what the GMUs add",
    "gain_control_cnn": "the CNN with a first layer that evens out local brightness and contrast, and has no GMUs",
    "pretrained_linear": "logistic regression on the features of a pretrained network, which is not trained further",
    "pretrained_gmu": "one GMU for each class, on those same features",
}
_BY_ROLE = {
    "baseline": "an ordinary network",
    "gmu": "a network with GMUs",
    "control": "a network with a GMU's preprocessing, but no GMUs",
    "candidate": "a further network",
}


def in_prose(model: str) -> str:
    return _IN_PROSE.get(model) or label(model)


def glossary(models: Iterable[str]) -> list[tuple[str, str]]:
    """Each model's label, and what it is. A project's config can add any model of the catalogue."""
    return [
        (label(model), _MEANINGS.get(model) or f'{_BY_ROLE[role(model)]}, "{model}" in the catalogue of models')
        for model in models
    ]
