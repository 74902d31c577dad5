"""The command from start to finish."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gmulab.data.account import printable
from gmulab.data.images.depth import Ranges
from gmulab.data.images.folder import class_of, list_classes, why_left_out
from gmulab.data.listing import as_text
from gmulab.errors import GmulabError
from gmulab.robustness import trials
from gmulab.robustness.adapting import Adapter, check_adaptable, is_harmed, set_apart, setting_to_save
from gmulab.robustness.advice import Circumstances, next_steps
from gmulab.robustness.batch_norm import has_batch_norm
from gmulab.robustness.feeding import Feeder
from gmulab.robustness.folder import Folder, sample, shuffled, survey
from gmulab.robustness.guessing import guessing_warnings
from gmulab.robustness.model import Model
from gmulab.robustness.model_files import open_model
from gmulab.robustness.options import Options
from gmulab.robustness.output import ADAPTED, PAGE, TABLE, check_folder, claimed_folder, write_results
from gmulab.robustness.page import (
    adapted_sentences,
    clean_sentence,
    corrupted_sentences,
    page,
    standard_means,
    table_text,
)
from gmulab.robustness.preparing import Prepared, prepare
from gmulab.robustness.scales import HOW_TO_GIVE, Scale
from gmulab.robustness.scoring import (
    CLEAN,
    Hits,
    RivalDiffersError,
    Scorer,
    Setting,
    settings_of,
    strength_warnings,
    suite_for,
)
from gmulab.storage import atomic

# The advice looks at this many images to tell what kind they are.
EXAMPLES = 32


def run(model_path: Path, images: Path, out: Path, options: Options) -> None:
    # A model from timm has no file.
    inputs = [path for path in (model_path, options.classes and Path(options.classes).expanduser()) if path]
    inputs = [path for path in inputs if path.exists()]
    check_folder(out, images, inputs, options.save)
    files, classes, left_out = list_classes(images)
    prepared = prepare(open_model(model_path), files, classes, options)
    shape = prepared.feeder.shape
    suite = options.suite or suite_for(shape)
    settings = settings_of(suite, options.corruptions, options.severities)

    apart: list[str] = []
    if options.adapt:
        check_adaptable(prepared.feeder.model)
        apart, files = set_apart(files, options.limit, options.seed)
    chosen = sample(files, options.limit, options.seed)
    folder = _survey(images, chosen, left_out, prepared, options, prepared.feeder.model.ranges)
    _check_ranges(prepared.feeder.model, folder)
    labels = _labels(folder, prepared)
    drawn = f", drawn at random from {len(files):,} files" if len(chosen) < len(files) else ""
    notes = [
        f"{len(labels):,} images of {len(set(labels)):,} classes{drawn}.",
        f"Folders are matched to the model's outputs {prepared.rule}.",
        *folder.notes,
    ]
    unlabelled = _survey(images, apart, left_out, prepared, options, folder.ranges) if apart else None
    if unlabelled:
        notes.append(f"The model adapts to {len(unlabelled.files)} other images, whose labels are not used.")
    warnings = strength_warnings(suite, shape)
    print("\n".join(map(printable, [*notes, *warnings])) + why_left_out(left_out), flush=True)

    # The report shows one of the images, so the permissions of each file count, and not only those of its folder.
    sources = [*inputs, *(images / name for name in (*folder.files, *apart))]
    with claimed_folder(out, sources):
        # Another command may have written there since the first look.
        check_folder(out, images, inputs, options.save)
        feeder, finding = _try_on_clean_images(prepared, folder, files, options)
        adapter = None
        if unlabelled:
            adapter = Adapter(feeder, unlabelled.read(slice(None)), suite, options.seed, options.strength)
        scorer = Scorer(feeder, suite, options.seed, feeder.model.most, progress=True, adapted=adapter)
        clean = scorer.score(folder.read, labels, shape, [CLEAN])
        accuracy = float(clean.plain.mean())
        scale_note = _scale_note(feeder, prepared.scale_source, finding)
        opening = clean_sentence(accuracy, len(labels))
        outputs = feeder.classes() or len(prepared.numbers)
        doubts = guessing_warnings(round(accuracy * len(labels)), len(labels), outputs, feeder.model)
        if finding and finding.rivals:
            print("Clean accuracy leaves several scales, so the corrupted images are scored on each.", flush=True)
            corrupted = _score_on_each_scale(feeder, finding.rivals, scorer, folder, labels, settings)
            print(scale_note, opening, *doubts, sep="\n")
        else:
            # The clean accuracy is printed first, so that a wrong option shows before the corruptions are scored.
            print(scale_note, opening, *doubts, sep="\n", flush=True)
            corrupted = scorer.score(folder.read, labels, shape, settings)
        hits = clean + corrupted
        scores = hits.table()
        conclusions = corrupted_sentences(hits, suite)
        if adapter:
            conclusions += adapted_sentences(hits, suite)
            conclusions.append(_mismatch_sentence(adapter, scorer, scores, folder, labels))
        circumstances = Circumstances(
            examples=folder.read(slice(EXAMPLES)),
            scored=len(labels),
            is_sample=len(chosen) < len(files),
            near_guessing=bool(doubts),
            suite_misfits=bool(warnings),
            has_our_layer=feeder.model.has_our_layer,
            can_adapt=has_batch_norm(feeder.model.module) and not feeder.model.is_head,
        )
        steps = next_steps(scores, options, circumstances)

        means = standard_means(scores, suite)
        record = asdict(options) | {
            "suite": suite,
            "strength": adapter and adapter.strength,
            "pixel_scale": None if feeder.model.takes_bytes else asdict(feeder.scale),
            "pixel_scale_source": prepared.scale_source or "clean accuracy",
            "mean_accuracy": means.mean() if len(means) else None,
            "mean_of": sorted(means.index),
            "notes": [*notes, scale_note],
            "warnings": [*warnings, *doubts],
            "next_steps": steps,
            "left_out": left_out,
            "model": as_text(model_path),
            "images": as_text(images),
            "example": as_text(folder.files[0]),
        }
        html = page(scores, circumstances.examples[0], [opening, *conclusions], record)
        write_results(out, scores.to_csv(index=False), html, record)
        to_save = setting_to_save(settings)
        saves = options.save and not is_harmed(hits, to_save)
        if adapter and saves:
            with atomic(out / ADAPTED) as partial:
                adapter.save(partial, to_save, prepared.classes, prepared.crop)
    print("", table_text(scores), "", *conclusions, sep="\n")
    print("", "What to do next:", *(f"- {step}" for step in steps), sep="\n")
    print(f"\nReport: {as_text(out / PAGE)}\nEvery score: {as_text(out / TABLE)}")
    if saves:
        print(f"The model, adapted to {_in_words(to_save)}: {as_text(out / ADAPTED)}")
    elif options.save:
        raise GmulabError(f"adapting to {_in_words(to_save)} made the model worse, so it was not saved.")


def _in_words(setting: Setting) -> str:
    return "the images as they are" if setting == CLEAN else f"{setting.corruption} at severity {setting.severity}"


def _mismatch_sentence(
    adapter: Adapter, scorer: Scorer, scores: pd.DataFrame, folder: Folder, labels: np.ndarray
) -> str:
    """What it costs to adapt to one kind of image and then meet clean ones."""
    corrupted = scores[1:]
    best = corrupted.iloc[(corrupted.accuracy_adapted - corrupted.accuracy).argmax()]
    setting = Setting(best.corruption, int(best.severity))
    scorer = replace(scorer, predict=lambda images: adapter(setting, images), adapted=None, progress=False)
    accuracy = scorer.score(folder.read, labels, folder.shape, [CLEAN]).plain.mean()
    return (
        f"An adapted model is for its own kind of image. Adapted to {_in_words(setting)}, where adapting did best, it "
        f"scores {accuracy:.1%} on clean images."
    )


def _survey(
    images: Path,
    names: list[str],
    left_out: dict[str, str],
    prepared: Prepared,
    options: Options,
    ranges: Ranges | None,
) -> Folder:
    shape = prepared.feeder.shape
    resampling = prepared.resampling
    resizing = None if options.crop or options.image_size else prepared.feeder.model.resizing
    choices: dict[str, Any] = {"crop": None if resizing else prepared.crop, "grey": options.grey}
    return survey(images, names, left_out, shape, resampling=resampling, ranges=ranges, resizing=resizing, **choices)


def _check_ranges(model: Model, folder: Folder) -> None:
    """Refuse images of more than 8 bits if the export does not say which values were black and white in training.

    Exports from earlier releases do not store that.
    """
    if model.is_ours and model.metadata and model.ranges is None and folder.ranges:
        raise GmulabError(
            "some images have more than 8 bits, and this export does not say how training scaled such images. "
            "Run `gmulab export` again, or give the comparison's folder."
        )


def _labels(folder: Folder, prepared: Prepared) -> np.ndarray:
    return np.array([prepared.numbers[class_of(name)] for name in folder.files])


def _try_on_clean_images(
    prepared: Prepared, folder: Folder, files: list[str], options: Options
) -> tuple[Feeder, trials.Finding | None]:
    """Use clean images to find the pixel scale and to check the order of the classes, where those are not known.

    The results are the feeder with its scale, and how the scale was found, which is None if it was declared. These
    trials may read more images than --limit allows for scoring.
    """
    feeder = prepared.feeder
    if prepared.scale_source and not prepared.order_is_assumed:
        return feeder, None
    count = trials.CHECK_IMAGES if prepared.scale_source else trials.MOST_IMAGES
    # --limit shuffles with the same seed, so this sample starts with images that are known to be readable.
    names = shuffled(files, options.seed)[:count]
    drawn = _survey(folder.path, names, {}, prepared, options, folder.ranges)
    trial = trials.Trial(drawn, _labels(drawn, prepared))
    finding = None
    if not prepared.scale_source:
        print(f"Trying pixel scales on up to {len(drawn.files):,} clean images. --normalize skips this.", flush=True)
        finding = trials.find_scale(feeder, trial)
        feeder = replace(feeder, scale=finding.best)
    if prepared.order_is_assumed:
        trials.check_class_order(feeder, trial, prepared.rule)
    return feeder, finding


def _score_on_each_scale(
    feeder: Feeder, rivals: Sequence[Scale], scorer: Scorer, folder: Folder, labels: np.ndarray, settings: list[Setting]
) -> Hits:
    """The scores, provided that it makes no difference whether the scale is the feeder's or one of its `rivals`."""
    scorer = replace(scorer, rivals=[replace(feeder, scale=scale) for scale in rivals])
    try:
        # The clean accuracy must agree too, though it is already known for the feeder.
        replace(scorer, adapted=None).score(folder.read, labels, folder.shape, [CLEAN])
        return scorer.score(folder.read, labels, folder.shape, settings)
    except RivalDiffersError as error:
        raise GmulabError(
            "the model's file does not give the scale of its pixels, and clean accuracy cannot tell "
            f"{feeder.scale.as_options()} from {rivals[error.rival].as_options()}, yet their scores differ "
            f"({error.setting.corruption}, severity {error.setting.severity}). {HOW_TO_GIVE}"
        ) from None


def _scale_note(feeder: Feeder, source: str | None, finding: trials.Finding | None) -> str:
    note = "Pixels are given as bytes" if feeder.model.takes_bytes else f"Pixels are {feeder.scale.in_words()}"
    if feeder.scale.bgr:
        note += ", with blue first"
    if finding is None:
        return note + (", as the model's file declares." if source == "file" else ".")
    note += f". The model's file gives no scale, so this one was found by trial. {finding.evidence}"
    if finding.rivals:
        others = "; ".join(scale.as_options() for scale in finding.rivals)
        note += f" These give the same corrupted scores, to within a point: {others}."
    return note
