"""HTML pages, from the templates beside this file."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gmulab.engine.paths import caption_file
from gmulab.storage import read_document


def render(template: str, **values: Any) -> str:
    """A page from report/templates. Every value is escaped."""
    loader = PackageLoader("gmulab.report")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.get_template(template).render(**values)


def embedded(file: Path) -> str:
    """The content of `file`, for a data: URL."""
    return base64.b64encode(file.read_bytes()).decode()


def shown(scale: str, name: str, root: Path = Path()) -> dict[str, Any]:
    """What the macro `artifact` of base.html needs, for a table or figure that was drawn in the folder `root`."""
    details = read_document(root / caption_file(scale, name))
    image = embedded(root / "figures" / scale / f"{name}.png") if details["plotted"] else ""
    return {**details, "name": name, "png": image}
