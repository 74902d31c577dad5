"""The `gmulab` command."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from gmulab.compare.command import compare
from gmulab.config.load import load_config
from gmulab.config.project import lay_out
from gmulab.config.recorded import RECORDED, freeze, gathered
from gmulab.engine.locks import busy_message, try_lock
from gmulab.engine.status import duration, scales_with_results, study_status, unplanned_folders
from gmulab.errors import GmulabError
from gmulab.studies.plan import Plan

app = typer.Typer(
    help="Reproduce the GMU and separability papers, then use what holds up on your own data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Scale = Annotated[str | None, typer.Option(help="One scale. By default, each that has results.")]
_MOST_FAILURES_SHOWN = 10

app.command()(compare)


@app.command()
def status(scale: Scale = None) -> None:
    """Show each study's runs that are done, failed and to do, and the compute left."""
    _require_project()
    for name in [scale] if scale else scales_with_results() or [load_config().settings.scale]:
        plan = Plan(load_config({"scale": name}))
        states = {study: study_status(plan, study) for study in plan.studies}
        width = max(map(len, ["study", *states]))
        print(f"Scale: {name}\n{'study':{width}}  {'':5} {'done':>6} {'failed':>6} {'to do':>6}  compute left (rough)")
        for study, state in states.items():
            groups = (state.done, [task for task, _, _ in state.failed], state.to_do)
            runs, others = (
                " ".join(f"{sum((task.rule == 'train') == trains for task in group):6}" for group in groups)
                for trains in (True, False)
            )
            on_cpu, with_gpu = state.seconds_left()
            left = f"{duration(on_cpu)} on one core, or {duration(with_gpu)} with a GPU" if on_cpu else "none"
            print(f"{study:{width}}  runs  {runs}  {left}\n{'':{width}}  other {others}")
            for task, error, log in state.failed[:_MOST_FAILURES_SHOWN]:
                print(f"  failed: {task.name}: {error}\n    log: {log}")
            if (hidden := len(state.failed) - _MOST_FAILURES_SHOWN) > 0:
                print(f"  and {hidden} more failures, under logs/{name}")


@app.command()
def prune(scale: Scale = None, yes: Annotated[bool, typer.Option("--yes", help="Delete them.")] = False) -> None:
    """List the results that config/ no longer refers to. With --yes, delete them."""
    _require_project()
    count = size = 0
    for name in [scale] if scale else scales_with_results():
        folders, lock = unplanned_folders(name), try_lock(name)
        if yes and lock is None:
            raise GmulabError(busy_message(name))
        for folder in folders:
            print(folder)
            count, size = count + 1, size + sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            if yes:
                shutil.rmtree(folder)
    print(f"{'Deleted' if yes else 'Found'} {count} unused result folders, {size / 1e6:.1f} MB.")
    if count and not yes:
        print("Results made with --config or by other versions of the code are among them. --yes deletes them all.")


@app.command()
def record(
    scale: Annotated[str, typer.Argument(help="The scale that was run, such as workstation.")],
    studies: Annotated[list[str] | None, typer.Argument(help="By default, each that has finished.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Also replace records that are of a larger scale, or have more results.")
    ] = False,
) -> None:
    """Freeze the metrics that Snakemake last gathered at SCALE into results/recorded, to be kept in git."""
    _require_project()
    usual = load_config({"scale": scale}).usual_studies()
    for study, made in freeze(scale, studies or [], replace).items():
        print(
            f"Recorded {study}, "
            + (f"whose last run ended at {made['finished']}" if made["finished"] else "with no runs")
        )
    if left := [] if studies else [name for name in usual if name not in gathered(scale)]:
        print(f"Not finished, and so left as they were: {', '.join(left)}")
    print(f"`snakemake figures/{RECORDED}/index.html` draws the record.")


@app.command()
def init(folder: Path) -> None:
    """Lay out the workflow and its config in FOLDER, to run it outside a checkout."""
    lay_out(folder)
    print(f"Ready. In {folder}, run `snakemake all`, or `git init` and then `dvc repro`.")


def _require_project() -> None:
    if not Path("config/studies").is_dir():
        raise GmulabError("there is no config/studies here. Run this in a checkout, or in a folder from `gmulab init`.")


def main() -> None:
    try:
        app()
    except GmulabError as error:
        sys.exit(f"gmulab: {error}")
