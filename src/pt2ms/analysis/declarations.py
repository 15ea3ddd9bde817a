"""The kinds that signatures give: parameters, annotations and results."""

import ast
from typing import TYPE_CHECKING, Any

from pt2ms.analysis import known_calls
from pt2ms.analysis.classes import ClassRef, Family
from pt2ms.analysis.kinds import (
    CELL,
    NEVER,
    NONE,
    OBJECT,
    PRESUMED_TENSOR,
    UNKNOWN,
    Kind,
    Tag,
    join,
    join_all,
)
from pt2ms.analysis.tree import Function, Position, last_name

if TYPE_CHECKING:
    from pt2ms.analysis.inference import Inference

FORWARD_NAMES = ("forward", "construct", "__call__")


def parameter(file: "Inference", node: ast.arg) -> Kind:
    signature: Any = file.tree.parent[node]
    function = file.tree.parent[signature]
    owner = file.tree.parent[function]
    positional = [*signature.posonlyargs, *signature.args]
    takes_tensors = False
    if isinstance(owner, ast.ClassDef) and isinstance(function, Function):
        decorators = {last_name(decorator) for decorator in function.decorator_list}
        ref = ClassRef(file.path, owner.lineno)
        if positional[:1] == [node] and "staticmethod" not in decorators:
            is_class = "classmethod" in decorators or function.name == "__new__"
            return Kind(Tag.CALLABLE, target=ref) if is_class else instance(file, ref)
        if positional[:1] == [node] and node.arg == "ctx":
            return OBJECT
        is_module = file.index.classes.family(ref) is not Family.OTHER
        takes_tensors = function.name in FORWARD_NAMES and (is_module or "staticmethod" in decorators)
    usual = PRESUMED_TENSOR if takes_tensors else UNKNOWN
    declared = annotation(file, node.annotation) if node.annotation else UNKNOWN
    if node in (signature.vararg, signature.kwarg):
        return Kind(Tag.TUPLE if node is signature.vararg else Tag.DICT, item=UNKNOWN)
    defaults = dict(zip(reversed(positional), reversed(signature.defaults), strict=False))
    default = defaults.get(node) or dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True)).get(
        node
    )
    given = file.kind(default) if default else NEVER
    if declared.tag is Tag.UNKNOWN:
        # A default shows what sort of thing goes in, but `size=3` may well get a pair.
        is_telling = given.tag in (Tag.BOOL, Tag.FLOAT, Tag.STR, Tag.DTYPE, Tag.DEVICE) or (
            given.tag is Tag.INT and node.arg in ("dim", "axis")
        )
        is_layer = given.tag is Tag.CALLABLE and file.result(given, None).is_cell
        if is_telling or is_layer:
            return Kind(Tag.CALLABLE, trait="cell") if is_layer else given
        declared = usual if given.tag in (Tag.NEVER, Tag.NONE) else UNKNOWN
    return join(declared, NONE) if given.tag is Tag.NONE else declared


def annotation(file: "Inference", node: ast.expr) -> Kind:
    match node:
        case ast.Constant(None):
            return NONE
        case ast.BinOp(left, ast.BitOr(), right):
            return join(annotation(file, left), annotation(file, right))
        case ast.Subscript(generic, inner):
            parts = [annotation(file, part) for part in getattr(inner, "elts", [inner])]
            return known_calls.generic(last_name(generic), parts)
    named = file.kind(node)
    if isinstance(named.target, ClassRef) and named.tag is Tag.CALLABLE:
        return instance(file, named.target)
    return known_calls.annotated(file.names.qualified(node), file.table)


def instance(file: "Inference", ref: ClassRef) -> Kind:
    classes = file.index.classes
    if classes.family(ref) is not Family.OTHER:
        is_list = any(base.endswith((".ModuleList", ".CellList")) for base in classes.outside_bases(ref))
        return Kind(Tag.CELL_LIST, item=CELL, target=ref) if is_list else Kind(Tag.CELL, target=ref)
    is_tensor = any(base.endswith((".Tensor", ".Parameter")) for base in classes.outside_bases(ref))
    return Kind(Tag.TENSOR if is_tensor else Tag.OBJECT, target=ref)


def returned(file: "Inference", position: Position) -> Kind:
    function = file.tree.function_at(position)
    written = getattr(function, "returns", None)
    declared = annotation(file, written) if written else UNKNOWN
    if declared.tag is not Tag.UNKNOWN and not declared.is_cell:
        return declared
    values = file.tree.return_values(function)
    found = join_all(file.kind(value) if value else NONE for value in values) if values else UNKNOWN
    return declared._replace(optional=found.may_be_none or declared.optional) if found.is_unknown else found
