"""The table of verdicts, and the scatter of published against reproduced accuracies."""

import pandas as pd

from gmulab.report.content import Plot, Results, Table, select
from gmulab.report.style import panels, series
from gmulab.verdicts.comparison import KEYS, MEASURED, SAME
from gmulab.verdicts.wording import cells, sections, tally

# Maps each panel of the scatter to its legend labels, and each label to the numbers of the paper's tables.
GROUPS = {
    "Images": {"MNIST": ["4a", "5"], "Fashion-MNIST": ["6"], "CIFAR-10": ["4c", "7"], "Transfer": ["2"]},
    "Tables": {"OpenML": ["3", "13"]},
    "Synthetic tasks": {"Sparse linear": ["1"], "Trees": ["10"], "Polynomial": ["11"], "Gaussian": ["12"]},
}


def verdicts(results: Results) -> Table:
    claims = results.overall("claims")
    grids = {
        title: pd.DataFrame(map(cells, rows.itertuples())).set_index(["Claim", "Source", "Verdict"])
        for title, rows in sections(claims).items()
    }
    return Table(grids, claims, [*tally(claims), "claims.csv and index.html give the data and any caveat of each."])


def scatter(results: Results) -> Plot:
    points = results.overall("comparison")
    points = points[points["metric"].str.contains("accuracy")].dropna(subset="published")
    # Several tables print the same cell.
    points = select(points, status=MEASURED).drop_duplicates(KEYS)
    percent = points["metric"] == "accuracy_percent"
    points.loc[percent, ["published", "mean", "low", "high", "difference"]] /= 100
    points.loc[percent, "metric"] = "accuracy"
    shown = {
        title: {label: own for label, tables in group.items() if len(own := points[points["table"].isin(tables)])}
        for title, group in GROUPS.items()
    }
    shown = {title: group for title, group in shown.items() if group}
    figure, axes = panels(1, len(shown), size=(2.45, 3.4), sharey=True)
    for panel, (title, group) in zip(axes[0], shown.items(), strict=True):
        panel.plot([0, 1], [0, 1], color="#999999", linewidth=0.8)
        for index, (label, own) in enumerate(group.items()):
            # Hundreds of error bars would hide the points.
            style = {**series(index), "linestyle": "", "markersize": 2.8, "markeredgewidth": 0, "alpha": 0.8}
            panel.plot(own["published"], own["mean"], label=label, **style)
        gaps = pd.concat(group.values())["difference"].abs()
        panel.set(xlim=(0, 1.02), ylim=(0, 1.02), xlabel="Published")
        panel.set_title(f"{title}\n{len(gaps)} cells, median gap {gaps.median():.3f}")
        panel.legend(loc="upper center", bbox_to_anchor=(0.5, -0.19), ncols=2, handletextpad=0, columnspacing=0.6)
    axes[0, 0].set_ylabel("Reproduced")
    full = (points["scale"] == "paper").sum()
    same = (points["protocol"] == SAME).sum()
    notes = [
        f"Of these {len(points)} cells, {full or 'none'} were run at the paper's scale, and {same or 'none'} followed "
        "its protocol in every detail."
    ]
    few = (points["seeds"] < 3).sum()
    if few:
        notes.append(f"{few} have fewer than three seeds.")
    return Plot(figure, points, notes)
