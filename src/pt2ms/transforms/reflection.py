"""Names that are looked up while the program runs: `getattr` on a tensor, and `eval`."""

import ast
import re

import libcst as cst

from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.libraries import FRAMEWORK, root_of
from pt2ms.analysis.scopes import bound_name
from pt2ms.analysis.tree import last_name, string_of
from pt2ms.engine.codemod import TORCH_CODE, Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.row import Role
from pt2ms.transforms.support.values import namespace_value

codemod = Codemod(
    "reflection", "getattr on a tensor, and eval of a layer's name, find the converted name.", TORCH_CODE
)


@codemod.on(ast.Call, named="hasattr getattr")
def look_up_on_tensor(site: Site[ast.Call]) -> cst.BaseExpression | None:
    facts, arguments = site.facts, site.node.args
    if len(arguments) < 2 or (kind := facts.kind(arguments[0])).tag is not Tag.TENSOR or kind.presumed:
        return None
    name = string_of(arguments[1])
    if name is None and facts.tree.call_of(site.node):
        site.mark(
            "getattr", "this method is MindSpore's, which may differ; call it by name and convert again"
        )
    if not (row := facts.table.rows.get(f"Tensor.{name}")):
        return None
    if last_name(site.node) == "hasattr":
        return cst.Name("True")
    if row.helper:
        return site.expression(f"functools.partial(ms_compat.{row.helper}, x)", x=arguments[0])
    changes = row.role is Role.ATTRIBUTE and row.plain != "same"
    return site.expression(row.plain, self=arguments[0]) if changes and row.plain else None


@codemod.on(ast.Call, named="eval")
def evaluate_with_pytorchs_names(site: Site[ast.Call]) -> cst.BaseExpression | None:
    """`eval("nn." + name)` would find MindSpore's layer of that name, with other defaults."""
    facts, node = site.facts, site.node
    if facts.qualified(node.func) != "builtins.eval" or len(node.args) != 1:
        return None
    spelled = " ".join(filter(None, map(string_of, ast.walk(facts.scopes.sole_value(node.args[0])))))
    prefixes = set(re.findall(r"(\w+)\.", spelled))
    entries = {}
    for alias in facts.tree.all(ast.alias):
        package, local = str(facts.names.of_alias(alias)), bound_name(alias)
        # Text from a configuration file may name any layer.
        is_meant = local in prefixes or (not prefixes and package == "torch.nn")
        if is_meant and root_of(package) in FRAMEWORK and package in facts.table.namespaces:
            entries[local] = f'"{local}": {site.code(namespace_value(site, package))}'
    if not entries:
        return None
    if any(re.search(rf"\b{local}\.[a-z_]+\.", spelled) for local in entries):
        site.mark(
            "eval", "a package inside a package cannot be looked up; spell the name out and convert again"
        )
    scope = f"{{**globals(), **locals(), {', '.join(entries.values())}}}"
    return site.expression("eval(text, scope)", text=node.args[0], scope=scope)
