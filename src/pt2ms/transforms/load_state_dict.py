"""`model.load_state_dict(...)` becomes a checked load that takes PyTorch's keys."""

import ast

import libcst as cst

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect
from pt2ms.analysis.libraries import SUPPORT
from pt2ms.analysis.tree import last_name, string_of
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.forms import Argument
from pt2ms.transforms.support.calls import arguments_of, rebuilt
from pt2ms.transforms.support.rows import root_name

codemod = Codemod(
    "load-state-dict", "load_state_dict, and the load that feeds it, take PyTorch's checkpoints."
)


def loads_a_model(facts: Facts, receiver: ast.expr) -> bool:
    """An unknown receiver counts: the helper leaves anything but a cell to its own method."""
    kind = facts.kind(receiver)
    if kind.is_cell:
        return last_name(receiver) == "super" or not facts.is_overridden(kind, "load_state_dict")
    if facts.dialect is Dialect.MINDSPORE and SUPPORT in facts.tree.names:
        return False  # An earlier run, which knew more, has left it.
    is_named_otherwise = last_name(receiver).lower().endswith(("optimizer", "optim", "scheduler", "scaler"))
    return kind.may_be_tensor and not is_named_otherwise and facts.dialect is not Dialect.UNRELATED


@codemod.on(ast.Call, named="load_state_dict")
def use_checked_load(site: Site[ast.Call]) -> cst.BaseExpression | None:
    callee = site.node.func
    if not isinstance(callee, ast.Attribute) or not loads_a_model(site.facts, callee.value):
        return None
    arguments = [Argument(callee.value), *arguments_of(site.node)]
    return rebuilt(site, site.code("ms_compat.load_state_dict"), arguments)


@codemod.on(ast.Call, named="load")
def read_checkpoint(site: Site[ast.Call]) -> None:
    name = site.facts.qualified(site.node.func)
    is_mistaken = name == "mindspore.load" and is_meant_for_weights(site.facts, site.node)
    # With `torch-names` selected too, this is one of its rows.
    if is_mistaken or (name == "torch.load" and "torch-names" not in site.draft.options.names):
        site.draft.settled.add(root_name(site.node.func))
        site.replace(site.node.func, site.expression("ms_compat.load"))


def is_meant_for_weights(facts: Facts, node: ast.AST, steps: int = 4) -> bool:
    """`mindspore.load` reads MindIR graphs, never weights."""
    file = string_of(node.args[0]) if isinstance(node, ast.Call) and node.args else None
    if file and file.endswith((".ckpt", ".pth", ".pt", ".safetensors")):
        return True
    while isinstance(above := facts.tree.parent[node], ast.Subscript | ast.keyword):
        node = above
    if isinstance(above, ast.Assign) and isinstance(target := above.targets[0], ast.Name) and steps:
        variable = facts.scopes.variable(target)
        return any(
            is_meant_for_weights(facts, load, steps - 1) for load in (variable.loads if variable else ())
        )
    return last_name(above) in ("load_state_dict", "load_param_into_net")
