"""Calls that are planned now and made later, in a job. Neither planning nor checking one imports its function."""

import ast
import builtins
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypedDict

from gmulab.engine.code import definition_of
from gmulab.engine.source import module, registry_entries, resolve
from gmulab.engine.syntax import Function, dotted
from gmulab.errors import GmulabError, did_you_mean

Options = ParamSpec("Options")


class Call(TypedDict):
    """A function, as "gmulab.module:name", and its keyword arguments, which are JSON."""

    function: str
    options: dict[str, Any]


@dataclass(frozen=True)
class _Deferred:
    reference: str

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return resolve_name(self.reference)(*arguments, **options)


@contextmanager
def deferred_imports() -> Iterator[None]:
    """In this block, `from gmulab.module import function` puts the import off until the function is called.

    Editors and mypy see an ordinary import, while Snakemake starts without loading torch.
    """
    importer, real = sys._getframe(2).f_globals, builtins.__import__

    def defer(name: str, caller: Any = None, local: Any = None, names: Any = (), level: int = 0) -> Any:
        if caller is not importer:
            return real(name, caller, local, names, level)
        return SimpleNamespace(**{each: _Deferred(f"{name}:{each}") for each in names or ()})

    builtins.__import__ = defer  # type: ignore[assignment]
    try:
        yield
    finally:
        builtins.__import__ = real


def call(function: Callable[Concatenate[Any, Options], object], /, *_: Options.args, **options: Options.kwargs) -> Call:
    """A later `function(context, **options)`, as a task makes, or `function(results, **options)` for an artifact."""
    return checked(_reference(function), options, given=1)


def plain_call(function: Callable[Options, object], /, *_: Options.args, **options: Options.kwargs) -> Call:
    """A later `function(**options)`."""
    return checked(_reference(function), options, given=0)


def hook(function: Callable[..., object], /, **options: Any) -> Call:
    """A later `function(inputs, more, **options)`, where the trainer gives the first two arguments or three."""
    return checked(_reference(function), options, given=3)


def checked(reference: str, options: Mapping[str, Any], given: int) -> Call:
    """The call, once its function is known to exist and to take `options` after its first `given` arguments."""
    signature = signature_of(reference, options)
    for name in options:
        if signature.names is not None and name not in signature.names:
            known = signature.names - set(signature.positional[:given])
            raise GmulabError(f'{reference} has no option "{name}"{did_you_mean(name, known)}')
    if missing := signature.required - {*signature.positional[:given], *options}:
        raise GmulabError(f'{reference} needs the option "{min(missing)}"')
    return {"function": reference, "options": dict(options)}


def _reference(function: Any) -> str:
    return function.reference if isinstance(function, _Deferred) else f"{function.__module__}:{function.__qualname__}"


class Signature(NamedTuple):
    """`names` is None where any keyword may do, since another library receives them."""

    positional: list[str]
    required: set[str]
    names: set[str] | None


def signature_of(reference: str, options: Mapping[str, Any]) -> Signature:
    """What a function takes, with all that it passes on as `**keywords`. `options` may choose from a registry."""
    return _signature(reference, frozenset(value for value in options.values() if isinstance(value, str)))


@cache
def _signature(reference: str, words: frozenset[str]) -> Signature:
    start, name = definition_of(reference).split(":")
    node: ast.stmt | None = module(start).definitions[name][0]
    if isinstance(node, ast.ClassDef):
        node = next((part for part in node.body if getattr(part, "name", "") == "__init__"), None)
    if not isinstance(node, Function):
        return Signature([], set(), None)
    arguments = node.args
    positional = [each.arg for each in (*arguments.posonlyargs, *arguments.args) if each.arg != "self"]
    required = set(positional[: len(positional) - len(arguments.defaults)])
    keywords = dict(zip((each.arg for each in arguments.kwonlyargs), arguments.kw_defaults, strict=True))
    required.update(keyword for keyword, default in keywords.items() if default is None)
    further = _passed_on(start, node, arguments.kwarg.arg, words) if arguments.kwarg else [set()]
    if not further or None in further:
        return Signature(positional, required, None)
    return Signature(positional, required, {*positional, *keywords}.union(*filter(None, further)))


def _passed_on(start: str, function: Function, keywords: str, words: frozenset[str]) -> list[set[str] | None]:
    """The names that each receiver of the `function`'s `**keywords` takes."""
    taken: list[set[str] | None] = []
    defaults = {each.value for each in ast.walk(function.args) if isinstance(each, ast.Constant)}
    for node in ast.walk(function):
        if isinstance(node, ast.Call) and any(not k.arg and dotted(k.value) == (keywords,) for k in node.keywords):
            for receiver in _receivers(start, node.func, [words, defaults]) or [""]:
                signature = _signature(receiver, words) if ":" in receiver else Signature([], set(), None)
                filled = {*signature.positional[: len(node.args)], *(keyword.arg for keyword in node.keywords)}
                taken.append(None if signature.names is None else signature.names - filled)
    return taken


def _receivers(start: str, callee: ast.expr, choices: list[Any]) -> list[str]:
    """What `callee` may be. From a registry, that is the entry in the first of `choices` to name any."""
    if not isinstance(callee, ast.Subscript):
        return list(resolve(start, name)) if (name := dotted(callee)) else []
    entries = registry_entries(module(start).definitions.get(ast.unparse(callee.value), [ast.Pass()])[0])
    named = next((found for words in choices if (found := entries.keys() & words)), entries)
    return [receiver for name in named for receiver in _receivers(start, entries[name], choices) or [""]]
