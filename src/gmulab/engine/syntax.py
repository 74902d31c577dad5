"""What of a statement can change a result: not its comments, docstrings, annotations, layout or error messages."""

import ast

_ERRORS = ("Error", "Exception", "Warning", "warn")
# In a dataclass, these annotations decide what is a field.
_FIELD_MARKS = ("ClassVar", "InitVar", "KW_ONLY")
_IGNORED_FIELDS = frozenset({"returns", "type_comment", "kind", "ctx"})
Function = ast.FunctionDef | ast.AsyncFunctionDef


class Essence:
    """A statement without its prose, as `text`. It mentions the dotted `names`, and has the strings `words`.

    The annotations of a `validated` class convert its fields, so they stay. The tree is stripped in place.
    """

    def __init__(self, node: ast.AST, validated: bool = False) -> None:
        self.names: set[tuple[str, ...]] = set()
        self.words: set[str] = set()
        self.text = self._spell(_Stripper(validated).visit(node))

    def _spell(self, node: object) -> str:
        """Like `ast.dump`, but without empty fields, since those differ between Python versions."""
        if isinstance(node, list):
            return f"[{','.join(map(self._spell, node))}]"
        if isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                self.words.add(node.value)
            return ascii(node.value)
        if not isinstance(node, ast.AST):
            return ascii(node)
        if name := dotted(node):
            self.names.add(name)
            return ".".join(name)
        if isinstance(node, ast.JoinedStr):
            # Some Python versions leave empty pieces of text in an f-string.
            return "f" + self._spell([part for part in node.values if getattr(part, "value", None) != ""])
        fields = [(key, getattr(node, key, None)) for key in node._fields if key not in _IGNORED_FIELDS]
        kept = [f"{key}={self._spell(value)}" for key, value in fields if value is not None and value != []]
        return f"{type(node).__name__}({','.join(kept)})"


def dotted(node: ast.AST) -> tuple[str, ...]:
    """The parts of a name such as `nn.init.uniform_`, or nothing if `node` is another kind of expression."""
    if isinstance(node, ast.Attribute) and (start := dotted(node.value)):
        return (*start, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()


class _Stripper(ast.NodeTransformer):
    def __init__(self, validated: bool) -> None:
        self._validated, self._has_fields, self._errors = validated, False, 0

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Assert(self.visit(node.test))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = dotted(node.func) or ("",)
        if name[-1].endswith(_ERRORS):
            self._errors += 1
            return ast.Call(node.func, [], [])
        if name == ("print",) and all(k.arg != "file" or dotted(k.value)[:1] == ("sys",) for k in node.keywords):
            node.args = [_without_text(argument) for argument in node.args]
        return self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if isinstance(node.exc, ast.Call):
            node.exc.args = [_without_text(argument) for argument in node.exc.args]
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        if not self._has_fields:
            return self.generic_visit(ast.Assign([node.target], node.value)) if node.value else None
        if not self._validated:
            node.annotation = ast.Constant(str([mark for mark in _FIELD_MARKS if mark in ast.unparse(node.annotation)]))
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        node.body = [part for part in node.body if getattr(part, "name", "") != "extra_repr"]
        is_tuple = any(dotted(base)[-1:] == ("NamedTuple",) for base in node.bases)
        return self._within(node, has_fields=self._validated or is_tuple or bool(node.decorator_list))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        errors = self._errors
        self._within(node, has_fields=False)
        if self._errors == errors:
            return node
        # Text that is put in a variable, which nothing but an error then reads, is a part of that error's message.
        parts = list(ast.walk(node))
        read = {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)}
        read.update(name for part in parts if isinstance(part, ast.Global | ast.Nonlocal) for name in part.names)
        if not read & {"locals", "vars"} and not any(isinstance(part, ast.ClassDef) for part in parts):
            for part in parts:
                targets = part.targets if isinstance(part, ast.Assign) else []
                if targets and all(isinstance(target, ast.Name) and target.id not in read for target in targets):
                    part.value = _without_text(part.value)  # type: ignore[attr-defined]
        return node

    def _within(self, node: ast.AST, has_fields: bool) -> ast.AST:
        outer, self._has_fields = self._has_fields, has_fields
        self.generic_visit(node)
        self._has_fields = outer
        return node


def _without_text(node: ast.expr) -> ast.expr:
    """`node`, with nothing in place of the text that it may evaluate to."""
    if isinstance(node, ast.IfExp):
        return ast.IfExp(node.test, _without_text(node.body), _without_text(node.orelse))
    if isinstance(node, ast.BinOp):
        return ast.BinOp(_without_text(node.left), node.op, _without_text(node.right))
    if isinstance(node, ast.JoinedStr):
        calls: list[ast.expr] = [part for part in ast.walk(node) if isinstance(part, ast.Call | ast.NamedExpr)]
        return ast.Tuple(calls, ast.Load()) if calls else ast.Constant("")
    return ast.Constant("") if isinstance(node, ast.Constant) and isinstance(node.value, str) else node
