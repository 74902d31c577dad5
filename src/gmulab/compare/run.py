"""The comparison from start to finish."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from gmulab.compare.backbone import usable_backbone
from gmulab.compare.folder import WORK, check_folder, mark, set_aside
from gmulab.compare.input_data import InputData, read_input
from gmulab.compare.lineup import CLASSICAL, chosen_models
from gmulab.compare.outputs import write_results
from gmulab.compare.progress import Watcher, showing
from gmulab.compare.splits import splitting
from gmulab.compare.study import metrics_of
from gmulab.compare.tables import BY_DEFAULT
from gmulab.compare.workspace import Prepared, absolute_mirrors, available_cores, prepare, run_snakemake, usual_settings
from gmulab.config.overlays import merge
from gmulab.data.account import account_text, printable
from gmulab.data.checksum import checksum
from gmulab.data.listing import as_text
from gmulab.errors import GmulabError
from gmulab.outputs import claimed
from gmulab.runs.status import StudyStatus
from gmulab.seeds import seeds_of
from gmulab.storage import digest_of


def run(
    data: str,
    out: Path | None,
    reading: Mapping[str, Any],
    options: Mapping[str, Any],
    *,
    width: int | None,
    backbone: str | None,
    cores: int | None,
    read_only: bool,
) -> None:
    """Run `gmulab compare`.

    `reading` has the options for reading the data. `options` has the study's settings, with None for those not given.
    """
    if width and width % 4:
        raise GmulabError(f"--width must be a multiple of 4, one share for each order of GMU, not {width}.")
    if options["metric"] in BY_DEFAULT["regression"]:
        reading = {"problem": "regression", **reading}
    if out is None and not read_only:
        raise GmulabError("name a folder for the results with --out, or add --read-only to see what would be read.")
    settings = {key: value for key, value in options.items() if value}
    if width:
        settings |= {"tables": {"width": width}, "images": {"width": width}}
    if out:
        check_folder(out, Path(data).expanduser())

    input_data = _read(data, reading, out)
    print(account_text(input_data.read), *_warnings(input_data), sep="\n")
    if input_data.images and not read_only:
        backbone = usable_backbone(backbone, merge(usual_settings(), settings))
        settings = merge(settings, {"images": {"backbone": backbone}})
    elif backbone and not input_data.images:
        raise GmulabError("--backbone is for images, and this is a table. Leave it out.")
    chosen = merge(usual_settings(), settings)
    if input_data.table and options.get("models"):
        # Planning would refuse a wrong name too, but would blame the config.
        chosen_models(options["models"], [*CLASSICAL, *chosen["tables"]["models"]], "tables")
    metric = metrics_of(chosen.get("metric"), regression=not input_data.labels)[0]
    seed_list, how = splitting(input_data, seeds_of(chosen["seeds"]), metric)
    if len(seed_list) < len(seeds_of(chosen["seeds"])):
        settings["seeds"] = list(seed_list)
    print(printable(how))
    if out is None or read_only:
        return

    with claimed(out, [Path(input_data.entry["path"])] if "path" in input_data.entry else [], folder=True):
        # Another command may have written here while the data was being read.
        check_folder(out, Path(data).expanduser())
        mark(out)
        work = out.absolute() / WORK
        cores = cores or available_cores()
        prepared = prepare(work, input_data.entry, settings, cores)
        source = _source(input_data.entry, chosen, prepared)
        earlier = set_aside(out, source)
        if earlier:
            print(f"The results of the earlier comparison, with its models, are now in {as_text(earlier)}.")
        status = prepared.status
        print(f"\n{_outlook(status)}")
        tasks = [*status.done, *status.left]
        with showing(Watcher(work, tasks, metric, cores)):
            run_snakemake(work, cores)
        write_results(out, data, input_data, metric, how, tasks, source)
    warnings = _warnings(input_data)
    if warnings:
        print("", *warnings, sep="\n")


def _read(data: str, reading: Mapping[str, Any], out: Path | None) -> InputData:
    with ExitStack() as stack:
        if out and data.startswith("openml:"):
            stack.enter_context(claimed(out, [], folder=True))
            mark(out)
            downloads = out.absolute() / WORK / "downloads"
        else:
            downloads = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        return read_input(data, reading, absolute_mirrors(), downloads)


def _source(entry: Mapping[str, Any], settings: Mapping[str, Any], prepared: Prepared) -> str:
    """A hash of the data and the settings, which tells whether the results in --out are from a different comparison.

    Renaming the data or adding splits does not change it. The hash is stored in users' folders, so any change to what
    is hashed, or to a default setting, makes their next run move their results aside.
    """
    data = {**entry, "path": prepared.checksum}
    if entry["kind"] == "image_folder":
        del data["classes"]  # The checksum covers them, and stored hashes were made without them.
    described = [data, {**settings, "seeds": None}]
    backbone = Path(settings["images"].get("backbone") or "")
    if entry["kind"] == "image_folder" and backbone.is_absolute():
        described.append({"backbone": checksum(backbone)})
    if prepared.own_models:
        described.append(prepared.own_models)
    return digest_of(*described)


def _warnings(input_data: InputData) -> list[str]:
    return [printable(f"Warning: {warning}") for warning in input_data.read["warnings"]]


def _outlook(status: StudyStatus) -> str:
    done = sum(task.rule == "train" for task in status.done)
    to_do = sum(task.rule == "train" for task in status.left)
    if not to_do:
        return f"All {done} networks are already trained." if done else "Fitting the models."
    kept = f" ({done} more are done)" if done else ""
    return f"Training {to_do} networks{kept}. The first to finish will tell how long the rest take on this machine."
