"""The step that gathers a scale's tables and figures into one PDF, each on an A4 page with a bookmark."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pypdf import PageObject, PaperSize, PdfReader, PdfWriter, Transformation

from gmulab.storage import atomic, read_document
from gmulab.engine import steps
from gmulab.engine.paths import caption_file
from gmulab.report.style import styled
from gmulab.report.tables import picture

MARGIN = 30


def booklet(scale: str, sections: Sequence[Mapping[str, Any]], verdicts: str, scatter: str, out: str) -> None:
    writer = PdfWriter()
    for section in [{"title": "Verdicts", "artifacts": [verdicts, scatter]}, *sections]:
        heading = None
        for name in section["artifacts"]:
            details = read_document(Path(caption_file(scale, name)))
            parts = [PdfReader(Path("figures", scale, f"{name}.pdf")).pages[0]]
            # A table's file has its caption, and a figure's has none.
            page = _stack(writer, [*parts, _caption(details)] if details["plotted"] else parts)
            heading = heading or writer.add_outline_item(title=section["title"], page_number=page)
            writer.add_outline_item(title=details["title"], page_number=page, parent=heading)
    with atomic(Path(out)) as partial:
        writer.write(partial)


def _caption(details: Mapping[str, Any]) -> PageObject:
    file = io.BytesIO()
    with styled():
        picture(details["title"], details["caption"], [], least_width=500).savefig(file, format="pdf")
    return PdfReader(file).pages[0]


def _stack(writer: PdfWriter, parts: Sequence[PageObject]) -> PageObject:
    """A new page with `parts` one below another, shrunk to fit. It lies on its side if that shrinks them less."""

    def factors(width: float, height: float) -> list[float]:
        across = [min(1.0, (width - 2 * MARGIN) / part.mediabox.width) for part in parts]
        tall = sum(factor * part.mediabox.height for factor, part in zip(across, parts, strict=True))
        return [factor * min(1.0, (height - 2 * MARGIN) / tall) for factor in across]

    upright, sideways = tuple(PaperSize.A4), tuple(PaperSize.A4)[::-1]
    width, top = sideways if factors(*sideways)[0] > 1.25 * factors(*upright)[0] else upright
    page = writer.add_blank_page(width, top)
    for factor, part in zip(factors(width, top), parts, strict=True):
        top -= factor * part.mediabox.height
        left = (width - factor * part.mediabox.width) / 2
        page.merge_transformed_page(part, Transformation().scale(factor).translate(left, top - MARGIN))
    page.compress_content_streams()
    return page


if __name__ == "__main__":
    steps.main("out")
