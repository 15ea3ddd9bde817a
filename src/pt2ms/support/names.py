"""The names that a piece of Python binds and reads at its top level."""

import ast
import symtable
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Import(NamedTuple):
    """`import module as alias` if `name` is empty, else `from module import name as alias`."""

    module: str
    name: str = ""
    alias: str = ""

    @property
    def binds(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]


def imports_in(statements: Iterable[ast.stmt]) -> Iterator[Import]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (Import(item.name, "", item.asname or "") for item in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from (Import(module, item.name, item.asname or "") for item in node.names)


def bound_names(code: str) -> set[str]:
    symbols = symtable.symtable(code, "<code>", "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def global_names(code: str) -> set[str]:
    """The names that `code` may look up in its module, builtins included."""
    names: set[str] = set()
    scopes = [symtable.symtable(code, "<code>", "exec")]
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        if isinstance(scope, symtable.Function):
            names.update(scope.get_globals())
        else:  # A class body reads a global even where it binds the same name.
            names.update(s.get_name() for s in scope.get_symbols() if s.is_referenced() and not s.is_free())
    return names
