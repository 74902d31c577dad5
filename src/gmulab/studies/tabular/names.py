"""What models and datasets are called in our tables, and in the GMU paper's."""

LABELS = {"xgboost": "XGBoost", "tabular_resnet": "ResNet", "gmu_s": "GMU-S", "gmu_d": "GMU-D"}
# The paper's own networks, and the results that it quotes from Kadra et al. (2021).
PRINTED_MODELS = {"Resnet-530": "tabular_resnet", "GMU-S": "gmu_s", "GMU-D": "gmu_d"}
QUOTED_MODELS = {"XGB.": "XGBoost", "ASK-G.": "auto-sklearn", "TabN.": "TabNet", "AutoGL. S": "AutoGluon"}
PRINTED_DATASETS = {"blood": "blood-transfusion", "bank": "bank-marketing", "skin-seg": "skin-segmentation"}


def label(model: str) -> str:
    return LABELS.get(model, model)
