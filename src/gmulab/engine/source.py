"""gmulab's own modules, read without importing them: what each defines, and where each of its names comes from."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from gmulab.engine.syntax import Function, dotted
from gmulab.errors import GmulabError

PACKAGE = Path(__file__).resolve().parents[1]
# The name under which a module's statements that act when it is imported are gathered.
ON_IMPORT = "<on import>"
_NEVER_RUN = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'")


class Module:
    """`definitions` has the top-level statements that bind or alter each name, and `imports` each name's origins.

    An origin is a module, and the names to follow in it.
    """

    def __init__(self, name: str, file: Path) -> None:
        self.name, self._package = name, name if file.name == "__init__.py" else name.rpartition(".")[0]
        self.definitions: dict[str, list[ast.stmt]] = defaultdict(list)
        self.imports: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        self.imported: set[str] = set()
        try:
            tree = ast.parse(file.read_bytes(), filename=str(file))
        except SyntaxError as error:
            raise GmulabError(f"{file}, line {error.lineno}: {error.msg}") from None
        body = [part for statement in tree.body for part in _live(statement)]
        for statement in body:
            self._note_imports(statement)
        for statement in body:
            for bound in self._bound_by(statement):
                self.definitions[bound].append(statement)

    def _note_imports(self, node: ast.AST) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                self.imports[alias.asname or top].add((alias.name if alias.asname else top,))
                self.imported.add(alias.name)
        elif isinstance(node, ast.ImportFrom):
            parent = self._package.rsplit(".", node.level - 1)[0] if node.level else None
            source = ".".join(filter(None, (parent, node.module)))
            for alias in node.names:
                self.imports[alias.asname or alias.name].add((source, alias.name))
                self.imported |= {source, f"{source}.{alias.name}"}
        elif not isinstance(node, ast.expr):
            for child in ast.iter_child_nodes(node):
                self._note_imports(child)

    def _bound_by(self, statement: ast.stmt) -> list[str]:
        if isinstance(statement, Function | ast.ClassDef):
            # A decorator of our own, or one such as `area.register`, may file the definition for others to find.
            roots = [dotted(each.func if isinstance(each, ast.Call) else each) for each in statement.decorator_list]
            return [statement.name, *[ON_IMPORT] * any(self._is_ours(root[0]) for root in roots if root)]
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            names = [part for target in targets for part in ast.walk(target) if isinstance(part, ast.Name)]
            # `TABLE[key] = ...` alters TABLE, and `torch.backends.flag = ...` alters everything.
            return [name.id if self._binds(name) else ON_IMPORT for name in names]
        is_prose = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        return [] if is_prose or _only_imports(statement) else [ON_IMPORT]

    def _binds(self, name: ast.Name) -> bool:
        return name.id != "_" and (isinstance(name.ctx, ast.Store) or name.id in self.definitions)

    def _is_ours(self, name: str) -> bool:
        return name in self.definitions or any(file_of(origin[0]) for origin in self.imports.get(name, ()))


def _live(statement: ast.stmt) -> Sequence[ast.stmt]:
    if isinstance(statement, ast.If) and ast.unparse(statement.test) in _NEVER_RUN:
        return statement.orelse
    return [statement]


def _only_imports(statement: ast.stmt) -> bool:
    parts = statement.body if isinstance(statement, ast.With) else [statement]
    return all(isinstance(part, ast.Import | ast.ImportFrom) for part in parts)


@cache
def file_of(name: str) -> Path | None:
    """The file of a module of gmulab."""
    top, *parts = name.split(".")
    path = PACKAGE.joinpath(*parts)
    files = [path / "__init__.py", path.with_suffix(".py")] if top == "gmulab" else []
    return next((file for file in files if file.is_file()), None)


@cache
def module(name: str) -> Module:
    if (file := file_of(name)) is None:
        raise GmulabError(f'there is no module "{name}"')
    return Module(name, file)


def resolve(start: str, parts: tuple[str, ...], seen: frozenset[object] = frozenset()) -> Iterator[str]:
    """All that the dotted name `parts` may mean in the module `start`.

    Ours are written "module:name", and another library's as a dotted path. A whole module of ours means all it holds.
    """
    if file_of(start) is None:
        yield ".".join((start, *parts))
    elif (start, parts) not in seen:
        source, seen = module(start), seen | {(start, parts)}
        if not parts or parts[0] == "globals":
            for name in {*source.definitions, *source.imports} - {"*"}:
                yield from resolve(start, (name,), seen)
            return
        first, rest = parts[0], parts[1:]
        if first in source.definitions:
            yield f"{start}:{first}"
        for origin, *names in source.imports.get(first, ()):
            yield from _member(origin, (*names, *rest), seen)
        for origin, _ in source.imports.get("*", ()):
            yield from resolve(origin, parts, seen)


def _member(package: str, parts: tuple[str, ...], seen: frozenset[object]) -> Iterator[str]:
    """Like `resolve`, for a name such as `gmulab.nn.conv.GMUConv2d`, whose first parts may be modules."""
    yield from resolve(package, parts, seen)
    if parts and file_of(inner := f"{package}.{parts[0]}"):
        yield from _member(inner, parts[1:], seen)


def registry_entries(statement: ast.stmt) -> dict[str, ast.expr]:
    """The entries of `NAME = Registry(what, {...})`. Any other statement has none."""
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Call) and dotted(value.func) == ("Registry",) and value.args:
        table = value.args[-1]
        if isinstance(table, ast.Dict) and all(isinstance(key, ast.Constant) for key in table.keys):
            return {ast.literal_eval(key): entry for key, entry in zip(table.keys, table.values, strict=True) if key}
    return {}
