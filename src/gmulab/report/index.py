"""The step that gathers a scale's tables and figures into one self-contained page."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gmulab.plan.layout import sidecar_of_artifact
from gmulab.storage import read_document, write_text


def render(template: str, **values: Any) -> str:
    """A page from report/templates. Every value is escaped."""
    loader = PackageLoader("gmulab.report")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.get_template(template).render(**values)


def shown(scale: str, name: str, root: Path = Path()) -> dict[str, Any]:
    """What the macro `artifact` of base.html needs, for a table or figure that was drawn in the folder `root`."""
    details = read_document(root / sidecar_of_artifact(scale, name))
    image = (root / "figures" / scale / f"{name}.png").read_bytes() if details["plotted"] else b""
    return {**details, "name": name, "png": base64.b64encode(image).decode()}


def index(
    scale: str, description: str, excluded: Sequence[str], sections: Sequence[Mapping[str, Any]], templates: str
) -> dict[str, Any]:
    """Write index.html. `templates` is a digest of the templates."""
    filled = [
        {
            **section,
            "artifacts": [shown(scale, name) for name in section["artifacts"]],
            "provenance": read_document(Path("results", scale, section["name"], "metrics.json")),
        }
        for section in sections
    ]
    page = render("index.html", scale=scale, description=description, excluded=excluded, sections=filled)
    write_text(Path("figures", scale, "index.html"), page)
    return {"templates": templates}
