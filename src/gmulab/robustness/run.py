"""The command from start to finish."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gmulab.data.account import printable
from gmulab.data.image_folder import class_of, list_classes, why_left_out
from gmulab.data.listing import as_text
from gmulab.data.storage import read_document, write_document, write_text
from gmulab.errors import GmulabError
from gmulab.robustness.classes import match_classes, read_class_names
from gmulab.robustness.feeding import feeder_for
from gmulab.robustness.folder import sample, survey
from gmulab.robustness.model_files import open_model
from gmulab.robustness.page import clean_sentence, corrupted_sentence, page, table_text
from gmulab.robustness.scoring import CLEAN, Scorer, settings_of, suite_for, warn_of_strengths

MARKER, TABLE, PAGE = "robustness.json", "robustness.csv", "index.html"


@dataclass(frozen=True)
class Options:
    """The command's options, which its help explains."""

    classes: str | None
    normalize: str | None
    mean: str | None
    std: str | None
    image_size: int | None
    crop: float | None
    grey: bool
    suite: str | None
    corruptions: Sequence[str] | None
    severities: Sequence[int] | None
    limit: int | None
    batch_size: int
    seed: int


def run(model_path: Path, images: Path, out: Path, options: Options) -> None:
    _check_folder(out, images)
    files, classes, left_out = list_classes(images)
    model = open_model(model_path)
    feeder = feeder_for(model, options.image_size, options.normalize, options.mean, options.std)
    suite = options.suite or suite_for(feeder.shape)
    settings = settings_of(suite, options.corruptions, options.severities)
    warn_of_strengths(suite, feeder.shape)

    outputs = feeder.classes()
    if len(classes) != outputs:  # An empty folder counts only where it holds a class's place.
        classes = sorted(set(map(class_of, files))) or classes
    names = read_class_names(Path(options.classes)) if options.classes else model.classes
    numbers, rule = match_classes(classes, outputs, names, prefer_sorted=model.is_ours)
    chosen = sample(files, options.limit, options.seed)
    folder = survey(images, chosen, left_out, feeder.shape, crop=options.crop, grey=options.grey, ranges=model.ranges)
    labels = np.array([numbers[class_of(name)] for name in folder.files])
    drawn = f", drawn at random from {len(files):,} files" if len(chosen) < len(files) else ""
    notes = [
        f"{len(labels):,} images of {len(set(labels)):,} classes{drawn}.",
        f"Folders are matched to the model's outputs {rule}.",
        *folder.notes,
        feeder.scale,
    ]
    print("\n".join(map(printable, notes)) + why_left_out(left_out), flush=True)
    _claim(out)

    scorer = Scorer(feeder, suite, options.seed, min(max(options.batch_size, model.fewest), model.most), progress=True)
    # The clean images go first, so that a wrong setting shows before the long work.
    clean = scorer.score(folder.read, labels, folder.shape, [CLEAN])
    accuracy = clean.accuracy.iloc[0]
    summary = [clean_sentence(accuracy, len(labels)), *_doubts(accuracy, outputs or len(classes))]
    print(*summary, sep="\n", flush=True)
    scores = pd.concat([clean, scorer.score(folder.read, labels, folder.shape, settings)], ignore_index=True)
    summary.append(corrupted_sentence(scores, suite))

    record = asdict(options) | {"suite": suite, "notes": notes, "left_out": left_out}
    record |= {"model": as_text(model_path), "images": as_text(images), "example": as_text(folder.files[0])}
    write_text(out / TABLE, scores.to_csv(index=False))
    write_text(out / PAGE, page(scores, folder.read(slice(1))[0], summary, record))
    write_document(out / MARKER, record)
    print("", table_text(scores), "", summary[-1], sep="\n")
    print(f"\nReport: {as_text(out / PAGE)}\nEvery score: {as_text(out / TABLE)}")


def _doubts(accuracy: float, classes: int) -> list[str]:
    if accuracy > 1 / classes + 0.1:
        return []
    return [
        f"That is little better than guessing, which scores {1 / classes:.1%}. "
        "Check the order of the classes (--classes) and the scale of the pixels (--normalize)."
    ]


def _check_folder(out: Path, images: Path) -> None:
    if images.is_dir() and out.resolve().is_relative_to(images.resolve()):
        raise GmulabError(f"--out {out} is inside the image folder, where it would count as a class. Choose another.")
    taken = [name for name in (MARKER, TABLE, PAGE) if (out / name).exists()]
    if taken and not _is_ours(out):
        raise GmulabError(f"{out} has {' and '.join(taken)}, which this command did not write. Choose another --out.")


def _is_ours(out: Path) -> bool:
    try:
        read_document(out / MARKER)
    except GmulabError:
        return False
    return True


def _claim(out: Path) -> None:
    """Mark `out` as ours, which also proves that it can be written. An earlier result stays until it is replaced."""
    try:
        write_document(out / MARKER, read_document(out / MARKER) if _is_ours(out) else {})
    except OSError as error:
        raise GmulabError(f"--out {out} cannot be used as a folder: {error.strerror}. Choose another.") from None
