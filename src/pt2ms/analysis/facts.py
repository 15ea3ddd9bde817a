"""Everything that a codemod may ask about the file at hand."""

import ast
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from pt2ms.analysis.aliases import Aliases
from pt2ms.analysis.classes import ClassRef, Family
from pt2ms.analysis.index import ProjectIndex
from pt2ms.analysis.inference import Inference
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.libraries import FRAMEWORK, root_of
from pt2ms.analysis.tree import Function, last_name, string_of
from pt2ms.mappings.table import Table

T = TypeVar("T")

_TORCH_ONLY_METHODS = frozenset(
    {"backward", "contiguous", "cpu", "cuda", "detach", "expand_as", "masked_fill", "numel", "permute"}
    | {"size", "type_as", "unsqueeze", "view_as", "state_dict", "named_parameters", "float", "long"}
)


class Facts(Inference):
    """Facts describe the original code, whatever the codemods have done to it so far."""

    def __init__(self, path: str, index: ProjectIndex, table: Table) -> None:
        super().__init__(path, index, table)
        self.dialect = index.dialect(path)
        self.program = index.program(path)
        self.classes = index.classes
        self.aliases = Aliases(self)
        self.qualified = self.names.qualified
        self._derived: dict[Any, Any] = {}

    def once(self, derive: Callable[..., T], *arguments: Any) -> T:
        """`derive(facts, *arguments)`, computed the first time it is asked for."""
        key = (derive, *arguments)
        if key not in self._derived:
            self._derived[key] = derive(self, *arguments)
        return self._derived[key]  # type: ignore[no-any-return]

    def ref(self, node: ast.ClassDef) -> ClassRef:
        return ClassRef(self.path, node.lineno)

    def family(self, node: ast.AST | None) -> Family:
        return self.classes.family(self.ref(node)) if isinstance(node, ast.ClassDef) else Family.OTHER

    def handles_tensors(self, node: ast.AST) -> bool:
        """Whether the function around `node` shows any sign of tensors."""
        function = self.tree.function_of(node)
        if function in self._functions_with_tensors:
            return True
        is_method = function and self.family(self.tree.parent[function]) is not Family.OTHER
        return bool(
            function and (function.name != "__init__" if is_method else self.once(_is_given_any, function))
        )

    def is_called_by_torch_code(self, node: ast.AST) -> bool:
        """Whether a file that names PyTorch calls something named as the function around `node` is."""
        function = self.tree.function_of(node)
        return function is not None and function.name in self.program.called_with_torch

    def is_given_selections(self, node: ast.AST) -> bool:
        """Whether another file may pass a selection to the function around `node`, or to any loss."""
        callees = self.program.usage.given_selections
        names = (
            [above.name for above in self.tree.ancestors(node) if isinstance(above, Function | ast.ClassDef)]
            if callees
            else []
        )
        return any(name in callees or "loss" in name.lower() for name in names)

    def is_given_tensor(self, node: ast.expr) -> bool:
        """Whether a name is a parameter to which some call in the file passes a tensor."""
        bindings = self.scopes.reaching(node) if isinstance(node, ast.Name) else ()
        return any(self.once(_is_given_tensor, b) for b in bindings if isinstance(b, ast.arg))

    @cached_property
    def _functions_with_tensors(self) -> set[ast.AST | None]:
        signs: list[ast.AST] = [
            call
            for method in _TORCH_ONLY_METHODS - self.program.other_methods
            for receiver, call in self.tree.method_calls(method)
            if self.kind(receiver).may_be_tensor
        ]
        signs += [
            node for node, name in self.framework_names if not name.startswith("torch.nn.") or name.islower()
        ]
        signs += [node for node in self.tree.all(ast.keyword) if node.arg in ("keepdim", "dim")]
        return set(map(self.tree.function_of, signs))

    @cached_property
    def outside_names(self) -> list[tuple[ast.expr, str]]:
        """Each dotted name from another library, up to its last part that has a row, or whole."""
        found: list[tuple[ast.expr, str]] = []
        for identifier in sorted(self.names.importable):
            for root in self.tree.names.get(identifier, ()):
                node: ast.AST = root
                whole = mapped = None
                while isinstance(node, ast.Name | ast.Attribute) and (target := self.names.target(node)):
                    if isinstance(target, str):
                        whole = (node, target)
                        mapped = whole if target in self.table.rows or self.table.is_layer(target) else mapped
                    node = self.tree.parent[node]
                    if not isinstance(node, ast.Attribute) or node.attr == "__dict__":
                        break
                if whole:
                    found.append(mapped or whole)
        return found

    @cached_property
    def framework_names(self) -> list[tuple[ast.expr, str]]:
        return [(node, name) for node, name in self.outside_names if root_of(name) in FRAMEWORK]

    @cached_property
    def shows_complex_numbers(self) -> bool:
        rows = (self.table.get(name) for _, name in self.framework_names)
        return (
            any(row and row.returns == "complex" for row in rows)
            or any(
                name.endswith(("cfloat", "cdouble")) or "complex" in name for _, name in self.framework_names
            )
            or any(isinstance(node.value, complex) for node in self.tree.all(ast.Constant))
            or "imag" in self.tree.attributes
        )

    @cached_property
    def shows_nan(self) -> bool:
        return any(
            name in self.tree.attributes for name in ("nan", "isnan", "nan_to_num", "isfinite")
        ) or any((string_of(node) or "").lower() == "nan" for node in self.tree.all(ast.Constant))

    @cached_property
    def shows_selections(self) -> bool:
        """Whether the file makes tensors whose size depends on the data, or is zero."""
        for node in self.tree.all(ast.Subscript):
            parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            for part in parts:
                if not isinstance(part, ast.Constant | ast.Slice) and self.kind(node.value).may_be_tensor:
                    kind = self.kind(part)
                    is_named_mask = kind.may_be_tensor and "mask" in last_name(part).lower()
                    if kind.trait == "mask" or kind.tag is Tag.TENSOR or is_named_mask:
                        return True
        return any(
            name in self.tree.attributes
            for name in ("nonzero", "masked_select", "argwhere", "numel", "unique")
        )


def _is_given_any(facts: Facts, function: Function) -> bool:
    return any(facts.once(_is_given_tensor, parameter) for parameter in function.args.args)


def _is_given_tensor(facts: Facts, parameter: ast.arg) -> bool:
    tree, function = facts.tree, facts.tree.function_of(parameter)
    if function is None or parameter not in function.args.args:
        return False
    position = function.args.args.index(parameter)
    callees = [*tree.names.get(function.name, ()), *tree.attributes.get(function.name, ())]
    for call in filter(None, map(tree.call_of, callees)):
        index = position - isinstance(call.func, ast.Attribute)  # A method's `self` is not among them.
        given = call.args[max(index, 0) : index + 1] + [
            k.value for k in call.keywords if k.arg == parameter.arg
        ]
        if any(facts.kind(value).tag is Tag.TENSOR for value in given):
            return True
    return False
