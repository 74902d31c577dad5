"""Second hard links to finished results, from which those that DVC deletes are put back.

`dvc exp run` and a forced checkout or pull delete whatever dvc.lock does not list. So each result has a spare outside
DVC's outputs, and an empty marker inside them. DVC deletes the marker along with the result, while a user who deletes
a result's folder leaves it. That is how the two are told apart.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from gmulab.engine.paths import NEW_RESULTS, RECORD, areas
from gmulab.engine.records import link, task_folders, unused_name, whole_record
from gmulab.storage import digest_of, file_hash, read_document, write_document


def protect(folder: Path) -> None:
    """Give the finished result in `folder` a spare, if the project has DVC."""
    if _has_dvc() and (folder / RECORD).is_file():
        _protect(folder, _key(folder))


def _protect(folder: Path, key: str) -> None:
    area = Path(*folder.parts[:3])
    spare = _spares(area) / key
    marker = _markers(area) / key
    if not marker.exists():
        # Otherwise DVC, having deleted this result, would find its stages up to date and never call Snakemake.
        write_document(Path(NEW_RESULTS), {"latest": key})
        marker.parent.mkdir(exist_ok=True)
        marker.touch()
    if not _origin(spare).exists():
        shutil.rmtree(spare, ignore_errors=True)
        for file in _files(folder):
            link(folder / file, spare / file)
        # This comes last, so that it shows the spare to be whole.
        write_document(_origin(spare), {"folder": str(folder.relative_to(area))})
    elif not (spare / RECORD).samefile(folder / RECORD):
        _share_again(folder, spare)


def restore(scale: str) -> int:
    """Put back the results that DVC has deleted, and return how many. The caller holds the scale's lock."""
    return sum(_restore(area, _spares(area) / key) for area in areas(scale) for key in _unmarked(area))


def refresh(scale: str) -> None:
    """Leave each result with a spare, and free the spares of those that the user deleted. The caller holds the lock."""
    if not _has_dvc():
        return
    restore(scale)
    for area in areas(scale):
        folders = [folder for folder in task_folders(area) if (folder / RECORD).is_file()]
        keys = {_key(folder): folder for folder in folders}
        # Freeing comes first, since the disk may be full.
        for name in _names(_spares(area)):
            spare = _spares(area) / name.removesuffix(".json")
            if spare.name not in keys:
                _remove(spare)
        for name in _names(_markers(area)) - keys.keys():
            (_markers(area) / name).unlink()
        for key, folder in keys.items():
            _protect(folder, key)


def has_results(scale: str) -> bool:
    """Whether anything has been run at `scale`, even if DVC has deleted it."""
    return any(area.is_dir() or _spares(area).is_dir() for area in areas(scale))


def _restore(area: Path, spare: Path) -> bool:
    folder = area / read_document(_origin(spare))["folder"]
    ours = whole_record(spare)
    present = whole_record(folder)
    is_needed = ours is not None and ours != present
    if is_needed:
        # DVC may have put another run of the same task there. The later one gets the place, and both are kept.
        if ours and present and present["finished"] > ours["finished"]:
            folder = unused_name(folder)
        elif folder.exists():
            folder.rename(unused_name(folder))
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(spare, folder)
    _remove(spare)
    protect(folder)
    return is_needed


def _share_again(folder: Path, spare: Path) -> None:
    """DVC replaces a file that has two names by a copy, which would leave the spare taking up room."""
    with suppress(OSError):  # The file system has no hard links, so the spare stays a copy.
        for file in _files(folder):
            temporary = spare / ".partial-link"
            temporary.unlink(missing_ok=True)
            temporary.hardlink_to(folder / file)
            temporary.replace(spare / file)


def _remove(spare: Path) -> None:
    _origin(spare).unlink(missing_ok=True)
    shutil.rmtree(spare, ignore_errors=True)


def _unmarked(area: Path) -> list[str]:
    """The keys of the spares whose markers are gone."""
    keys = {name.removesuffix(".json") for name in _names(_spares(area)) if name.endswith(".json")}
    return sorted(key for key in keys - _names(_markers(area)) if not key.startswith(".partial-"))


def _key(folder: Path) -> str:
    """It differs for a run that is redone, so that a marker in dvc.lock stands for only the run that it came with."""
    return digest_of(str(folder), file_hash(folder / RECORD))


def _files(folder: Path) -> list[Path]:
    return [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]


def _names(folder: Path) -> set[str]:
    return set(os.listdir(folder)) if folder.is_dir() else set()  # noqa: PTH208 (there are tens of thousands)


def _has_dvc() -> bool:
    return Path(".dvc").is_dir()


def _spares(area: Path) -> Path:
    return area.parent / ".spares" / area.name


def _markers(area: Path) -> Path:
    return area / ".markers"


def _origin(spare: Path) -> Path:
    """The file that says which folder `spare` belongs in."""
    return spare.with_suffix(".json")
