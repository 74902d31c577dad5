"""The command's options. Every `gmulab` command loads this module, so the work itself is imported on demand."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gmulab.errors import GmulabError, install_command


def play(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="The --out folder of `gmulab compare` on images.")
    ] = None,
    scale: Annotated[str | None, Option(help="Use the runs of this scale.  [default: the one in config/]")] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="[default: the first free one from 7860]")] = None,
) -> None:
    """Try the trained networks on corrupted images, in a browser."""
    if folder and scale:
        raise GmulabError("give either DIR or --scale, not both.")
    if not find_spec("gradio"):
        raise GmulabError(f"the playground needs Gradio. Run `{install_command('play')}`.")
    print("Loading the networks...", file=sys.stderr)
    from gmulab.play.lineup import of_comparison, of_scale

    lineups = [of_comparison(folder.expanduser())] if folder else of_scale(scale)
    # Gradio and Hugging Face's client read these when they are imported.
    os.environ.update(GRADIO_ANALYTICS_ENABLED="False", HF_HUB_DISABLE_TELEMETRY="1")
    from gmulab.play.server import serve

    serve(lineups, port)
