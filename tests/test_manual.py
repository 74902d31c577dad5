"""The manual's examples run, its links lead somewhere, and it names what is public."""

import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
INDEX = ROOT / "docs/README.md"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(examples(page)), str(page), "exec"), {})


def anchors(page):
    """As GitHub names a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    broken = [
        (file, anchor) for file, anchor in links(page) if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    assert set(ROOT.glob("docs/**/*.md")) - {file for file, _ in links(INDEX)} == {INDEX}


def test_the_pages_that_code_and_config_cite_exist():
    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("config/**/*.yaml"), *ROOT.glob("profiles/*/*.yaml")]
    cited = {page for file in files for page in re.findall(r"docs/[\w-]+\.md", file.read_text())}
    assert {page for page in cited if not (ROOT / page).exists()} == set()


@pytest.mark.parametrize(
    "module", ["nn", "models", "corruptions", "stats", "separability", "sklearn", "runs", "robustness"]
)
def test_every_export_is_listed(module):
    listed = (ROOT / "docs/api.md").read_text()
    assert [
        name for name in importlib.import_module(f"gmulab.{module}").__all__ if not re.search(rf"`{name}\b", listed)
    ] == []


def test_the_names_for_extending_exist():
    section = (ROOT / "docs/api.md").read_text().split("## Extending")[1].split("\n## ")[0]
    rows = [re.findall(r"`([\w.]+)`", line) for line in section.splitlines() if line.startswith("| `")]
    assert len(rows) > 10
    assert [
        name for module, *names in rows for name in names if not hasattr(importlib.import_module(module), name)
    ] == []
