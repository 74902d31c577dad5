"""The definitions that a call can reach, each with a digest. docs/architecture.md says what counts as a change."""

import ast
import hashlib
import importlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from gmulab.engine.source import ON_IMPORT, file_of, module, registry_entries, resolve
from gmulab.engine.syntax import Essence, dotted
from gmulab.errors import GmulabError, did_you_mean

# These cannot change a result. A download is pinned by its checksum.
PLUMBING = frozenset(
    f"gmulab.{name}"
    for name in (
        "data.account",
        "data.download",
        "data.storage",
        "data.transfer",
        "errors",
        "permissions",
        "training.progress",
    )
)
REFERENCE = re.compile(r"gmulab(?:\.\w+)+:\w+")
_QUOTED_REFERENCE = re.compile(f'"({REFERENCE.pattern})"')
_essence = cache(Essence)


class Code(NamedTuple):
    """`definitions` has the digest of each "module:name" that is reached."""

    digest: str
    definitions: Mapping[str, str]


class _Definition(NamedTuple):
    digest: str
    uses: set[str]
    # Its strings, which may name the entries of a registry.
    words: set[str]
    # If it is a registry, the names of its entries.
    entries: Iterable[str] = ()


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def digest_of(*content: object) -> str:
    """Twelve hexadecimal digits that stand for the JSON `content`."""
    return text_digest(json.dumps(content, sort_keys=True))


@cache
def code_in(text: str) -> Code:
    """The code behind each "gmulab.module:function" in the JSON `text`. Its other strings choose from registries."""
    roots = frozenset(_QUOTED_REFERENCE.findall(text))
    return _reach(roots, frozenset(_choices(roots).intersection(text.split('"'))))


def load_code(text: str) -> Code:
    """Import the code behind the JSON `text`, and only then read it, so that a later edit cannot slip in."""
    for root in _QUOTED_REFERENCE.findall(text):
        importlib.import_module(root.partition(":")[0])
    return code_in(text)


def definition_of(reference: str) -> str:
    """Where the function or class "gmulab.module:name" is defined, which is elsewhere if that module imports it."""
    if not REFERENCE.fullmatch(reference):
        raise GmulabError(f'"{reference}" does not name a function of gmulab, as "gmulab.models.cnn:cnn" does')
    start, name = reference.split(":")
    known = module(start).definitions.keys() - {ON_IMPORT}
    if found := sorted(each for each in resolve(start, (name,)) if ":" in each):
        return found[0]
    raise GmulabError(f'{start} has no function "{name}"{did_you_mean(name, known)}')


@cache
def _choices(roots: frozenset[str]) -> set[str]:
    """The names of all entries of the registries that `roots` could reach."""
    return {entry for name in _reach(roots, None).definitions for entry in _definition(name).entries}


@cache
def _reach(roots: frozenset[str], chosen: frozenset[str] | None) -> Code:
    found: dict[str, _Definition] = {}
    pending = {definition_of(root) for root in roots}.union(*(_on_import(root.split(":")[0]) for root in roots))
    while pending:
        name = pending.pop()
        if name not in found and name.split(":")[0] not in PLUMBING:
            found[name] = _definition(name)
            pending |= found[name].uses
        if not pending:
            pending = set(_entries(found, chosen)) - found.keys()
    digests = {name: found[name].digest for name in sorted(found)}
    return Code(digest_of(digests), digests)


def _entries(found: Mapping[str, _Definition], chosen: frozenset[str] | None) -> Iterator[str]:
    """The entries that the registries in `found` may be asked for. If no name is in sight, that is all of them."""
    words = set(chosen or ()).union(*(definition.words for definition in found.values()))
    for name, registry in found.items():
        named = [] if chosen is None else [entry for entry in registry.entries if entry in words]
        yield from (f"{name}[{entry}]" for entry in named or registry.entries)


@cache
def _definition(name: str) -> _Definition:
    start, _, local = name.partition(":")
    local, _, entry = local.removesuffix("]").partition("[")
    statements = module(start).definitions[local]
    entries = registry_entries(statements[0]) if len(statements) == 1 else {}
    if entries and not entry:
        return _Definition(digest_of(local), set(resolve(start, ("Registry",))), set(), tuple(entries))
    parts = [_essence(entries[entry])] if entry else [_essence(each, _is_validated(start, each)) for each in statements]
    links = {".".join(name): sorted(set(resolve(start, name))) for part in parts for name in part.names}
    words = {word for part in parts for word in part.words}
    uses = {target for targets in links.values() for target in targets if ":" in target}
    uses.update(definition_of(word) for word in words if REFERENCE.fullmatch(word))
    return _Definition(digest_of([part.text for part in parts], links), uses | _on_import(start), words)


def _is_validated(start: str, statement: ast.stmt) -> bool:
    """Whether `statement` defines a pydantic model."""
    bases = statement.bases if isinstance(statement, ast.ClassDef) else []
    names = [dotted(base.value if isinstance(base, ast.Subscript) else base) for base in bases]
    for target in (target for name in names if name for target in resolve(start, name)):
        origin, _, local = target.partition(":")
        if _is_validated(origin, module(origin).definitions[local][0]) if local else origin.startswith("pydantic."):
            return True
    return False


@cache
def _on_import(start: str) -> set[str]:
    """The statements that act, rather than define, when the module `start` is imported."""
    loaded, pending = set(), {start}
    while pending:
        if (name := pending.pop()) not in loaded and file_of(name):
            loaded.add(name)
            pending |= {name.rpartition(".")[0], *module(name).imported}
    return {f"{name}:{ON_IMPORT}" for name in loaded if ON_IMPORT in module(name).definitions}
