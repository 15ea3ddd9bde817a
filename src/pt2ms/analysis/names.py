"""What the names of one file refer to."""

import ast
from functools import cached_property

from pt2ms.analysis.index import ProjectIndex
from pt2ms.analysis.libraries import FRAMEWORK, root_of
from pt2ms.analysis.modules import Symbol, Target
from pt2ms.analysis.scopes import Scopes, bound_name
from pt2ms.analysis.summary import import_of
from pt2ms.analysis.tree import Tree, dotted_parts, is_none
from pt2ms.mappings.table import MODULE, MODULE_LIST, Table

_BUILTINS = frozenset(dir(__import__("builtins")))


class Names:
    def __init__(self, path: str, tree: Tree, index: ProjectIndex, table: Table) -> None:
        self.path, self.tree, self.table = path, tree, table
        self.modules = index.modules
        self.scopes = Scopes(tree)
        self._targets: dict[ast.AST, Target | None] = {}

    @cached_property
    def importable(self) -> set[str]:
        """The identifiers that can refer to something from another file."""
        imported = {bound_name(alias) for alias in self.tree.all(ast.alias)}
        if "*" in imported:
            return set(self.tree.names)
        for assignment in self.tree.all(ast.Assign):
            target, parts = assignment.targets[0], dotted_parts(assignment.value)
            if isinstance(target, ast.Name) and parts and parts[0] in imported:
                imported.add(target.id)
        return imported

    def qualified(self, node: ast.AST) -> str:
        """The dotted name of something outside the project, such as `torch.nn.Linear` or `builtins.len`."""
        target = self.target(node)
        return target if isinstance(target, str) else ""

    def target(self, node: ast.AST) -> Target | None:
        if node in self._targets:
            return self._targets[node]
        chain = []
        while type(node) is ast.Attribute and node not in self._targets:
            chain.append(node)
            node = node.value
        if node not in self._targets:
            self._targets[node] = None  # Until known, which also ends `a = b; b = a`.
            self._targets[node] = self._of_name(node) if type(node) is ast.Name else None
        target = self._targets[node]
        for attribute in reversed(chain):
            target = self._targets[attribute] = self._canonical(
                target and self.modules.member(target, attribute.attr)
            )
        return target

    def _canonical(self, target: Target | None) -> Target | None:
        return self.table.canonical(target) if isinstance(target, str) else target

    def of_alias(self, alias: ast.alias) -> Target | None:
        return self._canonical(self.modules.imported(self.path, import_of(self.tree.parent[alias], alias)))

    def _of_name(self, name: ast.Name) -> Target | None:
        if type(name.ctx) is ast.Store:
            return None
        if name.id not in self.importable:
            is_builtin = name.id in _BUILTINS and self.scopes.variable(name) is None
            return f"builtins.{name.id}" if is_builtin else None
        bindings = self.scopes.reaching(name)
        if not bindings:
            return self._canonical(self.unbound(name.id))
        last = bindings[-1]
        if len(bindings) > 1 and self.tree.parent[self.tree.statement_of(last)] is self.tree.root:
            is_later = not self.scopes.runs_in(name, self.tree.root)
            bindings = [last] if is_later and not isinstance(last, ast.Name) else bindings
        # `except ImportError: torch = None` does not make the name mean anything else.
        targets = {self._of_binding(b) for b in bindings if not is_none(self.scopes.assigned_value(b))}
        return targets.pop() if len(targets) == 1 else None

    def _of_binding(self, binding: ast.AST) -> Target | None:
        if isinstance(binding, ast.alias):
            return self.of_alias(binding)
        value = self.scopes.assigned_value(binding)
        package = self.qualified(value) if value and self.is_package_alias(binding) else ""
        return package or None

    def is_package_alias(self, binding: ast.AST) -> bool:
        """As in `init = nn.init`, which is an import by other means."""
        if not (isinstance(binding, ast.Name) and (value := self.scopes.assigned_value(binding))):
            return False
        variable, name = self.scopes.variable(binding), self.qualified(value)
        is_package = root_of(name) in FRAMEWORK and name in self.table.namespaces
        is_plain = variable is not None and not isinstance(variable.scope, ast.ClassDef)
        return is_package and is_plain and variable is not None and len(variable.bindings) == 1

    def unbound(self, identifier: str) -> Target | None:
        """A name that the file does not bind: from a star import, or a builtin."""
        is_local_elsewhere = identifier in self.modules.summaries[self.path].symbols
        if not is_local_elsewhere and (found := self.modules.lookup(self.path, identifier)):
            return found
        for library in reversed(self._star_libraries):
            name = self.table.canonical(f"{library}.{identifier}")
            if name in self.table.rows or name in self.table.namespaces or name in (MODULE, MODULE_LIST):
                return name
        return f"builtins.{identifier}" if identifier in _BUILTINS else None

    @cached_property
    def _star_libraries(self) -> list[str]:
        return self.modules.outside_stars(self.path)

    def at_top_level(self, parts: list[str]) -> str:
        """As `qualified`, for a dotted name in a string annotation."""
        target = self.modules.resolve(self.path, tuple(parts))
        return "" if target is None or isinstance(target, Symbol) else self.table.canonical(target)
