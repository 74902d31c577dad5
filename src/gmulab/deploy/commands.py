"""The two commands' options. Every `gmulab` command loads this module, so the work itself is imported on demand."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Folder = Annotated[
    Path, Argument(metavar="DIR", help="The --out folder of `gmulab compare`, or its models.safetensors.")
]
Model = Annotated[str | None, Option(metavar="NAME", help="Such as gmu_s or xgboost.  [default: the winner]")]


def predict(
    folder: Folder,
    data: Annotated[Path, Argument(metavar="NEW_DATA", help="A table, or else an image or a folder of images.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .csv, .tsv or .parquet file to write.")],
    model: Model = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Copy a column, such as an ID, to the output. May be repeated.")
    ] = None,
    allow: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Accept a column that is unlike training's. May be repeated.")
    ] = None,
    missing: Annotated[
        list[str] | None, Option(metavar="VALUE", help="Treat a value as a gap. May be repeated.")
    ] = None,
    decimal: Annotated[Literal["point", "comma"] | None, Option(help="Settles 1.234 and 1,234.")] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, Option(help="Settles 01/02/2024.")] = None,
    separator: Annotated[str | None, Option(help="A character, or tab, semicolon, comma, bar or space.")] = None,
    encoding: Annotated[str | None, Option(help="Such as cp1251.  [default: Unicode, or as in training]")] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    header_row: Annotated[int | None, Option(min=0, help="The line with the column names. 0: there is none.")] = None,
) -> None:
    """Predict new rows or images with a model that `gmulab compare` fitted."""
    from gmulab.deploy.predicting import run

    reading = {
        "missing": missing,
        "decimal": decimal,
        "date_order": date_order,
        "separator": separator,
        "encoding": encoding,
        "sheet": sheet,
        "header_row": header_row,
    }
    given = {key: value for key, value in reading.items() if value is not None}
    run(folder, data, out, model, given, keep=keep or (), allow=allow or ())


def export(
    folder: Folder, out: Annotated[Path, Option(metavar="FILE.onnx", help="The file to write.")], model: Model = None
) -> None:
    """Write a model that `gmulab compare` fitted as ONNX, with its encoder inside."""
    from gmulab.deploy.exporting import run

    run(folder, out, model)
