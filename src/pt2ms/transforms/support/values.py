"""How a PyTorch name is spelled where it is not called."""

import ast

from pt2ms.analysis.facts import Facts
from pt2ms.engine.site import Site
from pt2ms.mappings.row import Role, Row
from pt2ms.mappings.table import MODULE, MODULE_LIST
from pt2ms.transforms.support.rows import as_function

_CONTAINERS = {MODULE: "nn.Cell", MODULE_LIST: "ms_compat.ModuleList"}


def value_template(site: Site[ast.expr], name: str, row: Row) -> str | None:
    if row.role is Role.DROPPED and isinstance(site.parent, ast.withitem):
        return "contextlib.nullcontext()"
    if (
        row.plain
        and row.role in (Role.CALL, Role.LAYER)
        and _stands_for_type(site.facts, site.node, name, row)
    ):
        return row.plain
    return standalone_template(row)


def standalone_template(row: Row) -> str | None:
    if row.role in (Role.CALL, Role.LAYER):
        return as_function(row)
    return row.plain if row.role in (Role.CONSTANT, Role.DROPPED) else None


def _stands_for_type(facts: Facts, node: ast.AST, name: str, row: Row) -> bool:
    tree, above = facts.tree, facts.tree.parent[node]
    if tree.in_annotation(node) or tree.in_instance_check(node):
        return True
    if row.role is Role.LAYER:
        return False
    if isinstance(above, ast.Assign | ast.IfExp) and name == "torch.Tensor":  # Tensor = torch.Tensor
        target = getattr(tree.statement_of(node), "targets", [node])[0]
        variable = facts.scopes.variable(target) if isinstance(target, ast.Name) else None
        return variable is not None and not any(map(tree.call_of, variable.loads))
    return isinstance(
        above, ast.Subscript | ast.Tuple | ast.List | ast.Compare | ast.BinOp | ast.ClassDef | ast.Attribute
    )


def namespace_value(site: Site[ast.AST], package: str) -> str:
    """A template for a package whose members are looked up by name at run time."""
    members = {name: standalone_template(row) for name, row in site.facts.table.members(package).items()}
    members |= {name.rpartition(".")[2]: new for name, new in _CONTAINERS.items() if package == "torch.nn"}
    helper = f"{package.removeprefix('torch.').replace('.', '_')}_by_name"
    site.draft.namespaces[helper] = {
        name: new for name, new in members.items() if new and name.isidentifier()
    }
    return f"ms_compat.{helper}"
