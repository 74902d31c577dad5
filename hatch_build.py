"""Puts the workflow into the wheel, since `gmulab compare` and `gmulab init` need it wherever gmulab is installed."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WorkflowHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install reads the checkout's own files.
        if version != "editable":
            names = Path(self.root, "src/gmulab/project/files.txt").read_text().split()
            build_data["force_include"].update({name: f"gmulab/_workflow/{name}" for name in names})
