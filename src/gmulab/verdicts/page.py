"""The step that gathers a scale's conclusions, verdicts, tables and figures into one self-contained page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gmulab.config.claims import Papers
from gmulab.data.frames import read_csv
from gmulab.data.storage import write_text
from gmulab.engine.metrics import read_provenance
from gmulab.report.labels import readable
from gmulab.report.pages import embedded, render, shown
from gmulab.verdicts import wording
from gmulab.verdicts.conclusions import EFFECTS, conclusions


def page(
    scale: str,
    description: str,
    sections: Sequence[Mapping[str, Any]],
    papers: Mapping[str, Any],
    verdicts: str,
    scatter: str,
    method: str,
    out: str,
) -> None:
    names = [verdicts, scatter, *(name for section in sections for name in section["artifacts"])]
    artifacts = {name: {**shown(scale, name), "csv": embedded(Path("figures", scale, f"{name}.csv"))} for name in names}
    records = {section["name"]: read_provenance(Path("results", scale, section["name"])) for section in sections}
    claims = read_csv(Path("results", scale, "claims.csv"))
    text = render(
        "index.html",
        scale=scale,
        description=description,
        excluded=sorted({readable(name) for record in records.values() for name in record["exclude"]}),
        conclusions=list(conclusions(Papers.model_validate(papers), claims)),
        effects=EFFECTS,
        tally=wording.tally(claims),
        papers=dict(list(claims.groupby("paper", sort=False))),
        wording=wording,
        method=method,
        verdicts=artifacts[verdicts],
        scatter=artifacts[scatter],
        comparison=embedded(Path("results", scale, "comparison.csv")),
        sections={section["name"]: section for section in sections},
        artifacts=artifacts,
        records=records,
    )
    write_text(Path(out), text)
