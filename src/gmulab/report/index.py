"""The step that gathers a scale's verdicts, tables and figures into one self-contained page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gmulab.data.frames import read_csv
from gmulab.data.storage import write_text
from gmulab.engine import steps
from gmulab.engine.metrics import read_provenance
from gmulab.report.pages import embedded, render, shown


def index(
    scale: str,
    description: str,
    sections: Sequence[Mapping[str, Any]],
    verdicts: str,
    scatter: str,
    method: str,
    out: str,
) -> None:
    def with_data(name: str) -> dict[str, Any]:
        return {**shown(scale, name), "csv": embedded(Path("figures", scale, f"{name}.csv"))}

    filled = [
        {
            **section,
            "artifacts": [with_data(name) for name in section["artifacts"]],
            "record": read_provenance(Path("results", scale, section["name"])),
        }
        for section in sections
    ]
    page = render(
        "index.html",
        scale=scale,
        description=description,
        excluded=sorted({name for section in filled for name in section["record"]["exclude"]}),
        verdicts=with_data(verdicts),
        scatter=with_data(scatter),
        method=method,
        claims=read_csv(Path("results", scale, "claims.csv")).astype(object).fillna("").to_dict("records"),
        comparison=embedded(Path("results", scale, "comparison.csv")),
        sections=filled,
    )
    write_text(Path(out), page)


if __name__ == "__main__":
    steps.main("out")
