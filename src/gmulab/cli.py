"""The `gmulab` command."""

import shutil
import signal
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Annotated, Any

import typer

from gmulab.compare.command import compare
from gmulab.config.load import load_config, scale_names
from gmulab.config.overlays import read_overlay
from gmulab.deploy.commands import export, predict
from gmulab.engine import spares
from gmulab.engine.code import code_in
from gmulab.engine.locks import busy_message, try_lock
from gmulab.engine.logs import or_exit
from gmulab.engine.metrics import RECORDED, gathered
from gmulab.engine.paths import areas
from gmulab.engine.resources import collect_garbage_rarely
from gmulab.errors import GmulabError
from gmulab.play.command import play
from gmulab.project.layout import create_project, upgrade
from gmulab.references import in_project
from gmulab.robustness.command import robustness
from gmulab.runs.keep import keep as keep_results
from gmulab.runs.keep import keepable, unplanned
from gmulab.runs.recording import record_studies
from gmulab.runs.reported import reported
from gmulab.runs.status import Reasons, duration, study_status, total_left
from gmulab.runs.trace import trace as trace_results
from gmulab.studies.plan import Plan

app = typer.Typer(
    help="Reproduce the GMU and separability papers, then use what holds up on your own data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Scale = Annotated[str | None, typer.Option(help="One scale. By default, each that has results.")]
ConfigFile = Annotated[Path | None, typer.Option(help="The --configfile that Snakemake is given.")]
_MOST_SHOWN = 10

app.command()(compare)
app.command()(predict)
app.command()(export)
app.command()(robustness)
app.command()(play)


@app.command()
def status(
    scale: Scale = None,
    configfile: ConfigFile = None,
    everything: Annotated[bool, typer.Option("--all", help="List every failed or stale run.")] = False,
) -> None:
    """Show each study's runs that are done, failed and to do, why any is stale, and the compute left."""
    most = None if everything else _MOST_SHOWN
    any_stale = False
    for overrides in _scales(scale, configfile) or [{}]:
        schedule = Plan(load_config(overrides)).schedule
        reasons = Reasons(schedule)
        width = max(map(len, ["study", *schedule.by_study]))
        print(f"Scale: {schedule.scale}")
        print(f"{'study':{width}}  {'':5} {'done':>6} {'failed':>6} {'to do':>6}  compute left (rough)")
        for study in schedule.usual:
            state = study_status(schedule, study)
            groups = (state.done, [task for task, _, _ in state.failed], state.to_do)
            runs, others = (
                " ".join(f"{sum((task.rule == 'train') == trains for task in group):6}" for group in groups)
                for trains in (True, False)
            )
            on_cpu, with_gpu = state.seconds_left(schedule.estimates)
            left = f"{duration(on_cpu)} on one core, or {duration(with_gpu)} with a GPU" if on_cpu else "none"
            print(f"{study:{width}}  runs  {runs}  {left}\n{'':{width}}  other {others}")
            _list([f"  failed: {task.name}: {error}\n    log: {log}" for task, error, log in state.failed], most)
            stale = defaultdict(list)
            for task in state.to_do:
                reason = reasons.why(task) if task.rule == "train" else None
                if reason:
                    stale[reason].append(f"    {task.name}")
            for reason, names in stale.items():
                print(f"  stale, because {reason}:")
                _list(names, most)
            any_stale |= bool(stale)
        print(f"In all: {total_left(schedule)}.")
    if any_stale:
        print("If an edit to the code changed no result, `gmulab keep` carries the runs across it.")


@app.command()
def keep(
    patterns: Annotated[
        list[str] | None, typer.Argument(help="Only folders whose path has one of these, such as runs/*/cnn/.")
    ] = None,
    scale: Scale = None,
    configfile: ConfigFile = None,
    yes: Annotated[bool, typer.Option("--yes", help="Keep them.")] = False,
) -> None:
    """List the results that only an edit to the code has made stale. With --yes, count them as up to date."""
    count = 0
    edits = set()
    for overrides in _scales(scale, configfile):
        schedule = Plan(load_config(_with_requested_studies(overrides))).schedule
        _lock = _writing(schedule.scale) if yes else None
        results = keepable(schedule, patterns or ())
        for result in results:
            print(result.source)
            edits.update(["all that the new release changed"] if result.changed is None else result.changed)
        if yes:
            keep_results(schedule.scale, results)
        count += len(results)
    if edits:
        print("The code has changed in:", *sorted(edits), sep="\n  ")
    print(f"{'Kept' if yes else 'Found'} {count} results whose settings and data are unchanged.")
    if count and not yes:
        print("If you know that the edits change none of them, --yes keeps them. Their records will say so.")


@app.command()
def prune(
    scale: Scale = None,
    configfile: ConfigFile = None,
    yes: Annotated[bool, typer.Option("--yes", help="Delete them.")] = False,
) -> None:
    """List the results that neither config/ nor a table, figure or record needs. With --yes, delete them."""
    count = 0
    size = 0
    for overrides in _scales(scale, configfile):
        # Results that the settings `only` and `exclude` leave out are still wanted, so we plan without those settings.
        variants = ({**overrides, "exclude": []}, {**overrides, "exclude": [], "only": []})
        configs = [load_config(variant) for variant in variants]
        schedules = [Plan(config).schedule for config in configs]
        current = schedules[0].scale
        _lock = _writing(current) if yes else None
        unused = set.intersection(*(set(unplanned(schedule)) for schedule in schedules))
        # A study that runs only on request was not planned, so nothing is known of what it needs.
        unasked = set(configs[0].studies).difference(*(config.chosen_studies() for config in configs))
        unused = {folder for folder in unused if folder.parts[3] not in unasked}
        shown = unused & reported(current)
        if shown:
            print(f"{len(shown)} results of other settings or code stay, since a table or the record came from them.")
        unused -= shown
        savable = unused & {result.source for schedule in schedules for result in keepable(schedule)}
        if savable:
            print(f"Only edits to the code made {len(savable)} of these stale, so `gmulab keep` can save them.")
        for folder in sorted(unused):
            print(folder)
            count += 1
            size += sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            if yes:
                shutil.rmtree(folder)
        if yes:
            spares.refresh(current)
    print(f"{'Deleted' if yes else 'Found'} {count} unused result folders, {size / 1e6:.1f} MB.")
    if count and not yes:
        print("--yes deletes them.")


@app.command()
def trace(
    path: Annotated[Path, typer.Argument(help="A table or figure in figures/, or a study's metrics.csv.")],
    where: Annotated[
        list[str] | None, typer.Argument(help="Only the rows with these values, such as model=gmu_cnn seed=0.")
    ] = None,
    line: Annotated[list[int] | None, typer.Option(help="A line of metrics.csv, whose header is line 1.")] = None,
) -> None:
    """Show the runs behind a figure or a row of metrics, with their settings, data and commit."""
    for each in where or []:
        if "=" not in each:
            raise GmulabError(f'"{each}" must have the form COLUMN=VALUE, such as model=gmu_cnn.')
    print(*trace_results(path, line or (), dict(each.split("=", 1) for each in where or [])), sep="\n")


@app.command()
def record(
    scale: Annotated[str, typer.Argument(help="The scale that was run, such as workstation.")],
    studies: Annotated[list[str] | None, typer.Argument(help="By default, each that has finished.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Also replace records that are of a larger scale, or have more results.")
    ] = False,
    add: Annotated[
        bool, typer.Option("--add", help="Keep the other scales, and the pieces that were not run now.")
    ] = False,
) -> None:
    """Freeze the metrics that Snakemake last gathered at SCALE into results/recorded, to be kept in git."""
    _require_project()
    usual = load_config({"scale": scale}).usual_studies()
    _lock = _writing(RECORDED)
    for study, provenance in record_studies(scale, studies or [], replace, add).items():
        finished = provenance["finished"]
        print(f"Recorded {study}, " + (f"whose last run ended at {finished}" if finished else "with no runs"))
    left = [name for name in usual if name not in gathered(scale)]
    if left and not studies:
        print(f"Not finished, and so left as they were: {', '.join(left)}")
    print(f"`snakemake figures/{RECORDED}/index.html` draws the record.")


@app.command()
def init(
    folder: Path,
    update: Annotated[
        bool, typer.Option("--upgrade", help="Update a folder that an earlier gmulab made, and keep your edits.")
    ] = False,
) -> None:
    """Lay out the workflow and its config in FOLDER, to run it outside a checkout."""
    if not update:
        create_project(folder)
        print(f"Ready. In {folder}, run `snakemake all` for the papers, or `snakemake leaderboard` for your layers.")
        return
    for change in upgrade(folder):
        print(change)
    # A project from an earlier release has no spares: the hard links that restore results that DVC deletes. We make
    # them now, because the user's next command may be DVC's.
    with chdir(folder):
        _at_idle_scales(spares.refresh)
    print(f"{folder} is up to date. There, `gmulab status` says which runs are stale, and `gmulab keep` saves them.")


@app.command(hidden=True)
def digest() -> None:
    """Print a digest of the code of your own layers and models, by which DVC notices an edit to it."""
    own = load_config().settings.model_dump_json(include={"layers", "models"})
    print(code_in(own).digest)


def _scales(scale: str | None, configfile: Path | None) -> list[dict[str, Any]]:
    """The overrides for the scale that was named, or else for each that has results."""
    _require_project()
    overrides = dict(read_overlay(configfile).values) if configfile else {}
    _at_idle_scales(spares.restore)
    stored = filter(spares.has_results, scale_names())
    named = scale or overrides.get("scale")
    return [{**overrides, "scale": name} for name in ([named] if named else stored)]


def _with_requested_studies(overrides: dict[str, Any]) -> dict[str, Any]:
    """Unless `only` is set, add the studies that run only on request and have results."""
    config = load_config(overrides)
    usual = config.usual_studies()
    folders = areas(config.settings.scale)
    requested = [name for name in config.studies if name not in usual and any((at / name).is_dir() for at in folders)]
    return overrides if config.settings.only or not requested else {**overrides, "only": usual + requested}


def _at_idle_scales(action: Callable[[str], object]) -> None:
    """Call `action` with each scale that has results and that no Snakemake is working on, under its lock."""
    for scale in filter(spares.has_results, scale_names()):
        lock = try_lock(scale)
        if lock is not None:
            action(scale)
            lock.release()


def _writing(scale: str) -> object:
    lock = try_lock(scale)
    if lock is None:
        raise GmulabError(busy_message(scale))
    return lock


def _list(lines: list[str], most: int | None) -> None:
    for line in lines[:most]:
        print(line)
    if most and len(lines) > most:
        print(f"    and {len(lines) - most} more, which --all lists")


def _require_project() -> None:
    if not in_project():
        raise GmulabError("there is no config/studies here. Run this in a checkout, or in a folder from `gmulab init`.")


def main() -> None:
    # A label that the terminal cannot show must not end the run.
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    # Left to itself, SIGTERM ends Python at once, and half-written files would stay.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    collect_garbage_rarely()
    or_exit(app)
