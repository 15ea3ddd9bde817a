"""Whether anyone else could see a write to a tensor. Where nobody can, `x += y` may stay as it is."""

import ast

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.inference import Definition, Inference
from pt2ms.analysis.kinds import NEVER, NEW_MEMORY, UNKNOWN, Kind, Tag
from pt2ms.analysis.tree import Position, arguments_of, contains, last_name, start
from pt2ms.analysis.usage import is_self

_KEEPERS = frozenset({"append", "extend", "insert", "add", "update", "setdefault", "setattr", "put"})
_KEEPERS |= {"save_for_backward", "register_buffer", "appendleft"}
_DEEPEST = 40
_NEW, _STATE = Kind(Tag.TENSOR, "new"), Kind(Tag.TENSOR, "state")


class Aliases:
    def __init__(self, file: Inference) -> None:
        self.file, self.tree, self.scopes = file, file.tree, file.scopes
        self._open: set[tuple[ast.AST, ast.AST]] = set()
        self._known: dict[tuple[ast.AST, ast.AST], bool] = {}

    def is_private(self, node: ast.expr, write: ast.AST | None = None) -> bool:
        """Whether, when `write` runs, nothing but `node` itself can still reach its memory."""
        key = (node, write or node)
        if key in self._open:
            return True  # Going round a loop adds no new way in.
        if key not in self._known:
            if len(self._open) > (_DEEPEST // 4 if self.file.distance else _DEEPEST):
                return False
            self._open.add(key)
            self._known[key] = self._is_private(*key)
            self._open.remove(key)
        return self._known[key]

    def is_disposable(self, node: ast.expr, write: ast.AST | None = None) -> bool:
        """Whether nothing at all, `node` included, reads that memory after `write`."""
        write = write or node
        return not (isinstance(node, ast.Name) and self._is_read_after(node, write)) and self.is_private(
            node, write
        )

    def _is_private(self, node: ast.AST, write: ast.AST) -> bool:
        if not self.file.kind(node).may_be_tensor and not isinstance(node, ast.Name | ast.Tuple | ast.List):
            return self.file.kind(node).tag not in (Tag.NUMPY, Tag.LIST, Tag.TUPLE, Tag.DICT, Tag.ITERABLE)
        match node:
            case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.Constant():
                return True
            case ast.IfExp(_, body, orelse):
                return self.is_disposable(body, write) and self.is_disposable(orelse, write)
            case ast.Tuple(items) | ast.List(items):
                return all(self.is_disposable(item, write) for item in items)
            case ast.Subscript(value) | ast.Attribute(value, "T" | "mT" | "data"):
                return self.file.kind(value).tag is Tag.TENSOR and self.is_disposable(value, write)
            case ast.Call():
                sources = self._may_return(node)
                return sources is not None and all(self.is_disposable(source, write) for source in sources)
            case ast.Name():
                return self._is_private_name(node, write)
        return False

    def _is_private_name(self, name: ast.Name, write: ast.AST) -> bool:
        kind, variable = self.file.kind(name), self.scopes.variable(name)
        if kind.is_number or kind.tag in (Tag.STR, Tag.SHAPE, Tag.DTYPE, Tag.DEVICE, Tag.CELL, Tag.CALLABLE):
            return True
        if variable is None or variable.shared or not self.scopes.runs_in(name, variable.scope):
            return False
        bindings = self.scopes.reaching(name)
        for binding in bindings:
            holder = self.tree.parent[binding]
            if isinstance(holder, ast.AugAssign):
                value: ast.expr | None = holder.target
            else:
                value = self.scopes.assigned_value(binding)
            if value is None or len(getattr(holder, "targets", ())) > 1:
                return False
            check = self.is_private if isinstance(holder, ast.AugAssign) else self.is_disposable
            if not check(value, write):
                return False
        first = min(map(start, bindings), default=(0, 0))
        rivals = (
            load
            for load in variable.loads
            if load is not name and start(load) > first and self.scopes.may_follow(write, load)
        )
        return not any(self._shares_binding(load, name) and self._escapes(load, write) for load in rivals)

    def _shares_binding(self, load: ast.Name, name: ast.Name) -> bool:
        return not set(self.scopes.reaching(load)).isdisjoint(self.scopes.reaching(name))

    def _is_read_after(self, name: ast.Name, write: ast.AST) -> bool:
        variable = self.scopes.variable(name)
        if variable is None or not self.file.kind(name).may_be_tensor:
            return False
        return any(self._reads_old_value(load, name, write) for load in variable.loads)

    def _reads_old_value(self, load: ast.Name, name: ast.Name, write: ast.AST) -> bool:
        above = self.tree.parent[load]
        if isinstance(above, ast.Attribute) and above.attr in (
            "shape",
            "size",
            "dim",
            "dtype",
            "device",
            "ndim",
        ):
            return False
        if not self.scopes.may_follow(load, write) or not self._shares_binding(load, name):
            return False
        if start(load) > start(name):
            return True
        # An earlier line runs again in a loop, and reads the old value unless the loop rebinds the name.
        loop = next(
            (a for a in self.tree.ancestors(write) if hasattr(a, "lineno") and contains(a, load)), write
        )
        loop = next(
            (a for a in (loop, *self.tree.ancestors(loop)) if isinstance(a, ast.For | ast.While)), loop
        )
        return not any(contains(loop, binding) for binding in self.scopes.reaching(load))

    def _may_return(self, call: ast.Call) -> list[ast.expr] | None:
        """The expressions whose memory a call's result may share; None if there may be others."""
        row, function = self.file.row_of(call), call.func
        is_method = isinstance(function, ast.Attribute) and not self.file.names.qualified(function)
        operands = arguments_of(call)
        flagged = [k.value for k in call.keywords if k.arg == "requires_grad"]
        if last_name(call) == "requires_grad_" or any(getattr(f, "value", 1) is not False for f in flagged):
            return None  # A leaf is also held by every graph that uses it.
        if row:
            if isinstance(function, ast.Attribute) and is_method:
                operands.insert(0, function.value)
            flags = [k.value for k in call.keywords if k.arg in ("inplace", "out")]
            writes = last_name(call).endswith("_") or any(getattr(f, "value", 1) is not False for f in flags)
            if (
                row.returns in NEW_MEMORY
                and not writes
                and last_name(call) not in ("from_numpy", "as_tensor")
            ):
                return []
            return operands[:1] if row.returns in (*NEW_MEMORY, "view", "views") else None
        callee = self.file.kind(function)
        if callee.is_cell and callee.trait in NEW_MEMORY:
            return []
        if definition := self._definition(callee.target, callee.is_cell):
            return self._through(definition, operands)
        if (
            is_method
            and isinstance(function, ast.Attribute)
            and not is_self(function.value)
            and not callee.is_cell
        ):
            is_reduction = function.attr in ("sum", "mean", "std", "var", "max", "min", "prod", "cumsum")
            return (
                []
                if is_reduction
                else [function.value]
                if function.attr in ("reshape", "transpose")
                else None
            )
        # A layer that we cannot see into gives something new, or what it was given.
        is_builtin = self.file.names.qualified(function).startswith("builtins.")
        return operands if operands and not is_builtin else [] if last_name(call) == "sum" else None

    def _definition(self, target: object, is_cell: bool) -> Definition | None:
        if not (is_cell and isinstance(target, ClassRef)):
            return target if isinstance(target, Definition) else None
        classes = self.file.index.classes
        ref = classes.definer(target, "forward")
        position = ref and classes.summaries[ref].forward
        return Definition(ref.path, position) if ref and position else None

    def _through(self, definition: Definition, operands: list[ast.expr]) -> list[ast.expr] | None:
        result = self.file.ask(definition.path, _result_memory, definition.position)
        if result in (_NEW, NEVER):
            return []
        return None if result == _STATE or not operands else operands

    def _escapes(self, node: ast.AST, write: ast.AST) -> bool:
        """Whether this mention leaves a second way to the same memory, still in use after `write`."""
        while True:
            match above := self.tree.parent[node]:
                case ast.Attribute() if call := self.tree.call_of(above):
                    if not self._passes_on(call, node):
                        return False
                    above = call
                case ast.Attribute(_, attr) if attr not in ("T", "mT", "data"):
                    return False
                case ast.Call() | ast.keyword():
                    above = above if isinstance(above, ast.Call) else self.tree.parent[above]
                    if last_name(above) in _KEEPERS:
                        return True
                    if not (isinstance(above, ast.Call) and self._passes_on(above, node)):
                        return False
                case ast.Subscript(value, _, context) if value is not node or not isinstance(
                    context, ast.Load
                ):
                    return False
                case ast.Assign(targets):
                    return any(self._outlives(target, write) for target in targets)
                case ast.AnnAssign(target) | ast.NamedExpr(target) | ast.For(target):
                    return self._outlives(target, write)
                case ast.AugAssign(_, _, value):
                    return isinstance(value, ast.List | ast.Tuple)
                case ast.Yield() | ast.Lambda():
                    return True
                case ast.BinOp() if not isinstance(node, ast.List | ast.Tuple):
                    return False
                case ast.stmt() | ast.Compare() | ast.UnaryOp() | ast.FormattedValue() | ast.Slice():
                    return False
            node = above

    def _passes_on(self, call: ast.Call, operand: ast.AST) -> bool:
        if last_name(call) == "numpy":
            return True
        kind = self.file.kind(call)
        if not kind.may_be_tensor and kind.tag not in (Tag.TUPLE, Tag.LIST, Tag.DICT, Tag.ITERABLE):
            return False
        sources = self._may_return(call)
        return sources is None or any(contains(source, operand) for source in sources)

    def _outlives(self, target: ast.expr, write: ast.AST) -> bool:
        if isinstance(target, ast.Tuple | ast.List):
            return any(self._outlives(item, write) for item in target.elts)
        if isinstance(target, ast.Subscript):
            return self.file.kind(target.value).tag is not Tag.TENSOR
        variable = self.scopes.variable(target) if isinstance(target, ast.Name) else None
        if variable is None or not self.scopes.may_follow(write, target):
            return variable is None
        # Mentions inside the write itself are on the way to it, and were followed from there.
        loads = [load for load in variable.loads if target in self.scopes.reaching(load)]
        return any(start(load) > start(write) and not contains(write, load) for load in loads)


def _result_memory(file: Inference, position: Position) -> Kind:
    """Whether a function returns new memory, something that an object holds, or perhaps an argument."""
    values = [value for value in file.tree.return_values(file.tree.function_at(position)) if value]
    if all(map(Aliases(file).is_private, values)):
        return _NEW
    gives_state = any(isinstance(file.scopes.sole_value(v), ast.Attribute | ast.Subscript) for v in values)
    return _STATE if gives_state else UNKNOWN
