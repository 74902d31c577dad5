"""The step that gathers a scale's tables and figures into one PDF, on A4 pages, each with a bookmark."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from pypdf import PageObject, PdfReader, PdfWriter, Transformation

from gmulab.engine.paths import caption_file
from gmulab.report.printing import MARGIN, SIDEWAYS, UPRIGHT, pages, picture
from gmulab.report.style import styled
from gmulab.report.tables import Panel
from gmulab.storage import atomic, read_document


def booklet(scale: str, sections: Sequence[Mapping[str, Any]], verdicts: str, scatter: str, out: str) -> None:
    writer = PdfWriter()
    for section in [{"title": "Verdicts", "artifacts": [verdicts, scatter]}, *sections]:
        heading = None
        for name in section["artifacts"]:
            details = read_document(Path(caption_file(scale, name)))
            first_page = len(writer.pages)
            if details["plotted"]:
                _add_figure(writer, Path("figures", scale, f"{name}.pdf"), details)
            else:
                _add_table(writer, details)
            heading = heading or writer.add_outline_item(title=section["title"], page_number=first_page)
            writer.add_outline_item(title=details["title"], page_number=first_page, parent=heading)
    with atomic(Path(out)) as partial:
        writer.write(partial)


def _add_table(writer: PdfWriter, details: Mapping[str, Any]) -> None:
    """The table is laid out afresh, because its own file is one page of any height."""
    panels = [Panel(**panel) for panel in details["panels"]]
    with styled():
        printed = _as_pdf(pages(details["title"], details["caption"], panels))
    for page in printed:
        writer.add_page(page)


def _add_figure(writer: PdfWriter, file: Path, details: Mapping[str, Any]) -> None:
    """A page with the figure, shrunk to fit, above its caption. It lies on its side if that shrinks the figure less."""
    figure = PdfReader(file).pages[0]
    with styled():
        (caption,) = _as_pdf([picture(details["title"], details["caption"], [], least_width=500)])

    def factor(width: float, height: float) -> float:
        room = height - 2 * MARGIN - caption.mediabox.height
        return min(1.0, (width - 2 * MARGIN) / figure.mediabox.width, room / figure.mediabox.height)

    width, height = SIDEWAYS if factor(*SIDEWAYS) > 1.25 * factor(*UPRIGHT) else UPRIGHT
    page = writer.add_blank_page(width, height)
    top = height - MARGIN
    for part, scale in ((figure, factor(width, height)), (caption, 1.0)):
        top -= scale * part.mediabox.height
        left = (width - scale * part.mediabox.width) / 2
        page.merge_transformed_page(part, Transformation().scale(scale).translate(left, top))
    page.compress_content_streams()


def _as_pdf(figures: Sequence[Figure]) -> list[PageObject]:
    file = io.BytesIO()
    with PdfPages(file) as document:
        for figure in figures:
            document.savefig(figure)
    return list(PdfReader(file).pages)
