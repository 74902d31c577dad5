"""A project folder: the workflow and its config, for use with an installed gmulab."""

import json
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from pathlib import Path

from gmulab.engine.paths import ORIGINALS, workflow_root
from gmulab.errors import GmulabError
from gmulab.permissions import closed_bits, closing_new_files
from gmulab.project.merging import carry_edits
from gmulab.storage import FORMAT_VERSION, atomic, check_version, text_digest, write_text

# hatch_build.py reads the same list, so that a wheel carries these files.
CONTENTS = Path(__file__).with_name("files.txt").read_text().split()
# Outside a checkout, the package's source is not there for DVC to watch.
_SOURCE_DEPENDENCY = "      - src/gmulab\n"
_SLURM_PROFILE = Path("profiles/slurm")


def create_project(folder: Path) -> None:
    """Copy the workflow into `folder`, without replacing anything. It finishes an attempt that was cut short."""
    if folder.exists() and not folder.is_dir():
        raise GmulabError(f"{folder} is a file. Choose a folder.")
    files = _shipped()
    taken = [name for name in (*CONTENTS, "slurm", ORIGINALS) if _is_taken(folder, name, files)]
    if taken:
        raise GmulabError(
            f"{folder} already has {', '.join(taken)}. Choose a new or empty folder, or add --upgrade to update it."
        )
    for name in files.keys() - {"Snakefile"}:
        write_text(folder / name, files[name])
    if not (folder / "slurm").is_symlink():
        (folder / "slurm").symlink_to(_SLURM_PROFILE)
    _save_originals(folder, files)
    # The Snakefile is written last, so that only a complete project has one.
    write_text(folder / "Snakefile", files["Snakefile"])


def _is_taken(folder: Path, name: str, files: Mapping[str, str]) -> bool:
    """Whether `name` holds anything but what an unfinished `create_project` of `files` leaves."""
    path = folder / name
    if path.is_symlink():
        return name != "slurm" or path.readlink() != _SLURM_PROFILE
    if path.is_dir() and any(file.startswith(f"{name}/") for file in files):
        return any(_is_taken(folder, f"{name}/{inner.name}", files) for inner in path.iterdir())
    if not path.exists() or path.name.startswith(".partial-"):
        return False
    if name == ORIGINALS:
        return _read_originals(folder) != files
    return name == "Snakefile" or name not in files or _read(path) != files[name]


def upgrade(folder: Path) -> Iterator[str]:
    """Bring the files in `folder` up to date, with the user's edits, and say what happens to each."""
    if not ((folder / "Snakefile").is_file() and (folder / "config/studies").is_dir()):
        raise GmulabError(f"{folder} has no Snakefile and config/studies, so `gmulab init` did not make it.")
    if folder.resolve() == workflow_root().resolve():
        raise GmulabError(f"{folder} is gmulab's own checkout. Update it with git.")
    files = _shipped()
    originals = _read_originals(folder) if (folder / ORIGINALS).exists() else _first_originals(folder, files)
    for name in sorted({*originals, *files}):
        outcome = _upgrade(folder, name, originals.get(name), files.get(name))
        if outcome:
            yield f"{name}: {outcome}"
    _save_originals(folder, files)


def _upgrade(folder: Path, name: str, old: str | None, new: str | None) -> str | None:
    """Upgrade the file `name`, and return a message on what was done, or None if nothing was.

    `old` and `new` are its text as shipped before and now, or None where it was not shipped. Every write is atomic, and
    a file that an interrupted upgrade has already dealt with is not changed again.
    """
    if old == new:
        return None
    path = folder / name
    mine = _read(path)
    is_special = path.is_symlink() or path.is_dir()
    is_deleted = mine is None and old is not None and not is_special
    if is_deleted or (mine is not None and mine == new):
        return None
    if new is None:
        if mine != old or is_special:
            return "no longer used, and left because you edited it"
        path.unlink()
        return "removed"
    if is_special:
        return f"left as it is, since it is a link or a folder. The new version is {_offer(path, new)}."
    if mine is None or mine == old:
        write_text(path, new)
        return "added" if old is None else "updated"
    return _upgrade_edited(path, old, mine, new)


def _upgrade_edited(path: Path, old: str | None, mine: str, new: str) -> str:
    is_workflow = path.name == "Snakefile" or path.suffix == ".smk"

    def with_edits(edited: str | None) -> str | None:
        return None if not old or edited is None else carry_edits(old, edited, new, is_workflow)

    backup = _beside(path, "orig", lambda text: with_edits(text) == mine)
    if backup.exists():
        # An interrupted upgrade already merged the edits in `backup` into this file. Merging again would mistake
        # gmulab's changes for the user's.
        return f"updated, with your edits. Your earlier version is {backup.name}."
    merged = with_edits(mine)
    if merged is None and not is_workflow:
        return f"left as it is, since you changed the same lines as gmulab did. The new version is {_offer(path, new)}."
    backup = _beside(path, "orig", lambda text: text == mine)
    if not backup.exists():
        with closing_new_files(closed_bits(path, backup)), atomic(backup) as partial:
            shutil.copy2(path, partial)
    with atomic(path) as partial:
        partial.write_text(merged or new, "utf-8", "surrogateescape")
    if merged is None:
        return f"REPLACED, since you changed lines that no longer exist. Redo your edits, which are in {backup.name}."
    return f"updated, with your edits. Your earlier version is {backup.name}."


def _offer(path: Path, new: str) -> str:
    """Put the `new` version beside `path`, and return its name."""
    offered = _beside(path, "new", lambda text: text == new)
    if not offered.exists():
        write_text(offered, new)
    return offered.name


def _beside(path: Path, suffix: str, is_reusable: Callable[[str | None], bool]) -> Path:
    """The first name such as NAME.orig or NAME.orig1 that is free, or whose text `is_reusable`."""
    names = (path.with_name(f"{path.name}.{suffix}{number or ''}") for number in count())
    return next(name for name in names if not os.path.lexists(name) or is_reusable(_read(name)))


def _read(path: Path) -> str | None:
    return path.read_text("utf-8", "surrogateescape") if path.is_file() else None


def _shipped() -> dict[str, str]:
    root = workflow_root()
    paths = [path for name in CONTENTS for path in (root / name, *sorted((root / name).rglob("*"))) if path.is_file()]
    # Running the workflow leaves hidden files there.
    paths = [path for path in paths if not path.match("workflow/.*")]
    return {str(path.relative_to(root)): path.read_text("utf-8").replace(_SOURCE_DEPENDENCY, "") for path in paths}


def _save_originals(folder: Path, files: Mapping[str, str]) -> None:
    with atomic(folder / ORIGINALS) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.comment = str(FORMAT_VERSION).encode()
        for name, text in files.items():
            # With no date, the same files give the same archive.
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)


def _first_originals(folder: Path, files: Mapping[str, str]) -> dict[str, str]:
    """The original files of a project from the first release, which stored no archive of them.

    first_release.json has the length and digest of each original, which is looked for in the file that ships now and in
    the user's file. An original that matches neither is given as empty text.
    """
    originals = {}
    for name, (length, digest) in json.loads(Path(__file__).with_name("first_release.json").read_bytes()).items():
        # Additions at the end of a file, such as a rule, leave its start as it was.
        candidates = (files.get(name, ""), (_read(folder / name) or "")[:length])
        originals[name] = next((text for text in candidates if text_digest(text) == digest), "")
    return originals


def _read_originals(folder: Path) -> dict[str, str]:
    path = folder / ORIGINALS
    try:
        with zipfile.ZipFile(path) as archive:
            version = int(archive.comment)
            files = {name: archive.read(name).decode() for name in archive.namelist()}
    except (zipfile.BadZipFile, ValueError):
        raise GmulabError(f"{path} is damaged, so your edits cannot be told from gmulab's. Restore it.") from None
    check_version(version, path)
    return {name: text for name, text in files.items() if ".." not in Path(name).parts and not Path(name).is_absolute()}
