"""The step that gathers a scale's conclusions, verdicts, tables and figures into one self-contained page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gmulab.config.claims import Papers
from gmulab.engine.metrics import largest_first, read_provenance, study_of
from gmulab.engine.paths import caption_file
from gmulab.frames import read_csv
from gmulab.report.labels import readable
from gmulab.report.pages import embedded, render, shown
from gmulab.storage import read_document, write_text
from gmulab.verdicts import wording
from gmulab.verdicts.conclusions import EFFECTS, summaries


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
    drawn = {name: _with_data(scale, name) for name in names}
    # A table or figure that was not run has only a caption, so the page just lists its title.
    artifacts = {name: item for name, item in drawn.items() if item["plotted"] or item["panels"]}
    not_run = {
        section["name"]: [
            *section["not_planned"],
            *(drawn[name]["title"] for name in section["artifacts"] if name not in artifacts),
        ]
        for section in sections
    }
    records = {section["name"]: read_provenance(Path("results", scale, section["name"])) for section in sections}
    claims = read_csv(Path("results", scale, "claims.csv"))
    opening = list(summaries(Papers.model_validate(papers), claims))
    text = render(
        "index.html",
        scale=scale,
        description=description,
        excluded=sorted({readable(name) for record in records.values() for name in record["exclude"]}),
        summaries=opening,
        findings={name: finding(scale, name, records) for summary in opening for name in summary.findings},
        effects=EFFECTS,
        tally=wording.tally(claims),
        groups=wording.sections(claims),
        wording=wording,
        method=method,
        verdicts=drawn[verdicts],
        scatter=drawn[scatter],
        comparison=embedded(Path("results", scale, "comparison.csv")),
        sections={section["name"]: section for section in sections},
        artifacts=artifacts,
        not_run=not_run,
        readable=readable,
        records=records,
    )
    write_text(Path(out), text)


def study_page(scale: str, section: Mapping[str, Any], out: str) -> None:
    """The page of one study alone."""
    artifacts = [_with_data(scale, name) for name in section["artifacts"]]
    record = read_provenance(Path("results", scale, section["name"]))
    text = render("study.html", scale=scale, section=section, artifacts=artifacts, record=record, readable=readable)
    write_text(Path(out), text)


def _with_data(scale: str, name: str) -> dict[str, Any]:
    return {**shown(scale, name), "csv": embedded(Path("figures", scale, f"{name}.csv"))}


def finding(scale: str, figure: str, records: Mapping[str, Mapping[str, Any]]) -> dict[str, str] | None:
    """Find `figure` at the largest scale that drew it with a note, or return None if no scale did.

    The result has the figure's `name` and `title`, a `heading` that names the scale, and the first note as `text`.
    """
    for study in largest_first(records):
        name = figure + study.removeprefix(study_of(study))
        caption = Path(caption_file(scale, name))
        details = read_document(caption) if caption.exists() else {}
        if details.get("plotted") and details["study"] == study and details["notes"]:
            ran_at = records[study]["scale"]
            how = "The paper's own protocol" if ran_at == "paper" else f"The {ran_at} scale"
            return {"name": name, "title": details["title"], "heading": how, "text": details["notes"][0]}
    return None
