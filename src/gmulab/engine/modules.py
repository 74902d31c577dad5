"""Python modules, read without importing them: what each one does, and what it imports."""

import ast
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name, spec_from_file_location
from pathlib import Path
from typing import NamedTuple

from gmulab.engine.paths import PACKAGE
from gmulab.errors import GmulabError
from gmulab.references import REFERENCE
from gmulab.storage import file_hash

_IMPORTERS = ("import_module", "__import__")
_CHANGES_PATH = re.compile(r"sys\.path(\.(insert|append|extend)\(|(\[.*\])? \+?= )|addsitedir\(")


class Module(NamedTuple):
    """`logic` is its code without prose. `imports` may also hold names that turn out not to be modules."""

    logic: str
    imports: frozenset[str] = frozenset()
    # What a package loads when a name is first used: its `__all__`, and what it imports only for type checkers.
    lazy_imports: frozenset[str] = frozenset()


@cache
def locate(name: str) -> ModuleSpec | None:
    """Where the module `name` is, if anywhere. Unlike `find_spec`, this imports none of its packages."""
    if name == "gmulab":
        return spec_from_file_location(name, PACKAGE / "__init__.py")
    if name == "__main__":
        return None  # It is another module in each process.
    package, _, last = name.rpartition(".")
    if not package:
        return PathFinder.find_spec(name) or (None if name in sys.stdlib_module_names else find_spec(name))
    parent = locate(package)
    folders = parent.submodule_search_locations if parent else None
    return PathFinder.find_spec(last, list(folders)) if folders else None


@cache
def syntax_tree(name: str) -> ast.Module | None:
    """The module's statements without their prose, or None if it has no Python source."""
    spec = locate(name)
    if spec is None or not (spec.origin or "").endswith(".py"):
        return None
    try:
        tree = ast.parse(Path(str(spec.origin)).read_bytes())
    except SyntaxError as error:
        raise GmulabError(f"{spec.origin}, line {error.lineno}: {error.msg}") from None
    return _WithoutProse().visit(tree)


@cache
def read(name: str) -> Module:
    spec = locate(name)
    tree = syntax_tree(name)
    if spec is None or spec.origin is None:
        return Module("")
    if tree is None:
        return Module(file_hash(spec.origin))  # It is compiled.
    is_package = spec.submodule_search_locations is not None
    package = name if is_package else name.rpartition(".")[0]
    imports: set[str] = set()
    lazy: set[str] = set()
    for statement in tree.body:
        match statement:
            case ast.If(test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                lazy.update(_imported(statement.body, package))
                imports.update(_imported(statement.orelse, package))
                continue
            case ast.Assign(targets=[ast.Name(id="__all__")]) | ast.AnnAssign(target=ast.Name(id="__all__")):
                lazy.update(f"{name}.{node.value!s}" for node in ast.walk(statement) if isinstance(node, ast.Constant))
        imports.update(_imported([statement], package))
    return Module(_spell(tree), frozenset(imports - {name}), frozenset(lazy if is_package else ()))


@cache
def changes_path(name: str) -> bool:
    tree = syntax_tree(name)
    return tree is not None and bool(_CHANGES_PATH.search(ast.unparse(tree)))


def required_packages(node: ast.AST | None) -> Iterator[str]:
    """The top-level packages that `node` imports, unless it may do without them, or needs them only as a script."""
    match node:
        case ast.Import(names=names):
            yield from (alias.name.partition(".")[0] for alias in names)
        case ast.ImportFrom(module=str(module), level=0):
            yield module.partition(".")[0]
        case ast.If(test=test) if re.search("__main__|TYPE_CHECKING", ast.unparse(test)):
            return
        case ast.AST():
            optional = node.body if isinstance(node, ast.Try) else []
            for child in ast.iter_child_nodes(node):
                if child not in optional:
                    yield from required_packages(child)


def _imported(statements: list[ast.stmt], package: str) -> Iterator[str]:
    """What `statements` import at any depth, or name in a string such as "module:name"."""
    # A relative import from further up fails, as the first of two alternatives in a `try` may.
    depth = len(package.split(".")) if package else 0
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level) if level <= depth:
                source = resolve_name("." * level + (module or ""), package)
                yield source
                yield from (f"{source}.{alias.name}" for alias in names)
            case ast.Constant(value=str(text)) if REFERENCE.fullmatch(text):
                yield text.partition(":")[0]
            case ast.Call(args=[ast.Constant(value=str(text)), *_]) if ast.unparse(node.func).endswith(_IMPORTERS):
                given = [*node.args[1:], *(keyword.value for keyword in node.keywords)]
                anchor = next((each.value for each in given if isinstance(each, ast.Constant)), package)
                with suppress(ImportError):
                    yield resolve_name(text, str(anchor))


class _WithoutProse(ast.NodeTransformer):
    """Removes docstrings, and the text in `raise` statements. Parsing has already removed comments and layout."""

    in_raise = False

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        self.in_raise = True
        self.generic_visit(node)
        self.in_raise = False
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant("") if self.in_raise and isinstance(node.value, str) else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        if self.in_raise:
            return ast.Constant("")
        # Some Python versions leave empty pieces of text in an f-string.
        node.values = [part for part in node.values if getattr(part, "value", None) != ""]
        return self.generic_visit(node)


def _spell(node: object) -> str:
    """Like `ast.dump`, but without empty fields, since those differ between Python versions."""
    if isinstance(node, list):
        return f"[{','.join(map(_spell, node))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = [f"{key}={_spell(value)}" for key, value in ast.iter_fields(node) if value is not None and value != []]
    return f"{type(node).__name__}({','.join(fields)})"
