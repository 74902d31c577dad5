"""Digests of source code that ignore comments, docstrings, annotations and layout."""

import ast
import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gmulab.errors import GmulabError

PACKAGE = Path(__file__).resolve().parents[1]
# Plumbing that cannot change a result. An edit to these should cost no GPU hours.
PLUMBING = frozenset(
    f"gmulab.{name}"
    for name in (
        "data.strict",
        "data.context",
        "data.account",
        "data.download",
        "errors",
        "training.progress",
        "data.storage",
    )
)
_REFERENCE = re.compile(r'"(gmulab(?:\.\w+)+):\w+"')
_IGNORED_FIELDS = frozenset({"returns", "type_comment", "kind"})


def modules_named_in(text: str) -> tuple[str, ...]:
    """The modules of every "gmulab.module:function" reference in the JSON `text`."""
    return tuple(sorted(set(_REFERENCE.findall(text))))


@cache
def code_digest(modules: tuple[str, ...]) -> str:
    """A digest of `modules` and of everything in gmulab that they import, however indirectly."""
    digests: dict[str, str] = {}
    pending = list(modules)
    while pending:
        if (module := pending.pop()) not in digests and module not in PLUMBING:
            digests[module], imported = _inspect(module)
            pending.extend(imported)
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()


def _file(module: str) -> Path | None:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


@cache
def _inspect(module: str) -> tuple[str, tuple[str, ...]]:
    if (file := _file(module)) is None:
        raise GmulabError(f'there is no module "{module}", though the plan refers to it')
    tree = ast.parse(file.read_bytes(), filename=str(file))
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    imported = tuple(name for name in _imports(tree, package) if name.startswith("gmulab."))
    return hashlib.sha256(_spell(tree).encode()).hexdigest(), imported


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = package.rsplit(".", node.level - 1)[0] if node.level else None
            source = ".".join(filter(None, (parent, node.module)))
            if source.partition(".")[0] == "gmulab":
                yield from (f"{source}.{a.name}" if _file(f"{source}.{a.name}") else source for a in node.names)


def _spell(node: object) -> str:
    """Like `ast.dump`, but without empty fields, since those differ between Python versions."""
    if isinstance(node, list):
        return f"[{','.join(_spell(item) for item in node if not _is_docstring(item))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        # Some Python versions leave empty pieces of text in an f-string.
        return "f" + _spell([part for part in node.values if getattr(part, "value", None) != ""])
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.AST):
        fields = ((name, _spell(value)) for name, value in ast.iter_fields(node) if value is not None)
        kept = (f"{name}={text}" for name, text in fields if name not in _IGNORED_FIELDS and text != "[]")
        return f"{type(node).__name__}({','.join(kept)})"
    return ascii(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
