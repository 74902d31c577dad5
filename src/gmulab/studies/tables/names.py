"""The tabular models' names."""

LABELS = {"xgboost": "XGBoost", "tabular_resnet": "ResNet", "gmu_s": "GMU-S", "gmu_d": "GMU-D"}


def label(model: str) -> str:
    return LABELS.get(model, model)


def is_gmu(model: str) -> bool:
    return model.startswith("gmu")
