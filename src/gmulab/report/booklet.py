"""The step that gathers a scale's tables and figures into one PDF, on A4 pages, each with a bookmark."""

import io
from collections.abc import Mapping, Sequence
from itertools import chain, islice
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
    sections = [{"title": "Verdicts", "artifacts": [verdicts, scatter]}, *sections]
    names = [name for section in sections for name in section["artifacts"]]
    details = {name: read_document(Path(caption_file(scale, name))) for name in names}
    with styled():
        printed = _as_pdf({name: _texts(each) for name, each in details.items()})
    writer = PdfWriter()
    for section in sections:
        heading = None
        for name in section["artifacts"]:
            first_page = len(writer.pages)
            if details[name]["plotted"]:
                _add_figure(writer, Path("figures", scale, f"{name}.pdf"), caption=printed[name][0])
            else:
                for page in printed[name]:
                    writer.add_page(page)
            heading = heading or writer.add_outline_item(title=section["title"], page_number=first_page)
            writer.add_outline_item(title=details[name]["title"], page_number=first_page, parent=heading)
    with atomic(Path(out)) as partial:
        writer.write(partial)


def _texts(details: Mapping[str, Any]) -> list[Figure]:
    """The text to print: a figure's caption, or all the pages of a table.

    A table is laid out again on A4 pages, because the table's own PDF is a single page of unlimited height.
    """
    if details["plotted"]:
        return [picture(details["title"], details["caption"], [], least_width=500)]
    return pages(details["title"], details["caption"], [Panel(**panel) for panel in details["panels"]])


def _add_figure(writer: PdfWriter, file: Path, caption: PageObject) -> None:
    """Add a page with the figure, shrunk to fit, above its caption.

    The page is landscape only if that lets the figure be over a quarter larger.
    """
    figure = PdfReader(file).pages[0]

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


def _as_pdf(figures: Mapping[str, Sequence[Figure]]) -> dict[str, list[PageObject]]:
    """Render each figure as a PDF page, and return the pages under the same names.

    All the figures go into one PDF file, because embedding the fonts takes longer than drawing most pages.
    """
    file = io.BytesIO()
    with PdfPages(file) as document:
        for figure in chain.from_iterable(figures.values()):
            document.savefig(figure)
    printed = iter(PdfReader(file).pages)
    return {name: list(islice(printed, len(own))) for name, own in figures.items()}
