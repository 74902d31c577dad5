"""The first release's Snakefile starts by making a `Wiring`, and prints its error."""

from gmulab.errors import GmulabError


class Wiring:
    def __init__(self, *arguments: object) -> None:
        raise GmulabError(
            "This folder's workflow is that of an earlier gmulab. Run `gmulab init --upgrade .`, "
            "which keeps your edits and your results."
        )
