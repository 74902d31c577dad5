"""The modules that a call can import, each with a digest. docs/architecture.md says what counts as a change."""

import re
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import NamedTuple

from gmulab.engine.modules import changes_path, locate, read, required_packages, syntax_tree
from gmulab.errors import GmulabError
from gmulab.references import REFERENCE, resolve
from gmulab.storage import digest_of

# These cannot change a result. A download is pinned by its checksum.
PLUMBING = frozenset(
    f"gmulab.{name}"
    for name in (
        "data.account", "data.download", "data.transfer", "errors", "migrations", "permissions", "references",
        "storage", "training.progress",
    )
)  # fmt: skip
# A run records their versions, which are no part of its digest.
_LIBRARIES = frozenset({"numpy", "pandas", "scipy", "sklearn", "torch", "torchvision"})
_IN_JSON = re.compile(f'"({REFERENCE.pattern})"')
_CALLED = re.compile(f'"(?:function|builder|class)": "({REFERENCE.pattern})"')


class Code(NamedTuple):
    digest: str
    modules: Mapping[str, str]


def code_in(text: str) -> Code:
    """The code behind each "module:name" in the JSON `text`."""
    return _code(frozenset(reference.partition(":")[0] for reference in _IN_JSON.findall(text)))


def load_code(text: str) -> Code:
    """Import the code behind the JSON `text`, and only then read it, so that a later edit cannot slip in."""
    for reference in _CALLED.findall(text):
        resolve(reference)
    return code_in(text)


@cache
def _code(roots: frozenset[str]) -> Code:
    named = frozenset(_top(root) for root in roots) - _LIBRARIES - sys.stdlib_module_names
    imported: set[str] = set()
    loaded: set[str] = set()
    pending = {root for root in roots if _top(root) in named or _is_users(_top(root), frozenset())}
    while pending:
        name = pending.pop()
        if name in imported or name in PLUMBING or locate(name) is None:
            continue
        imported.add(name)
        # Importing a module also runs its packages, but not what they put off importing.
        parts = name.split(".")
        for module in (".".join(parts[:length]) for length in range(1, len(parts) + 1)):
            loaded.add(module)
            needs = read(module).imports | (read(module).lazy_imports if module == name else frozenset())
            ours_only = parts[0] == "gmulab"
            pending |= {
                each for each in needs if _top(each) == "gmulab" or (not ours_only and _is_users(_top(each), named))
            }
    _refuse_hidden_imports(loaded)
    digests = {name: _digest(name) for name in sorted(loaded)}
    return Code(digest_of(digests), digests)


def _refuse_hidden_imports(modules: set[str]) -> None:
    """A file that is found only once `sys.path` has been changed would be missing from the digest."""
    own = [name for name in sorted(modules) if _top(name) != "gmulab" and not _is_installed(_top(name))]
    changer = next(filter(changes_path, own), None)
    if changer is None:
        return
    for package in (package for name in own for package in required_packages(syntax_tree(name))):
        if package not in sys.stdlib_module_names and locate(package) is None:
            raise GmulabError(
                f'the module "{changer}" changes sys.path, and "{package}" cannot be found without that, so an edit to '
                f"it would be missed. Remove the change, and import your files as in lib.{package}, or put their "
                "folder in PYTHONPATH."
            )


@cache
def _digest(name: str) -> str:
    return digest_of(read(name).logic)


@cache
def _is_users(package: str, named: frozenset[str]) -> bool:
    """Whether the top-level `package` is a user's own: it is not installed, or was installed with a `named` one."""
    if package in _LIBRARIES or not package.isidentifier() or locate(package) is None:
        return False
    place = _place(package)
    if package in sys.stdlib_module_names:
        return Path.cwd() in (place.parent, place.parent.parent) and place.is_absolute()
    if not _is_installed(package) or package in named:
        return True
    return any(set(_distributions().get(package, ())) & set(_distributions().get(other, ())) for other in named)


_distributions = cache(packages_distributions)


def _is_installed(package: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(_place(package).parts)


def _place(package: str) -> Path:
    spec = locate(package)
    return Path(spec.origin or next(iter(spec.submodule_search_locations or ()), "")) if spec else Path()


def _top(name: str) -> str:
    return name.partition(".")[0]
