"""One file's syntax tree, with parents and look-ups built in a single walk."""

import ast
import symtable
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, TypeVar

from pt2ms.findings import SourceError

N = TypeVar("N", bound=ast.AST)
Function = ast.FunctionDef | ast.AsyncFunctionDef
Position = tuple[int, int]

_LEAF_FIELDS = frozenset(
    {"arg", "asname", "attr", "conversion", "ctx", "id", "is_async", "kind", "kwd_attrs", "level", "module"}
    | {"name", "op", "ops", "rest", "simple", "str", "tag", "type_comment", "type_ignores"}
)
_LEAVES = (ast.Constant, ast.MatchSingleton, ast.Global, ast.Nonlocal)


class _ChildFields(dict[type[ast.AST], tuple[str, ...]]):
    def __missing__(self, kind: type[ast.AST]) -> tuple[str, ...]:
        self[kind] = () if kind in _LEAVES else tuple(f for f in kind._fields if f not in _LEAF_FIELDS)
        return self[kind]


_CHILD_FIELDS = _ChildFields()


def parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The user's invalid escapes are not ours to report.
            return ast.parse(text)
    except SyntaxError as error:
        hint = "for syntax newer than this Python, run pt2ms on a newer one"
        raise SourceError(f"cannot parse: {error.msg} ({hint})", error.lineno) from None
    except ValueError as error:
        raise SourceError(f"cannot parse: {error}") from None
    except (RecursionError, MemoryError):
        lengths = [len(line) for line in text.split("\n")]
        longest = lengths.index(max(lengths)) + 1
        raise SourceError("nested too deeply for Python's parser; split the statement", longest) from None


def check_syntax(text: str) -> None:
    """As `parse`, but quicker, since `symtable` builds no Python objects for the tree."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            symtable.symtable(text, "<converted>", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        parse(text)  # It also refuses some code that parses, such as a misplaced `nonlocal`.


def start(node: Any) -> Position:
    return node.lineno, node.col_offset


def end(node: Any) -> Position:
    return node.end_lineno, node.end_col_offset


def dotted_parts(node: ast.AST) -> tuple[str, ...]:
    """`a.b.c` as its three names; empty for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return (node.id, *reversed(parts)) if isinstance(node, ast.Name) else ()


def last_name(node: ast.AST) -> str:
    """The identifier that a name, attribute, call or definition goes by."""
    if type(node) is ast.Call:
        node = node.func
    if type(node) is ast.Attribute:
        return node.attr
    return node.id if type(node) is ast.Name else getattr(node, "name", "")


def string_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def is_none(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def method_of(owner: ast.ClassDef, name: str) -> ast.FunctionDef | None:
    return next((s for s in reversed(owner.body) if isinstance(s, ast.FunctionDef) and s.name == name), None)


def arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


class Tree:
    def __init__(self, text: str) -> None:
        self.root = parse(text)
        self.parent: dict[ast.AST, ast.AST] = {}
        self.nodes = self._walk()
        """Every node, children before their parent."""
        self._by_type: dict[type[ast.AST], list[Any]] = defaultdict(list)
        for node in self.nodes:
            self._by_type[type(node)].append(node)
        self.names: dict[str, list[ast.Name]] = {}
        for name in self.all(ast.Name):
            self.names.setdefault(name.id, []).append(name)
        self.attributes: dict[str, list[ast.Attribute]] = {}
        for attribute in sorted(self.all(ast.Attribute), key=attrgetter("lineno")):
            self.attributes.setdefault(attribute.attr, []).append(attribute)

    def _walk(self) -> list[ast.AST]:
        # No recursion: Python's parser accepts chains thousands of operands deep.
        parent = self.parent
        nodes: list[ast.AST] = []
        pending: list[ast.AST] = [self.root]
        while pending:
            nodes.append(node := pending.pop())
            for field in _CHILD_FIELDS[type(node)]:
                child = getattr(node, field)
                if type(child) is list:
                    for item in child:
                        if item is not None:
                            parent[item] = node
                            pending.append(item)
                elif child is not None:
                    parent[child] = node
                    pending.append(child)
        nodes.reverse()
        return nodes

    def all(self, kind: type[N]) -> list[N]:
        return self._by_type.get(kind, [])

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while (above := self.parent.get(node)) is not None:
            yield above
            node = above

    def enclosing(self, node: ast.AST, kind: type[N]) -> N | None:
        return next((above for above in self.ancestors(node) if isinstance(above, kind)), None)

    def function_of(self, node: ast.AST) -> Function | None:
        return next((above for above in self.ancestors(node) if isinstance(above, Function)), None)

    def statement_of(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parent[node]
        return node

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        holder = self.parent[statement]
        for field in ("finalbody", "orelse"):
            block: list[ast.stmt] = getattr(holder, field, [])
            if block and start(block[0]) <= start(statement):
                return block
        body: list[ast.stmt] = holder.body  # type: ignore[attr-defined]
        return body

    def call_of(self, callee: ast.AST) -> ast.Call | None:
        """The call whose function is `callee`."""
        above = self.parent.get(callee)
        return above if type(above) is ast.Call and above.func is callee else None

    def method_call_on(self, receiver: ast.AST) -> ast.Call | None:
        above = self.parent[receiver]
        return self.call_of(above) if type(above) is ast.Attribute else None

    def function_at(self, position: Position) -> Function | ast.Lambda:
        return self._functions[position]

    @cached_property
    def _functions(self) -> dict[Position, Function | ast.Lambda]:
        kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
        return {start(function): function for kind in kinds for function in self._by_type.get(kind, ())}

    def return_values(self, function: Function | ast.Lambda) -> list[ast.expr | None]:
        return [function.body] if isinstance(function, ast.Lambda) else self._return_values.get(function, [])

    @cached_property
    def _return_values(self) -> dict[ast.AST | None, list[ast.expr | None]]:
        values: dict[ast.AST | None, list[ast.expr | None]] = {}
        for statement in self.all(ast.Return):
            values.setdefault(self.function_of(statement), []).append(statement.value)
        return values

    def class_at(self, line: int) -> ast.ClassDef:
        return self._classes[line]

    @cached_property
    def _classes(self) -> dict[int, ast.ClassDef]:
        return {node.lineno: node for node in self.all(ast.ClassDef)}

    def method_calls(self, name: str) -> Iterator[tuple[ast.expr, ast.Call]]:
        """Each `receiver.name(...)` in the file."""
        for attribute in self.attributes.get(name, ()):
            if call := self.call_of(attribute):
                yield attribute.value, call

    def in_annotation(self, node: ast.AST) -> bool:
        for above in self.ancestors(node):
            if node is getattr(above, "annotation", None) or node is getattr(above, "returns", None):
                return True
            if not isinstance(above, ast.expr):
                return False
            node = above
        return False

    def in_instance_check(self, node: ast.AST) -> bool:
        """Whether `node` names a class for `isinstance` or `issubclass`."""
        while isinstance(above := self.parent[node], ast.Tuple | ast.BinOp):
            node = above
        return (
            isinstance(above, ast.Call)
            and last_name(above) in ("isinstance", "issubclass")
            and above.args[1:] == [node]
        )


def contains(outer: ast.AST, inner: ast.AST) -> bool:
    return start(outer) <= start(inner) and end(inner) <= end(outer)


@lru_cache(maxsize=4)
def tree_of(path: str, text: str) -> Tree:
    """A file's tree, parsed once if it is converted right after it is summarised."""
    return Tree(text)
