"""What a table looks like once it is printed: the texts of a PDF, and what pdflatex makes of LaTeX files."""

import math
import re
import shutil
import subprocess
from typing import NamedTuple

import pytest
from pypdfium2 import PdfDocument, raw

from gmulab.report.latex import PACKAGES

needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


class Page(NamedTuple):
    text: str
    smallest_type: float
    # The least distance from any text to an edge of the page.
    margin: float


def read_pages(file):
    with PdfDocument(file) as document:
        return [_read(page) for page in document]


def _read(page):
    width, height = page.get_size()
    sizes = []
    margins = []
    characters = page.get_textpage()
    for index in range(characters.count_chars()):
        if not chr(raw.FPDFText_GetUnicode(characters, index)).isspace():
            matrix = raw.FS_MATRIX()
            raw.FPDFText_GetMatrix(characters, index, matrix)
            sizes.append(raw.FPDFText_GetFontSize(characters, index) * math.hypot(matrix.a, matrix.b))
            left, bottom, right, top = characters.get_charbox(index)
            margins.append(min(left, bottom, width - right, height - top))
    return Page(characters.get_text_range(), min(sizes), min(margins))


def compile_latex(files, folder):
    """Typeset `files` in one article, and return its labels with their numbers, and what did not fit."""
    body = "".join(rf"\input{{{file}}}\clearpage" + "\n" for file in files)
    (folder / "all.tex").write_text(rf"\documentclass{{article}}{PACKAGES}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "all.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, input="", text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-1500:]
    labels = dict(re.findall(r"\\newlabel\{(.+?)\}\{\{(\d+)\}", (folder / "all.aux").read_text()))
    return labels, re.findall(r"Overfull.*|Float too large.*", result.stdout)
