"""References of the form "module:name", which identify layers, models, studies and tasks, ours and users' alike."""

import importlib
import re
import sys
import traceback
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gmulab.errors import GmulabError, did_you_mean

REFERENCE = re.compile(r"[^\W\d]\w*(?:\.\w+)*:[^\W\d]\w*")


def is_ours(reference: str) -> bool:
    return reference.startswith("gmulab.")


def in_project() -> bool:
    """Whether the working directory is a checkout, or a folder from `gmulab init`."""
    return Path("config/studies").is_dir()


def use_project_modules() -> None:
    """Make the project's own files importable, as they are in a job, which runs `python -m` in the project's folder."""
    folder = str(Path.cwd())
    if in_project() and folder not in sys.path:
        sys.path.insert(0, folder)


def resolve(reference: str) -> Any:
    """The function or class that `reference` names."""
    module_name, _, name = reference.partition(":")
    use_project_modules()
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            files = get_close_matches(module_name, [file.stem for file in Path().glob("*.py")])
            nearby = did_you_mean(module_name, files)
            raise GmulabError(
                f'there is no module "{module_name}"{nearby}, which {reference} needs. Put it in the project\'s '
                "folder and work there, or install it."
            ) from None
        if is_ours(reference):
            raise
        raise GmulabError(f'the module "{module_name}" cannot be imported: {explain(error)}') from error
    found = getattr(module, name, None)
    if not callable(found):
        known = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        where = getattr(module, "__file__", None) or module_name
        raise GmulabError(f'{where} has no class or function "{name}"{did_you_mean(name, known)}')
    return found


def explain(error: Exception) -> str:
    """An error in a user's code as one line, with the last place in that code that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    elsewhere = (str(Path(__file__).parent), sys.prefix, sys.base_prefix, "<")
    own = [frame for frame in frames if not frame.filename.startswith(elsewhere)]
    place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    kind = "" if isinstance(error, GmulabError) else f"{type(error).__name__}: "
    return f"{kind}{error}{place}"
