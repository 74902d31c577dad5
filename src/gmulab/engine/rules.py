"""A folder from `gmulab init` has its own copy of the rules, which must suit the installed gmulab."""

import zipfile
from contextlib import suppress

from gmulab.engine.paths import ORIGINALS, workflow_root
from gmulab.errors import GmulabError


def check_rules() -> None:
    # A checkout has no originals, and `gmulab init --upgrade` is what reports damaged ones.
    with suppress(FileNotFoundError, zipfile.BadZipFile), zipfile.ZipFile(ORIGINALS) as originals:
        for file in (workflow_root() / "workflow/rules").glob("*.smk"):
            name = f"workflow/rules/{file.name}"
            if name not in originals.namelist() or originals.read(name).decode() != file.read_text("utf-8"):
                raise GmulabError("another release of gmulab made this folder's rules. Run `gmulab init --upgrade .`")
