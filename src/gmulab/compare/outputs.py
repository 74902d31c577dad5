"""What a finished comparison leaves in its folder and prints: the fitted models, the scores and the report."""

import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gmulab.compare.answer import answer
from gmulab.compare.folder import WORK
from gmulab.compare.glossary import GMU, glossary
from gmulab.compare.heads import BACKBONE, HEADS
from gmulab.compare.input_data import InputData
from gmulab.compare.scoring import DECISIONS
from gmulab.compare.tables import REFIT, selection_of
from gmulab.compare.verdicts import (
    INCONCLUSIVE,
    NO_DIFFERENCE,
    by_split,
    conclusion,
    count_splits,
    margin_in_words,
    ranking,
)
from gmulab.compare.workspace import SCALE, STUDY
from gmulab.data.listing import as_text
from gmulab.deploy.bundle import Bundle
from gmulab.deploy.fitted import Fitted
from gmulab.engine.task import Task
from gmulab.frames import read_csv
from gmulab.report.pages import render, shown
from gmulab.storage import atomic, read_document, write_text

MEANINGS = {
    "balanced_accuracy": "balanced accuracy, the mean over the classes of the share predicted correctly",
    "accuracy": "accuracy, the share predicted correctly",
    "f1_macro": "macro F1, the mean over the classes of a score that combines precision and recall",
    "roc_auc": "ROC AUC, the chance that an example of a class is ranked above one of another class",
    "log_loss": "log loss, which punishes confident mistakes, so lower is better",
    "r2": "R², the share of the target's variance that the predictions explain",
    "rmse": "the root of the mean squared error, in the target's units, so lower is better",
    "mae": "the mean absolute error, in the target's units, so lower is better",
}
MOST_LISTED_CLASSES = 100


def write_results(
    out: Path, data: str, input_data: InputData, metric: str, splitting: str, tasks: Sequence[Task], source: str
) -> None:
    """Store the models, the scores and the report in `out`, and print the findings.

    `splitting` says in words how the data was split, `tasks` are all the planned tasks, and `source` is the hash of the
    data and settings that is stored with the models.
    """
    work = out / WORK
    metrics = work / "results" / SCALE / STUDY / "metrics.csv"
    scores = by_split(read_csv(metrics), metric)
    models = ranking(scores, metric)
    found = conclusion(scores, metric)
    _store_models(out, input_data, tasks, models, source)
    with atomic(out / "metrics.csv") as partial:
        shutil.copyfile(metrics, partial)

    names = ["scores", "splits", "errors"]
    if input_data.labels:
        names.append("calibration")
    if input_data.table:
        names.append("importance")
    artifacts = [shown(SCALE, f"compare_{name}", work) for name in names]
    for artifact in artifacts:
        artifact["caption"] = artifact["caption"].removesuffix(f" Scale: {SCALE}.")
    tests = _tests(read_csv(work / "figures" / SCALE / "compare_scores.csv"))
    opening = answer(tests, count_splits(scores), metric)
    terms = glossary(next(iter(scores.values())).columns)
    verdicts = list(tests.get("sentence", []))
    key = _key(tests, metric)
    folder = shlex.quote(as_text(out))
    commands = [f"gmulab predict {folder} NEW_DATA --out predictions.csv", f"gmulab export {folder} --out model.onnx"]
    page = render(
        "compare.html",
        name=as_text(Path(data).absolute().name),
        read=input_data.read,
        answer=opening,
        gmu=GMU,
        glossary=terms,
        conclusion=found,
        verdicts=verdicts,
        key=key,
        splitting=splitting,
        models=models,
        commands=commands,
        artifacts=artifacts,
        details=_details(work / "figures" / SCALE, input_data),
    )
    write_text(out / "index.html", page)
    table = artifacts[0]["panels"][0]
    print(f"\nDoes a GMU help? {opening}")
    print("", GMU, *(f"  {name}: {meaning}" for name, meaning in terms), sep="\n")
    print("", _aligned([table["header"], *table["rows"]]), sep="\n")
    print("", *found, *verdicts, "", *key, sep="\n")
    print(f"\nReport: {out / 'index.html'}\nEvery split's scores: {out / 'metrics.csv'}\nNext: {commands[0]}")


def _tests(numbers: pd.DataFrame) -> pd.DataFrame:
    """Those rows of the table of scores that compare two models."""
    return numbers[numbers["against"] != ""] if "against" in numbers else pd.DataFrame()


def _key(tests: pd.DataFrame, metric: str) -> list[str]:
    """Sentences that explain the metric and, where they occur, the verdicts "no difference" and "inconclusive"."""
    sentences = [f"The score is {MEANINGS[metric]}."]
    verdicts = set(tests.get("verdict", []))
    if NO_DIFFERENCE in verdicts:
        sentences.append(
            f'"No difference" means that a model is shown to match its rival, to within {margin_in_words(metric)}.'
        )
    if INCONCLUSIVE in verdicts:
        sentences.append(
            '"Inconclusive" does not mean equal: the true difference may lie anywhere in the interval. '
            "More splits narrow it a little, and more data narrows it more."
        )
    return sentences


def _details(figures: Path, input_data: InputData) -> dict[str, list[list[str]]]:
    """The numbers behind the figures, as tables of text.

    A browser can show class and column names in writing systems that the figures' font lacks.
    """
    details = {}
    classes = list(input_data.read["classes"])
    if 0 < len(classes) <= MOST_LISTED_CLASSES:
        counts = read_csv(figures / "compare_errors.csv")["count"].to_numpy().reshape(len(classes), -1)
        rows = [[name, *(f"{count:,}" for count in row)] for name, row in zip(classes, counts, strict=True)]
        details["compare_errors"] = [["True class, and predicted", *classes], *rows]
    if input_data.table:
        losses = read_csv(figures / "compare_importance.csv")[["column", "mean"]].to_numpy()
        details["compare_importance"] = [["Column", "Worse by"], *([name, f"{loss:.4g}"] for name, loss in losses)]
    return details


def _store_models(out: Path, input_data: InputData, tasks: Sequence[Task], ranked: Sequence[str], source: str) -> None:
    work = out / WORK
    refits = {task.name.model: task for task in tasks if task.name.study == REFIT}
    scorings = {task.name.model: task for task in tasks if task.name.study == STUDY}
    backbones = [Fitted.load(work / task.folder(SCALE)) for task in tasks if task.name.study == BACKBONE]

    def load(model: str) -> Fitted:
        refit = refits[model]
        decision = read_document(work / scorings[model].folder(SCALE) / DECISIONS)["final"]
        fitted = Fitted.load(work / refit.folder(SCALE), selection_of(refit)).deciding(decision)
        return fitted.on_backbone(backbones[0]) if model in HEADS else fitted

    inputs = input_data.inputs
    if input_data.table:
        (data,) = refits[ranked[0]].sources.values()
        inputs = inputs | {"encoder": read_document(work / data.folder(SCALE) / "dataset.json")["details"]["encoder"]}
    Bundle({model: load(model) for model in ranked}, input_data.labels, inputs, source).save(out)


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
