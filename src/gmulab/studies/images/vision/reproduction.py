"""The paper's CIFAR-10 scores beside ours, for its baseline and for its own GMU network."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gmulab.report.content import NotRun, Plot, Results, select
from gmulab.report.published import published
from gmulab.report.style import COLOURS, panels
from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL

# Maps our name for each network to the paper's name for it and its title in the figure.
NETWORKS = {
    "gmu3_vgg16_rescaled": ("GMU(3)-VGG", "The authors' GMU network"),
    "vgg16": ("VGG-16", "The VGG-16 baseline"),
}
# A network reproduces if its scores differ from the published ones by no more than this on average.
CLOSE = 0.02
MEAN = "mean of corruptions"


def reproduction(results: Results) -> Plot:
    ours = select(results.metrics(), dataset="cifar10", metric="accuracy", model=list(NETWORKS))
    if ours["model"].nunique() < len(NETWORKS):
        raise NotRun
    printed = select(pd.concat([published("4c"), published("7")]), metric="accuracy")
    # In the paper's Table 7, the GMU networks' scores under frost duplicate their scores under Gaussian blur. We
    # therefore leave frost out.
    printed = printed[printed["setting"] != "frost"].drop_duplicates(["model", "setting"])
    printed = printed.assign(model=printed["model"].map({theirs: name for name, (theirs, _) in NETWORKS.items()}))
    scores = ours.groupby(["model", "setting"], as_index=False).agg(reproduced=("value", "mean"))
    scores = scores.merge(printed[["model", "setting", "value"]].rename(columns={"value": "published"}))
    corrupted = scores[scores["setting"] != "clean"]
    if corrupted.empty:
        raise NotRun
    means = corrupted.groupby("model", as_index=False)[["reproduced", "published"]].mean().assign(setting=MEAN)
    cells = pd.concat([scores, means], ignore_index=True)

    settings = ["clean", *sorted(set(corrupted["setting"])), MEAN]
    figure, axes = panels(1, len(NETWORKS), size=(3.5, 1.1 + 0.2 * len(settings)), sharex=True, sharey=True)
    for panel, (model, (_, title)) in zip(axes[0], NETWORKS.items(), strict=True):
        _pairs(panel, select(cells, model=model).set_index("setting").reindex(settings))
        panel.set_title(title)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    meaning = f"To reproduce is to be within {CLOSE:g} of the published score, on average over the corruptions."
    regenerated = "regenerated" in set(ours["source"])
    return Plot(figure, cells, [finding(corrupted, ours["seed"].nunique(), regenerated), meaning])


def finding(corrupted: pd.DataFrame, seeds: int, regenerated: bool) -> str:
    """Sentences on the `published` and `reproduced` scores of each network under each corruption."""
    gmu, baseline = (corrupted[corrupted["model"] == model] for model in NETWORKS)
    lead = {column: gmu[column].mean() - baseline[column].mean() for column in ("published", "reproduced")}
    gaps = [(each["reproduced"] - each["published"]).abs().mean() for each in (gmu, baseline)]
    outcomes = ["reproduces" if gap <= CLOSE else "does not reproduce" for gap in gaps]
    higher = (baseline["reproduced"] > baseline["published"]).sum()
    sentences = [
        f"On corrupted CIFAR-10, the authors' GMU network {outcomes[0]}: it scores {_against_published(gmu)}.",
        f"Their baseline {outcomes[1]}: it scores {_against_published(baseline)}, and is better than published "
        f"under {higher} of {len(baseline)} corruptions.",
        f"So the GMU's lead is {lead['reproduced']:+.3f}, where the paper has {lead['published']:+.3f}.",
    ]
    if regenerated:
        sentences.append("We regenerated the corruptions, so they are not the paper's own test images.")
    if seeds < FEWEST_FOR_AN_INTERVAL:
        sentences.append(
            f"This is from {'one seed, which decides' if seeds == 1 else 'two seeds, which decide'} nothing."
        )
    return " ".join(sentences)


def _against_published(scores: pd.DataFrame) -> str:
    return f"{scores['reproduced'].mean():.3f}, against a published {scores['published'].mean():.3f}"


def _pairs(panel: Axes, cells: pd.DataFrame) -> None:
    rows = np.arange(len(cells))
    panel.hlines(rows, cells["published"], cells["reproduced"], color="0.7", linewidth=1.2)
    panel.plot(cells["published"], rows, "o", color="black", markerfacecolor="white", markersize=6, label="Published")
    panel.plot(cells["reproduced"], rows, "o", color=COLOURS[1], markersize=4, label="Reproduced")
    panel.axhline(len(cells) - 1.5, color="0.5", linewidth=0.5)
    panel.set_yticks(rows, [setting.replace("_", " ") for setting in cells.index])
    panel.set(xlabel="Accuracy", ylim=(len(cells) - 0.4, -0.6))
    panel.grid(axis="x")
