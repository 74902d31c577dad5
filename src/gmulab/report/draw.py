"""The step that writes one table or figure in all of its formats."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from pypdfium2 import PdfDocument

from gmulab.engine.calls import Call
from gmulab.frames import write_csv
from gmulab.models.roles import described_as
from gmulab.references import resolve
from gmulab.report.content import NotRun, Plot, Results, Table
from gmulab.report.grids import NOT_RUN
from gmulab.report.latex import latex
from gmulab.report.printing import picture
from gmulab.report.style import DPI, styled
from gmulab.report.tables import Panel, markdown
from gmulab.storage import atomic, write_text


def draw(
    *,
    stem: str,
    kind: str,
    title: str,
    caption: str,
    scale: str,
    maker: Call,
    study: str,
    inputs: Mapping[str, str],
    origin: str = "",
    own_models: Mapping[str, Sequence[str]] | None = None,
) -> dict[str, Any]:
    """Write the files, and return the details that the HTML report shows and that `gmulab trace` reads.

    If the results are recorded ones (kept in git), `origin` names the scale that they were run at. `own_models` maps
    each model that the user declared to its label and role.
    """
    with styled(), described_as(own_models or {}):
        try:
            content: Table | Plot = resolve(maker["function"])(Results(scale, study, inputs), **maker["options"])
        except NotRun:
            content = Table({}, pd.DataFrame({"status": [NOT_RUN]}), [f"This was {NOT_RUN}."])
        caption = " ".join([caption, *content.notes, f"Scale: {origin or scale}."])
        table = content if isinstance(content, Table) else Table({}, content.data)
        panels = [Panel.of(name, frame, table.bold.get(name, ())) for name, frame in table.panels.items()]
        _save(content.figure if isinstance(content, Plot) else picture(title, caption, panels), stem)
    write_csv(content.data, Path(f"{stem}.csv"))
    if kind == "table":
        write_text(Path(f"{stem}.md"), markdown(title, caption, panels))
        write_text(Path(f"{stem}.tex"), latex(Path(stem).name, title, caption, panels))
    shown = {"plotted": isinstance(content, Plot), "panels": [asdict(panel) for panel in panels]}
    about = {"kind": kind, "title": title, "caption": caption, "notes": content.notes, "findings": table.findings}
    return {**about, **shown, "study": study, "inputs": inputs}


def _save(figure: Figure, stem: str) -> None:
    with atomic(Path(f"{stem}.pdf")) as partial:
        # Without a date, the same numbers give the same bytes.
        figure.savefig(partial, metadata={"CreationDate": None})
    # Rendering the PDF takes a tenth of the time that drawing the figure again would.
    with PdfDocument(f"{stem}.pdf") as document, atomic(Path(f"{stem}.png")) as partial:
        document[0].render(scale=DPI / 72).to_pil().save(partial, compress_level=3)
