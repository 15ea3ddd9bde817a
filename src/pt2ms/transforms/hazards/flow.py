"""Variables that do not survive a compiled loop or branch."""

import ast
from collections.abc import Iterator

from pt2ms.analysis.compiled import compiled
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.rules import Hit, quoted, rule
from pt2ms.analysis.tree import contains, end, last_name, start
from pt2ms.transforms.support.compiled_tensors import is_data_dependent, is_tensor
from pt2ms.transforms.support.unset_variables import unset_variables


@rule(
    "graph-loop-variable",
    "A variable that a loop creates is read after the loop, or in its next round.",
    error="UnboundLocalError: The local variable 'y' defined in the 'for' loop body cannot be used outside",
    remedy="assign it before the loop",
    scope="graph",
)
def loop_variable(facts: Facts) -> Iterator[Hit]:
    for use, cause, first in facts.once(unset_variables):
        if not isinstance(cause, ast.If):
            message = f"in graph mode, `{use.id}` lasts for one round of the loop on line {cause.lineno}"
            yield Hit(use, message, "graph-variables" if first else None)


def _outputs(facts: Facts, node: ast.If) -> Iterator[tuple[ast.Name, list[ast.AST]]]:
    """Each later read of something that the `if` assigns, with every assignment that reaches it."""
    stored = (n for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    for variable in filter(None, dict.fromkeys(map(facts.scopes.variable, stored))):
        for use in (load for load in variable.loads if start(load) >= end(node)):
            bindings = list(facts.scopes.reaching(use))
            if any(contains(node, binding) for binding in bindings):
                yield use, bindings
                break


@rule(
    "graph-branch-variable",
    "An `if` assigns a variable on one side only, and tests more than attributes of `self`.",
    error="UnboundLocalError: The local variable 'y' is not defined in false branch",
    remedy="assign it before the `if`",
    scope="graph",
)
def branch_variable(facts: Facts) -> Iterator[Hit]:
    for use, cause, first in facts.once(unset_variables):
        if isinstance(cause, ast.If):
            message = f"only one side of the `if` on line {cause.lineno} assigns `{use.id}`"
            yield Hit(use, message, "graph-variables" if first else None)


@rule(
    "graph-branch-types",
    "The sides of an `if` on a tensor give a tensor and a number, or two dtypes.",
    error="TypeError: Cannot join the return values of different branches ... Type Join Failed",
    remedy="give both sides the same type, or use `ops.where`",
    scope="graph",
)
def branch_types(facts: Facts) -> Iterator[Hit]:
    for node in (node for node in compiled(facts, ast.If) if is_data_dependent(facts, node)):
        block = facts.tree.block_of(node)
        ends = (node.body[-1], (node.orelse or block)[-1])
        outputs = [[s.value for s in ends if isinstance(s, ast.Return)]]
        outputs += [list(map(facts.scopes.assigned_value, bindings)) for _, bindings in _outputs(facts, node)]
        for values in outputs:
            types = sorted({found for value in values if value and (found := _type_of(facts, value))})
            if len(types) > 1 and ("a number" in types or "a tensor" not in types):
                yield Hit(node, f"one side of this `if` gives {types[0]}, and the other {types[1]}")


def _type_of(facts: Facts, value: ast.expr) -> str | None:
    if isinstance(value, ast.Constant) and facts.kind(value).is_number:
        return "a number"
    if (
        isinstance(value, ast.Call)
        and last_name(value) in ("astype", "to")
        and len(value.args) == 1
        and (dtype := last_name(value.args[0])).endswith(("8", "16", "32", "64"))
    ):
        return f"a tensor of {dtype}"
    return "a tensor" if is_tensor(facts, value) or is_data_dependent(facts, value) else None


@rule(
    "graph-while-append",
    "A list grows inside a `while` on a tensor.",
    error="ValueError: For 'Stack', the 'len of input_x' must be int and must >= 1, but got '0'",
    remedy="write into a tensor of the largest size, or loop a fixed number of times",
    scope="graph",
)
def while_append(facts: Facts) -> Iterator[Hit]:
    for loop in compiled(facts, ast.While):
        for receiver, call in facts.tree.method_calls("append") if is_data_dependent(facts, loop) else ():
            if contains(loop, call):
                yield Hit(call, f"graph mode cannot grow {quoted(receiver)} in a loop that tests a tensor")
