"""The command's options. Every `gmulab` command loads this module, so the work itself is imported on demand."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from gmulab.compare.settings import Metric
from gmulab.data.defaults import MAX_SIZE_MB


def _repeatable(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=f"{text} May be repeated.")


def compare(
    data: Annotated[
        str,
        Argument(help="A CSV, TSV, ARFF, Parquet or xlsx file, openml:<task id>, or a folder of parts or of classes."),
    ],
    out: Annotated[Path | None, Option(metavar="DIR", help="Where results go. Give it again to resume.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="Keep rows that share its value on one side.")] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="Test on later rows. row-order means as listed.")] = None,
    split: Annotated[
        Literal["auto", "random", "similar"] | None,
        Option(help="auto looks for leaks. similar keeps nearly equal rows on one side.  [default: auto]"),
    ] = None,
    task: Annotated[Literal["classification", "regression"] | None, Option(help="[default: from the target]")] = None,
    metric: Annotated[Metric | None, Option(help="[default: balanced_accuracy, or r2 in regression]")] = None,
    models: Annotated[
        str | None, Option(metavar="A,B", help="Only these models, such as linear,xgboost,gmu_s.  [default: all]")
    ] = None,
    seeds: Annotated[int | None, Option(min=1, help="How many splits.  [default: 10]")] = None,
    epochs: Annotated[int | None, Option(min=1, help="[default: up to 200 for tables, 15 for images]")] = None,
    width: Annotated[int | None, Option(min=4, help="A multiple of 4.  [default: 128 tables, 32 images]")] = None,
    cores: Annotated[int | None, Option(min=1, help="How many jobs at once.  [default: all cores]")] = None,
    read_only: Annotated[bool, Option("--read-only", help="Say what was read, and stop. Needs no --out.")] = False,
    drop: Annotated[list[str] | None, _repeatable("COLUMN", "Leave a column out.")] = None,
    categorical: Annotated[list[str] | None, _repeatable("COLUMN", "Take a column as categories, as written.")] = None,
    numeric: Annotated[list[str] | None, _repeatable("COLUMN", "Take a column as numbers.")] = None,
    missing: Annotated[list[str] | None, _repeatable("VALUE", "Treat a value, such as -999, as a gap.")] = None,
    not_missing: Annotated[list[str] | None, _repeatable("VALUE", "Treat a word, such as NA, as a category.")] = None,
    decimal: Annotated[Literal["point", "comma"] | None, Option(help="Settles 1.234 and 1,234.")] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, Option(help="Settles 01/02/2024.")] = None,
    separator: Annotated[str | None, Option(help="A character, or tab, semicolon, comma, bar or space.")] = None,
    encoding: Annotated[str | None, Option(help="Such as utf-8 or cp1251.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    header_row: Annotated[int | None, Option(min=0, help="The line with the column names. 0: there is none.")] = None,
    image_size: Annotated[int | None, Option(min=8, help="Images' side in pixels.  [default: 32]")] = None,
    backbone: Annotated[
        str | None, Option(metavar="timm/NAME", help="For images: another pretrained model, or a folder with one.")
    ] = None,
    drop_rare_classes: Annotated[bool, Option("--drop-rare-classes", help="Leave out classes of under 5.")] = False,
    max_size: Annotated[float, Option(metavar="MB", help="The most that the encoded data may take.")] = MAX_SIZE_MB,
) -> None:
    """Find out whether a GMU helps on your table or your images, and fit models that `gmulab predict` can use."""
    from gmulab.compare.run import run

    reading = {
        "target": target,
        "group": group,
        "time": time,
        "split": split,
        "problem": task,
        "drop": drop,
        "categorical": categorical,
        "numeric": numeric,
        "missing": missing,
        "not_missing": not_missing,
        "decimal": decimal,
        "date_order": date_order,
        "separator": separator,
        "encoding": encoding,
        "sheet": sheet,
        "header_row": header_row,
        "size": image_size,
        "drop_rare_classes": drop_rare_classes,
        "max_size": max_size,
    }
    given = {key: value for key, value in reading.items() if value is not None}
    settings: dict[str, Any] = {"seeds": seeds, "epochs": epochs, "metric": metric}
    if models is not None:
        settings["models"] = [name.strip() for name in models.split(",") if name.strip()] or [models]
    run(data, out, given, settings, width=width, backbone=backbone, cores=cores, read_only=read_only)
