"""results/recorded: studies' metrics, frozen with their settings and provenance so that they can be kept in git."""

from pathlib import Path
from typing import Any

from gmulab.engine.metrics import RECORDED, SCALES_BY_SIZE, gathered, read_provenance, read_rows
from gmulab.engine.paths import METRICS, PROVENANCE
from gmulab.engine.swap import write_together
from gmulab.errors import GmulabError, did_you_mean
from gmulab.runs.pieces import Metrics, joined
from gmulab.storage import document_text


def record_studies(scale: str, studies: list[str], replace: bool, add: bool = False) -> dict[str, dict[str, Any]]:
    """Record `studies`, or else all that have metrics at `scale`. If one of them cannot be recorded, none is.

    With `add`, a study's record keeps its other scales, and the experiments, arms and seeds that were not run.
    """
    if add and (replace or not studies):
        raise GmulabError("--add needs the name of a study, and cannot be given with --replace.")
    if scale == RECORDED:
        raise GmulabError(f'"{RECORDED}" is where results are recorded to. Name the scale that they were run at.')
    available = gathered(scale)
    if not available:
        raise GmulabError(f"results/{scale} has no finished study. Run `snakemake all --config scale={scale}` first.")
    for study in set(studies) - set(available):
        raise GmulabError(f'results/{scale} has no finished study "{study}"{did_you_mean(study, available)}')
    provenances = {study: read_provenance(Path("results", scale, study)) for study in studies or available}
    recorded = gathered(RECORDED)
    texts = {}
    for study, provenance in provenances.items():
        folder = _folder_for(study, scale, recorded, add)
        if folder in recorded and add:
            metrics, provenance = _added(scale, study, folder)
        else:
            if folder in recorded and not replace:
                _refuse_a_loss(scale, study, folder)
            metrics = Path("results", scale, study, METRICS).read_bytes().decode()
        texts[f"{folder}/{METRICS}"] = metrics
        texts[f"{folder}/{PROVENANCE}"] = document_text(provenance)
    write_together(Path("results", RECORDED), texts)
    return provenances


def _folder_for(study: str, scale: str, recorded: list[str], add: bool) -> str:
    further = f"{study}-{scale}"
    if further in recorded:
        return further
    if add and study in recorded and read_provenance(Path("results", RECORDED, study))["scale"] != scale:
        return further
    return study


def _added(scale: str, study: str, folder: str) -> tuple[str, dict[str, Any]]:
    old = Metrics(Path("results", RECORDED, folder))
    new = Metrics(Path("results", scale, study))
    try:
        return joined(old, new)
    except GmulabError as error:
        raise GmulabError(f"{study} cannot be recorded in pieces: {error}. Run all of it, and omit --add.") from error


def _refuse_a_loss(scale: str, study: str, folder: str) -> None:
    try:
        old_scale = read_provenance(Path("results", RECORDED, folder))["scale"]
    except GmulabError as error:
        raise GmulabError(f"the record of {study} cannot be read ({error}) To replace it, add --replace.") from error
    remedy = "To replace it, add --replace. To keep it as well, name the study and give --add."
    if old_scale in SCALES_BY_SIZE and scale in SCALES_BY_SIZE[: SCALES_BY_SIZE.index(old_scale)]:
        raise GmulabError(f"the record of {study} is of the larger scale {old_scale}. {remedy}")
    lost = _runs(RECORDED, folder) - _runs(scale, study)
    if lost:
        example = ", ".join(filter(None, min(lost)))
        raise GmulabError(
            f"the record of {study} has {len(lost)} results that the scale {scale} lacks, such as ({example}). {remedy}"
        )


def _runs(scale: str, study: str) -> set[tuple[str, ...]]:
    rows = read_rows(Path("results", scale, study, METRICS))
    return {(row["dataset"], row["setting"], row["model"], f"seed {row['seed']}") for row in rows}
