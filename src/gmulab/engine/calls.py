"""Calls that are planned now and made later, in a job. A function that is named as "module:name" is not imported."""

import ast
import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypedDict

from gmulab.engine.modules import syntax_tree
from gmulab.errors import GmulabError, did_you_mean
from gmulab.references import REFERENCE, resolve

Function = str | Callable[..., object]


class Call(TypedDict):
    """A function, as "module:name", and its keyword arguments, which are JSON."""

    function: str
    options: dict[str, Any]


class Signature(NamedTuple):
    positional: list[str]
    names: set[str]
    required: set[str]
    takes_any: bool


def call(function: Function, /, **options: Any) -> Call:
    """A later `function(context, **options)`, as a task makes, or `function(results, **options)` for an artifact."""
    return checked(function, options, given=1)


def plain_call(function: Function, /, **options: Any) -> Call:
    """A later `function(**options)`."""
    return checked(function, options, given=0)


def hook(function: Function, /, **options: Any) -> Call:
    """A later `function(inputs, more, **options)`, where the trainer gives the first two arguments or three."""
    return checked(function, options, given=3)


def checked(function: Function, options: Mapping[str, Any], given: int) -> Call:
    """The call, once its function is known to exist and to take `options` after its first `given` arguments."""
    reference = function if isinstance(function, str) else f"{function.__module__}:{function.__qualname__}"
    signature = signature_of(reference)
    filled = set(signature.positional[:given])
    unknown = set() if signature.takes_any else options.keys() - signature.names
    if unknown:
        raise GmulabError(
            f'{reference} has no option "{min(unknown)}"{did_you_mean(min(unknown), signature.names - filled)}'
        )
    missing = signature.required - filled - options.keys()
    if missing:
        raise GmulabError(f'{reference} needs the option "{min(missing)}"')
    return {"function": reference, "options": dict(options)}


@cache
def signature_of(reference: str) -> Signature:
    """What a function or class takes. It is read from the source where that shows it, since torch is slow to import."""
    if not REFERENCE.fullmatch(reference):
        raise GmulabError(f'"{reference}" must have the form module:name, and name something at the top level')
    module, name = reference.split(":")
    node = _definition(getattr(syntax_tree(module), "body", []), name)
    is_class = isinstance(node, ast.ClassDef)
    if isinstance(node, ast.ClassDef):
        node = _definition(node.body, "__init__")
    if not isinstance(node, ast.FunctionDef):
        return _inspected(resolve(reference))
    arguments = node.args
    positional = [each.arg for each in (*arguments.posonlyargs, *arguments.args)][is_class:]
    keywords = {each.arg: default for each, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)}
    required = set(positional[: len(positional) - len(arguments.defaults)])
    required.update(keyword for keyword, default in keywords.items() if default is None)
    return Signature(positional, {*positional, *keywords}, required, arguments.kwarg is not None)


def _definition(body: list[ast.stmt], name: str) -> ast.stmt | None:
    return next((node for node in reversed(body) if getattr(node, "name", None) == name), None)


def _inspected(function: Callable[..., object]) -> Signature:
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    positional = [each.name for each in named if each.kind != each.KEYWORD_ONLY]
    required = {each.name for each in named if each.default is each.empty}
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters)
    return Signature(positional, {each.name for each in named}, required, takes_any)
