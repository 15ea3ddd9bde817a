"""Which bindings a name can refer to: Python's scope rules, then the order of statements."""

import ast
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from pt2ms.analysis.tree import Function, Position, Tree, contains, end, start

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = frozenset({*_DEFINITIONS, *COMPREHENSIONS, ast.Lambda, ast.Module})


@dataclass(eq=False)
class Variable:
    scope: ast.AST
    bindings: list[ast.AST] = field(default_factory=list)
    """Stored names, parameters, definitions and import aliases, in the order in which they take effect."""
    loads: list[ast.Name] = field(default_factory=list)
    shared: bool = False
    """Another scope binds it through `global` or `nonlocal`."""
    positions: list[Position] = field(default_factory=list)


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


class Scopes:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._variables: dict[str, dict[ast.AST, Variable]] = {}
        self._variable_of: dict[ast.AST, Variable] = {}
        self._reaching: dict[ast.Name, Sequence[ast.AST]] = {}
        self._definitions: dict[str, list[ast.AST]] = {}
        for kind in (*_DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar):
            for node in tree.all(kind):
                self._definitions.setdefault(getattr(node, "name", None) or "", []).append(node)
        for parameter in tree.all(ast.arg):
            self._definitions.setdefault(parameter.arg, []).append(parameter)
        for alias in tree.all(ast.alias):
            self._definitions.setdefault(bound_name(alias), []).append(alias)
        declarations: list[ast.Global | ast.Nonlocal] = [*tree.all(ast.Global), *tree.all(ast.Nonlocal)]
        self._outer = {
            (self.scope_of(statement), name): isinstance(statement, ast.Global)
            for statement in declarations
            for name in statement.names
        }

    def scope_of(self, node: ast.AST) -> ast.AST:
        parent = self.tree.parent
        if type(node) is ast.arg:
            return parent[parent[node]]
        below = node
        while True:
            above = parent[node]
            if type(above) in _SCOPES:
                # Decorators, defaults, bases and a comprehension's first iterable run outside.
                if isinstance(above, COMPREHENSIONS):
                    if below is not above.generators[0].iter:
                        return above
                elif isinstance(node, ast.stmt) or node is above.body:  # type: ignore[attr-defined]
                    return above
            below, node = node, above

    def variables(self, identifier: str) -> dict[ast.AST, Variable]:
        """The file's variables of one name, by scope."""
        if (known := self._variables.get(identifier)) is not None:
            return known
        found = self._variables[identifier] = {}
        names = self.tree.names.get(identifier, ())
        stored = [name for name in names if type(name.ctx) is ast.Store]
        redirected = []
        for binding in (*self._definitions.get(identifier, ()), *stored):
            scope = self.scope_of(binding)
            while isinstance(scope, COMPREHENSIONS) and type(self.tree.parent[binding]) is ast.NamedExpr:
                scope = self.scope_of(scope)
            if (scope, identifier) in self._outer:
                redirected.append((binding, scope))
            else:
                self._bind(found.setdefault(scope, Variable(scope)), binding)
        for binding, scope in redirected:
            root = self.tree.root
            variable = self._visible(found, scope, identifier) or found.setdefault(root, Variable(root))
            variable.shared = True
            self._bind(variable, binding)
        for variable in found.values():
            variable.bindings.sort(key=self._effective)
            variable.positions = [self._effective(binding) for binding in variable.bindings]
        for name in (name for name in names if found and type(name.ctx) is not ast.Store):
            seen = self._visible(found, self.scope_of(name), identifier)
            # Until a class body binds a name, it sees the one outside: `relu = relu`.
            if seen and type(seen.scope) is ast.ClassDef and start(name) < seen.positions[0]:
                seen = self._visible(found, self.scope_of(seen.scope), identifier)
            if seen:
                seen.loads.append(name)
                self._variable_of[name] = seen
        return found

    def _bind(self, variable: Variable, binding: ast.AST) -> None:
        variable.bindings.append(binding)
        self._variable_of[binding] = variable

    def _visible(self, found: dict[ast.AST, Variable], scope: ast.AST, identifier: str) -> Variable | None:
        if scope in found:
            return found[scope]
        root = self.tree.root
        while scope is not root:
            scope = root if self._outer.get((scope, identifier)) else self.scope_of(scope)
            if scope in found and type(scope) is not ast.ClassDef:
                return found[scope]
        return None

    def variable(self, node: ast.Name | ast.arg | ast.alias) -> Variable | None:
        """None for a builtin, or a name from a star import."""
        if node not in self._variable_of:
            if isinstance(node, ast.alias):
                self.variables(bound_name(node))
            else:
                self.variables(node.id if isinstance(node, ast.Name) else node.arg)
        return self._variable_of.get(node)

    def _holder(self, binding: ast.AST) -> ast.AST:
        """The statement, loop clause or expression that makes a binding."""
        if not isinstance(binding, ast.Name | ast.alias):
            return binding
        holder = self.tree.parent[binding]
        while isinstance(holder, ast.Tuple | ast.List | ast.Starred):
            holder = self.tree.parent[holder]
        return holder

    def _effective(self, binding: ast.AST) -> Position:
        holder = self._holder(binding)
        if isinstance(holder, ast.For | ast.AsyncFor):
            return end(holder.iter)
        if isinstance(holder, ast.arg | ast.comprehension):
            return (0, 0)
        if isinstance(holder, ast.ExceptHandler):
            return start(holder)
        return end(holder if isinstance(holder, ast.stmt | ast.NamedExpr) else binding)

    def runs_in(self, node: ast.AST, scope: ast.AST) -> bool:
        """Whether `node` runs as part of `scope`, and not later, in a nested function."""
        inner = self.scope_of(node)
        while inner is not scope and isinstance(inner, (*COMPREHENSIONS, ast.ClassDef)):
            inner = self.scope_of(inner)
        return inner is scope

    def reaching(self, use: ast.Name) -> Sequence[ast.AST]:
        """The bindings whose value `use` may read. The target of `+=` counts as a read."""
        variable = self.variable(use)
        if variable is None:
            return ()
        if len(variable.bindings) == 1 or variable.shared:
            return variable.bindings
        if use not in self._reaching:
            direct = self.runs_in(use, variable.scope)
            self._reaching[use] = self._flow(variable, use) if direct else variable.bindings
        return self._reaching[use]

    def _flow(self, variable: Variable, use: ast.Name) -> Sequence[ast.AST]:
        path = [use, *self.tree.ancestors(use)]
        path = path[: path.index(variable.scope)]
        blocks = {id(self.tree.block_of(node)) for node in path if isinstance(node, ast.stmt)}
        before = bisect_right(variable.positions, start(use))
        found = []
        certain: Position = (0, 0)
        for index in range(before - 1, -1, -1):
            binding = variable.bindings[index]
            holder = self._holder(binding)
            if not self._in_other_branch(binding, use, path):
                found.append(binding)
            block = None
            if isinstance(holder, ast.For | ast.AsyncFor):
                block = holder.body
            elif isinstance(holder, ast.stmt):
                block = self.tree.block_of(holder)
            if id(block) in blocks:
                certain = variable.positions[index]
                break
        loops = [node for node in path if isinstance(node, LOOPS) and start(node) >= certain]
        if loops:
            first = bisect_right(variable.positions, start(loops[-1]))
            last = bisect_right(variable.positions, end(loops[-1]))
            found = list(dict.fromkeys([*found, *variable.bindings[first:last]]))
        return found

    @staticmethod
    def _in_other_branch(binding: ast.AST, use: ast.Name, path: list[ast.AST]) -> bool:
        return any(
            start(node.body[0]) <= start(binding) < start(node.orelse[0]) <= start(use)
            for node in path
            if isinstance(node, ast.If) and node.orelse
        )

    def assigned_value(self, binding: ast.AST) -> ast.expr | None:
        """The `value` of a plain `binding = value`."""
        holder = self.tree.parent[binding]
        return holder.value if isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr) else None

    def sole_value(self, node: ast.expr) -> ast.expr:
        """What a name was assigned, if just one assignment reaches it; otherwise `node` itself."""
        if isinstance(node, ast.Name) and len(bindings := self.reaching(node)) == 1:
            return self.assigned_value(bindings[0]) or node
        return node

    def may_follow(self, later: ast.AST, earlier: ast.AST) -> bool:
        """Whether `later` can run after `earlier`, within one function."""
        if start(later) >= end(earlier):
            return True
        for above in self.tree.ancestors(earlier):
            if isinstance(above, (*LOOPS, *COMPREHENSIONS)) and contains(above, later):
                return True
            if isinstance(above, Function):
                break
        return False
