"""What a reader sees in place of a task's setting, which is spelt like "N_mu=10;d=100"."""

_NAMES = {
    "C": "classes",
    "N_mu": "classes",
    "N_total": "latents",
    "N_max": "most active",
    "h": "hidden units",
    "setup": "degree",
    "sigma": "σ",
    "sigma_mu": "spread",
    "alpha": "α",
}
_VALUES = {"ood": "shifted", "same": "unshifted", "per_edge": "per edge"}


def parts(setting: str) -> dict[str, str]:
    pairs = (part.split("=") for part in setting.split(";"))
    return {_NAMES.get(key, key): _VALUES.get(value, value) for key, value in pairs}


def phrase(setting: str) -> str:
    return ", ".join(f"{name} = {value}" for name, value in parts(setting).items())
