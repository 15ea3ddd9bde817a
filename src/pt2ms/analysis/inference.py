"""Works out the kind of an expression on demand, following assignments, attributes and calls across files."""

import ast
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from pt2ms.analysis import known_calls
from pt2ms.analysis.classes import ClassRef, Family
from pt2ms.analysis.index import ProjectIndex
from pt2ms.analysis.kinds import (
    BOOL,
    BY_RETURNS,
    CELL,
    NEVER,
    NONE,
    OBJECT,
    PRESUMED_TENSOR,
    SEQUENCES,
    STR,
    TENSOR,
    UNKNOWN,
    Kind,
    Tag,
    iterable,
    join,
    join_all,
    tuple_of,
)
from pt2ms.analysis.libraries import CONTAINER_METHODS, NUMPY_METHODS
from pt2ms.analysis.memo import Memo
from pt2ms.analysis.modules import Symbol
from pt2ms.analysis.names import Names
from pt2ms.analysis.operators import arithmetic, comparison, constant_kind
from pt2ms.analysis.scopes import Variable
from pt2ms.analysis.summary import is_self
from pt2ms.analysis.tree import Function, arguments_of, last_name, string_of, tree_of
from pt2ms.mappings.row import Role, Row
from pt2ms.mappings.table import Table

FORWARD_NAMES = ("forward", "construct", "__call__")
_REGISTRARS = {"register_buffer": TENSOR, "register_parameter": TENSOR, "add_module": CELL}
# Calling one of these on a value shows that it is a tensor.
_TENSOR_SIGNS = frozenset(
    {"contiguous", "detach", "dim", "expand", "expand_as", "masked_fill", "new_zeros", "numel", "permute"}
    | {"size", "type_as", "unsqueeze", "view_as"}
)


class Definition(NamedTuple):
    path: str
    function: Function | ast.Lambda


class Inference:
    """One file's. `files` and `memo` are shared with the files that it looks into."""

    def __init__(
        self, path: str, index: ProjectIndex, table: Table, origin: "Inference | None" = None
    ) -> None:
        self.path, self.index, self.table = path, index, table
        self.tree = tree_of(path, index.modules.summaries[path].text)
        self.names = Names(path, self.tree, index, table)
        self.scopes = self.names.scopes
        self.memo: Memo = origin.memo if origin else Memo()
        self._files: dict[str, Inference] = origin._files if origin else {}
        self._files[path] = self

    def in_file(self, path: str) -> "Inference":
        return self._files.get(path) or Inference(path, self.index, self.table, self)

    def kind(self, node: ast.AST) -> Kind:
        rule = _BY_NODE_TYPE.get(type(node))
        return self.memo.get(node, rule, self, node) if rule else UNKNOWN

    def _remember(self, key: Hashable, compute: Callable[..., Kind], *arguments: Any) -> Kind:
        return self.memo.get(key, compute, *arguments)

    # Names

    def _name(self, node: ast.Name) -> Kind:
        if target := self.names.target(node):
            return self._of_target(target)
        variable = self.scopes.variable(node)
        if variable is None:
            return UNKNOWN
        kind = join_all(map(self.of_binding, self.scopes.reaching(node)))
        if kind.tag is Tag.UNKNOWN or kind.presumed:
            shown = self._remember((variable, "uses"), self._shown_by_use, variable)
            kind = (
                shown._replace(optional=kind.optional, placeholder=kind.placeholder)
                if shown.tag is not Tag.UNKNOWN
                else kind
            )
        return kind

    def _shown_by_use(self, variable: Variable) -> Kind:
        """What a variable must be, given what is done with it."""
        program = self.index.program(self.path)
        methods = {last_name(call) for load in variable.loads if (call := self._method_call_on(load))}
        if not methods or any(self._is_type_tested(load) for load in variable.loads):
            return UNKNOWN
        if (methods & _TENSOR_SIGNS) - program.methods and len(variable.bindings) == 1:
            return TENSOR
        is_called = any(self.tree.call_of(load) for load in variable.loads)
        return (
            CELL
            if is_called and methods & {"train", "eval", "parameters"} - program.other_methods
            else UNKNOWN
        )

    def _is_type_tested(self, load: ast.Name) -> bool:
        return last_name(self.tree.parent[load]) in ("isinstance", "is_tensor", "type")

    def _method_call_on(self, receiver: ast.AST) -> ast.Call | None:
        above = self.tree.parent[receiver]
        return self.tree.call_of(above) if type(above) is ast.Attribute else None

    def _of_target(self, target: Symbol | str) -> Kind:
        if isinstance(target, str):
            return known_calls.named_value(target, self.table)
        if not target.name:
            return OBJECT
        file = self.in_file(target.path)
        variable = file.scopes.variables(target.name).get(file.tree.root)
        return join_all(map(file.of_binding, variable.bindings)) if variable else UNKNOWN

    def of_binding(self, binding: ast.AST) -> Kind:
        return self._remember((binding, "bound"), self._bound, binding)

    def _bound(self, binding: ast.AST) -> Kind:
        match binding:
            case ast.arg():
                return self._parameter(binding)
            case ast.alias():
                return self._of_target(self.names.of_alias(binding) or "")
            case ast.ClassDef():
                return Kind(Tag.CALLABLE, target=ClassRef(self.path, binding.lineno))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return Kind(Tag.CALLABLE, target=Definition(self.path, binding))
            case ast.Name() if variable := self.scopes.variable(binding):
                return self._with_additions(self._stored(binding), variable.loads + variable.bindings)
        return UNKNOWN

    def _stored(self, target: ast.AST) -> Kind:
        """The kind of what a statement puts into `target`."""
        match holder := self.tree.parent[target]:
            case ast.AnnAssign(_, annotation, value):
                declared = self._annotation(annotation)
                found = self.kind(value) if value else declared
                return declared if found.is_unknown else found
            case ast.Assign(_, value) | ast.NamedExpr(_, value):
                return self.kind(value)
            case ast.AugAssign(_, operator, value):
                before = self.kind(target) if isinstance(target, ast.Name) else NEVER
                added = self.kind(value)
                if before is NEVER and added.tag in (*SEQUENCES, Tag.CELL_LIST):
                    return NEVER
                return before if before.tag is Tag.CELL_LIST else arithmetic(before, operator, added)
            case ast.For(_, source) | ast.comprehension(_, source):
                return self.iterated(self.kind(source))
            case ast.Tuple(targets) | ast.List(targets):
                whole = self._stored(holder)
                is_exact = len(whole.items) == len(targets)
                return whole.items[targets.index(target)] if is_exact else self.iterated(whole)  # type: ignore[arg-type]
            case ast.Starred():
                return Kind(Tag.LIST, item=self._stored(self.tree.parent[holder]).element)
        return UNKNOWN

    @staticmethod
    def iterated(kind: Kind) -> Kind:
        return UNKNOWN if kind.tag is Tag.DICT else kind.element

    def _with_additions(self, kind: Kind, mentions: list[Any]) -> Kind:
        """A list or dict also holds whatever is put into it later."""
        if kind.tag not in (Tag.LIST, Tag.DICT, Tag.CELL_LIST):
            return kind
        item = join_all([kind.element, *(added for node in mentions for added in self._additions(node))])
        return known_calls.cell_list(item) if kind.tag is Tag.CELL_LIST else kind._replace(item=item)

    def _additions(self, container: ast.AST) -> Iterator[Kind]:
        above = self.tree.parent[container]
        if (call := self._method_call_on(container)) and call.args:
            if last_name(call) in ("append", "insert", "add_module", "setdefault"):
                yield self.kind(call.args[-1])
            elif last_name(call) in ("extend", "update"):
                yield self.kind(call.args[0]).element
        elif isinstance(above, ast.AugAssign) and above.target is container:
            yield self.kind(above.value).element if isinstance(above.op, ast.Add) else NEVER
        elif isinstance(above, ast.Subscript) and above.value is container:
            if isinstance(above.ctx, ast.Store):
                stored = self._stored(above)
                yield stored.element if isinstance(above.slice, ast.Slice) else stored
            elif nested := list(self._additions(above)):  # rows[-1].append(cell)
                yield Kind(Tag.LIST, item=join_all(nested))

    def _parameter(self, node: ast.arg) -> Kind:
        signature: Any = self.tree.parent[node]
        function = self.tree.parent[signature]
        owner = self.tree.parent[function]
        positional = [*signature.posonlyargs, *signature.args]
        takes_tensors = False
        if isinstance(owner, ast.ClassDef) and isinstance(function, Function):
            decorators = {last_name(decorator) for decorator in function.decorator_list}
            ref = ClassRef(self.path, owner.lineno)
            if positional[:1] == [node] and "staticmethod" not in decorators:
                is_class = "classmethod" in decorators or function.name == "__new__"
                return Kind(Tag.CALLABLE, target=ref) if is_class else self._instance(ref)
            if positional[:1] == [node] and node.arg == "ctx":
                return OBJECT
            is_module = self.index.classes.family(ref) is not Family.OTHER
            takes_tensors = function.name in FORWARD_NAMES and (is_module or "staticmethod" in decorators)
        usual = PRESUMED_TENSOR if takes_tensors else UNKNOWN
        declared = self._annotation(node.annotation) if node.annotation else UNKNOWN
        if node in (signature.vararg, signature.kwarg):
            return Kind(Tag.TUPLE if node is signature.vararg else Tag.DICT, item=UNKNOWN)
        defaults = dict(zip(reversed(positional), reversed(signature.defaults), strict=False))
        default = defaults.get(node) or dict(
            zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
        ).get(node)
        given = self.kind(default) if default else NEVER
        if declared.tag is Tag.UNKNOWN:
            # A default shows what sort of thing goes in, but `size=3` may well get a pair.
            is_telling = given.tag in (Tag.BOOL, Tag.FLOAT, Tag.STR, Tag.DTYPE, Tag.DEVICE) or (
                given.tag is Tag.INT and node.arg in ("dim", "axis")
            )
            is_layer = given.tag is Tag.CALLABLE and self.result(given, None).is_cell
            if is_telling or is_layer:
                return Kind(Tag.CALLABLE, trait="cell") if is_layer else given
            declared = usual if given.tag in (Tag.NEVER, Tag.NONE) else UNKNOWN
        return join(declared, NONE) if given.tag is Tag.NONE else declared

    def _annotation(self, node: ast.expr) -> Kind:
        match node:
            case ast.Constant(None):
                return NONE
            case ast.BinOp(left, ast.BitOr(), right):
                return join(self._annotation(left), self._annotation(right))
            case ast.Subscript(generic, inner):
                parts = [self._annotation(part) for part in getattr(inner, "elts", [inner])]
                return known_calls.generic(last_name(generic), parts)
        named = self.kind(node)
        if isinstance(named.target, ClassRef) and named.tag is Tag.CALLABLE:
            return self._instance(named.target)
        return known_calls.annotated(self.names.qualified(node), self.table)

    # Attributes

    def _instance(self, ref: ClassRef) -> Kind:
        classes = self.index.classes
        if classes.family(ref) is not Family.OTHER:
            is_list = any(base.endswith((".ModuleList", ".CellList")) for base in classes.outside_bases(ref))
            return Kind(Tag.CELL_LIST, item=CELL, target=ref) if is_list else Kind(Tag.CELL, target=ref)
        is_tensor = any(base.endswith((".Tensor", ".Parameter")) for base in classes.outside_bases(ref))
        return Kind(Tag.TENSOR if is_tensor else Tag.OBJECT, target=ref)

    def _attribute(self, node: ast.Attribute) -> Kind:
        if target := self.names.target(node):
            return self._of_target(target)
        owner = self.kind(node.value)
        if isinstance(owner.target, ClassRef):
            found = self._remember((owner.target, node.attr), self._member, owner.target, node.attr)
            if found.tag is not Tag.NEVER or self.memo.is_provisional:
                return found
        return known_calls.attribute(owner, node.attr, self.table)

    def _member(self, ref: ClassRef, name: str) -> Kind:
        classes, found = self.index.classes, NEVER
        for member in classes.lineage(ref):
            summary = classes.summaries[member]
            if member.path == self.path or name in summary.attributes or name in summary.methods:
                found = join(found, self.in_file(member.path)._own_member(member.line, name))
            if found.tag is Tag.CALLABLE and name in summary.methods:
                break
        return UNKNOWN._replace(optional=True) if found.tag is Tag.NONE else found

    def class_at(self, line: int) -> ast.ClassDef:
        return next(node for node in self.tree.all(ast.ClassDef) if node.lineno == line)

    def self_mentions(self, owner: ast.ClassDef, name: str) -> list[ast.Attribute]:
        first, last = owner.lineno, owner.end_lineno or owner.lineno
        mentions = self.tree.attributes.get(name, ())
        return [node for node in mentions if first <= node.lineno <= last and is_self(node.value)]

    def _own_member(self, line: int, name: str) -> Kind:
        owner = self.class_at(line)
        mentions = self.self_mentions(owner, name)
        kinds = [self._stored(node) for node in mentions if type(node.ctx) is ast.Store]
        declared = self.scopes.variables(name).get(owner)
        for binding in declared.bindings if declared else ():
            decorators = {last_name(decorator) for decorator in getattr(binding, "decorator_list", ())}
            if decorators & {"property", "cached_property"} and isinstance(binding, Function):
                return self.returned(binding)
            if not kinds or isinstance(binding, Function) or self.scopes.assigned_value(binding):
                kinds.append(self.of_binding(binding))
        kinds += self._registered(owner, name)
        return self._with_additions(join_all(kinds), mentions)

    def _registered(self, owner: ast.ClassDef, name: str) -> Iterator[Kind]:
        for registrar, usual in _REGISTRARS.items():
            for receiver, call in self.tree.method_calls(registrar):
                is_named = len(call.args) > 1 and string_of(call.args[0]) == name
                if is_named and is_self(receiver) and self.tree.enclosing(call, ast.ClassDef) is owner:
                    value = self.kind(call.args[1])
                    yield usual._replace(optional=value.may_be_none) if value.is_unknown else value

    # Calls

    def row_of(self, call: ast.Call) -> Row | None:
        """The row that describes a call's result, whether it is of a function or of a method."""
        if name := self.names.qualified(call.func):
            return self.table.describe(name)
        if not isinstance(call.func, ast.Attribute):
            return None
        name, owner = call.func.attr, self.kind(call.func.value)
        if owner.is_cell:
            return None if self.is_overridden(owner, name) else self.table.rows.get(f"Module.{name}")
        if owner.tag is Tag.SHAPE:
            return self.table.rows.get(f"Size.{name}")
        if not owner.may_be_tensor:
            return None
        if owner.is_unknown or owner.presumed:
            is_shared = name in CONTAINER_METHODS or (owner.is_unknown and name in NUMPY_METHODS)
            is_shared |= owner.is_unknown and name in self.index.program(self.path).methods
            is_shared |= (
                owner.is_unknown
                and f"Module.{name}" in self.table.rows
                and f"Tensor.{name}" in self.table.rows
            )
            if is_shared and not any(keyword.arg in ("dim", "keepdim") for keyword in call.keywords):
                return self.table.rows.get("Tensor.view") if name == "view" and len(call.args) > 1 else None
        row = self.table.rows.get(f"Tensor.{name}")
        return row or (self.table.rows.get(f"Module.{name}") if owner.is_unknown else None)

    def is_overridden(self, owner: Kind, method: str) -> bool:
        return isinstance(owner.target, ClassRef) and bool(self.index.classes.definer(owner.target, method))

    def _call(self, node: ast.Call) -> Kind:
        name = self.names.qualified(node.func)
        if name == "builtins.super":
            owner = self.tree.enclosing(node, ast.ClassDef)
            return self._instance(ClassRef(self.path, owner.lineno)) if owner else UNKNOWN
        if (kind := known_calls.call(self, node, name, self.row_of(node))) is not None:
            return kind
        return self.result(self.kind(node.func), node)

    def result(self, callee: Kind, call: ast.Call | None) -> Kind:
        """What calling a value gives."""
        if callee.is_cell:
            return (
                BY_RETURNS.get(callee.trait, PRESUMED_TENSOR) if callee.trait != "view" else PRESUMED_TENSOR
            )
        if callee.tag is Tag.NEVER:
            return NEVER
        if callee.trait == "cell":
            return CELL
        if callee.tag is Tag.CALLABLE:
            if isinstance(callee.target, ClassRef):
                return self._instance(callee.target)
            if isinstance(callee.target, Definition):
                found = self.in_file(callee.target.path).returned(callee.target.function)
                if found.tag is not Tag.UNKNOWN or found.optional:
                    return found
            elif isinstance(callee.target, str) and (row := self.table.describe(callee.target)):
                is_layer = row.role is Role.LAYER
                return (
                    CELL._replace(target=callee.target) if is_layer else BY_RETURNS.get(row.returns, UNKNOWN)
                )
        is_own = call is not None and (not isinstance(call.func, ast.Attribute) or is_self(call.func.value))
        if call and is_own and any(self.kind(argument).tag is Tag.TENSOR for argument in arguments_of(call)):
            return PRESUMED_TENSOR
        return UNKNOWN

    def return_values(self, function: Function | ast.Lambda) -> list[ast.expr | None]:
        if isinstance(function, ast.Lambda):
            return [function.body]
        first, last = function.lineno, function.end_lineno or function.lineno
        statements = (node for node in self.tree.all(ast.Return) if first <= node.lineno <= last)
        return [node.value for node in statements if self.tree.function_of(node) is function]

    def returned(self, function: Function | ast.Lambda) -> Kind:
        return self._remember((function, "returns"), self._returned, function)

    def _returned(self, function: Function | ast.Lambda) -> Kind:
        annotation = getattr(function, "returns", None)
        declared = self._annotation(annotation) if annotation else UNKNOWN
        if declared.tag is not Tag.UNKNOWN and not declared.is_cell:
            return declared
        values = self.return_values(function)
        found = join_all(self.kind(value) if value else NONE for value in values) if values else UNKNOWN
        return (
            declared._replace(optional=found.may_be_none or declared.optional) if found.is_unknown else found
        )

    # Other expressions

    def _subscript(self, node: ast.Subscript) -> Kind:
        whole, index = self.kind(node.value), node.slice
        if isinstance(index, ast.Slice) and not whole.is_unknown:
            return whole._replace(item=whole.element, items=()) if whole.items else whole
        if whole.items and isinstance(index, ast.Constant) and index.value in range(len(whole.items)):
            return whole.items[index.value]  # type: ignore[index]
        if whole.tag is Tag.CELL:
            return whole.item or UNKNOWN
        return whole.element

    def _sequence(self, node: ast.List | ast.Tuple) -> Kind:
        items = [self.kind(item) for item in node.elts]
        if isinstance(node, ast.List):
            return Kind(Tag.LIST, item=join_all(items))
        is_fixed = items and not any(isinstance(item, ast.Starred) for item in node.elts)
        return tuple_of(*items) if is_fixed else Kind(Tag.TUPLE, item=join_all(items))

    def _unary(self, node: ast.UnaryOp) -> Kind:
        return BOOL if isinstance(node.op, ast.Not) else self.kind(node.operand)

    def _boolean(self, node: ast.BoolOp) -> Kind:
        *first, last = map(self.kind, node.values)
        if isinstance(node.op, ast.Or):
            first = [kind._replace(optional=False, placeholder=False) for kind in first if kind != NONE]
        return join_all([*first, last])


_BY_NODE_TYPE: dict[type[ast.AST], Callable[[Inference, Any], Kind]] = {
    ast.Name: Inference._name,
    ast.Attribute: Inference._attribute,
    ast.Call: Inference._call,
    ast.Subscript: Inference._subscript,
    ast.List: Inference._sequence,
    ast.Tuple: Inference._sequence,
    ast.UnaryOp: Inference._unary,
    ast.BoolOp: Inference._boolean,
    ast.Constant: lambda _, node: constant_kind(node.value),
    ast.JoinedStr: lambda _, node: STR,
    ast.BinOp: lambda file, node: arithmetic(file.kind(node.left), node.op, file.kind(node.right)),
    ast.Compare: lambda file, node: comparison(
        file.kind(node.left), node.ops[0], file.kind(node.comparators[0])
    ),
    ast.IfExp: lambda file, node: join(file.kind(node.body), file.kind(node.orelse)),
    ast.NamedExpr: lambda file, node: file.kind(node.value),
    ast.Starred: lambda file, node: file.kind(node.value).element,
    ast.ListComp: lambda file, node: Kind(Tag.LIST, item=file.kind(node.elt)),
    ast.GeneratorExp: lambda file, node: iterable(file.kind(node.elt)),
    ast.Dict: lambda file, node: Kind(Tag.DICT, item=join_all(map(file.kind, node.values))),
    ast.DictComp: lambda file, node: Kind(Tag.DICT, item=file.kind(node.value)),
    ast.Set: lambda _, node: OBJECT,
    ast.SetComp: lambda _, node: OBJECT,
    ast.Slice: lambda _, node: OBJECT,
    ast.Lambda: lambda file, node: Kind(Tag.CALLABLE, target=Definition(file.path, node)),
}
