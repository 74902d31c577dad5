"""A project folder: the workflow and its config, for use with an installed gmulab."""

import zipfile
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from gmulab.config.merging import carry_edits
from gmulab.data.storage import FORMAT_VERSION, atomic, check_version, write_text
from gmulab.engine.paths import workflow_root
from gmulab.errors import GmulabError

# hatch_build.py reads the same list, so that a wheel carries these files.
CONTENTS = Path(__file__).with_name("project_files.txt").read_text().split()
# The files as they were laid out, from which an upgrade tells the user's edits. The first release left no such copy.
ORIGINALS, _FIRST_RELEASE = ".gmulab-init.zip", Path(__file__).with_name("first_release.zip")
# Outside a checkout, the package's source is not there for DVC to watch.
_SOURCE_DEPENDENCY = "      - src/gmulab\n"


def lay_out(folder: Path) -> None:
    """Copy the workflow into `folder`, without replacing anything."""
    if folder.exists() and not folder.is_dir():
        raise GmulabError(f"{folder} is a file. Choose a folder.")
    if taken := [name for name in (*CONTENTS, "slurm") if (folder / name).exists() or (folder / name).is_symlink()]:
        raise GmulabError(
            f"{folder} already has {', '.join(taken)}. Choose a new or empty folder, or add --upgrade to update it."
        )
    for name, text in (files := _shipped()).items():
        write_text(folder / name, text)
    (folder / "slurm").symlink_to("profiles/slurm")
    _save_originals(folder, files)


def upgrade(folder: Path) -> Iterator[str]:
    """Bring the files in `folder` up to date, with the user's edits, and say what happens to each."""
    if not ((folder / "Snakefile").is_file() and (folder / "config/studies").is_dir()):
        raise GmulabError(f"{folder} has no Snakefile and config/studies, so `gmulab init` did not make it.")
    if folder.resolve() == workflow_root().resolve():
        raise GmulabError(f"{folder} is gmulab's own checkout. Update it with git.")
    originals, files = _read_originals(folder), _shipped()
    for name in sorted({*originals, *files}):
        if (old := originals.get(name)) != (new := files.get(name)) and (said := _upgrade(folder, name, old, new)):
            yield f"{name}: {said}"
    _save_originals(folder, files)


def _upgrade(folder: Path, name: str, old: str | None, new: str | None) -> str | None:
    path, is_workflow = folder / name, name == "Snakefile" or name.endswith(".smk")
    mine = path.read_text("utf-8", "surrogateescape") if path.exists() else None
    if mine == new or (mine is None and old is not None):
        return None
    if new is None:
        if mine != old:
            return "no longer used, and left because you edited it"
        path.unlink()
        return "removed"
    if mine == old:
        write_text(path, new)
        return "added" if old is None else "updated"
    merged = None if old is None or mine is None else carry_edits(old, mine, new, is_workflow)
    if merged is None and not is_workflow:
        write_text(offered := _unused(path, "new"), new)
        return f"left as it is, since you changed the same lines as gmulab did. The new version is {offered.name}."
    path.rename(backup := _unused(path, "orig"))
    path.write_text(merged or new, "utf-8", "surrogateescape")
    if merged is None:
        return f"REPLACED, since you changed lines that no longer exist. Redo your edits, which are in {backup.name}."
    return f"updated, with your edits. Your earlier version is {backup.name}."


def _unused(path: Path, suffix: str) -> Path:
    return next(free for n in count() if not (free := path.with_name(f"{path.name}.{suffix}{n or ''}")).exists())


def _shipped() -> dict[str, str]:
    root = workflow_root()
    paths = [path for name in CONTENTS for path in (root / name, *sorted((root / name).rglob("*"))) if path.is_file()]
    return {str(path.relative_to(root)): path.read_text("utf-8").replace(_SOURCE_DEPENDENCY, "") for path in paths}


def _save_originals(folder: Path, files: Mapping[str, str]) -> None:
    with atomic(folder / ORIGINALS) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.comment = str(FORMAT_VERSION).encode()
        for name, text in files.items():
            # With no date, the same files give the same archive.
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)


def _read_originals(folder: Path) -> dict[str, str]:
    path = folder / ORIGINALS if (folder / ORIGINALS).exists() else _FIRST_RELEASE
    try:
        with zipfile.ZipFile(path) as archive:
            version, files = int(archive.comment), {name: archive.read(name).decode() for name in archive.namelist()}
    except (zipfile.BadZipFile, ValueError):
        raise GmulabError(f"{path} is damaged, so your edits cannot be told from gmulab's. Restore it.") from None
    check_version(version, path)
    return {name: text for name, text in files.items() if ".." not in Path(name).parts and not Path(name).is_absolute()}
