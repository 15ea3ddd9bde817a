"""PyTorch's imports go once nothing needs them. MindSpore's take their place."""

import ast

from pt2ms.analysis.libraries import FRAMEWORK, needs_torch, root_of
from pt2ms.analysis.scopes import bound_name
from pt2ms.engine.codemod import TORCH_CODE, Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.table import MODULE_BASES, MODULE_LIST
from pt2ms.transforms.support.leftovers import advice_for, is_optional_import, stand_in
from pt2ms.transforms.support.values import namespace_value, standalone_template

codemod = Codemod("imports", "PyTorch's imports are removed once nothing uses them.", TORCH_CODE)

Import = ast.Import | ast.ImportFrom


@codemod.on(ast.Module)
def replace_imports(site: Site[ast.Module]) -> None:
    tree = site.facts.tree
    statements: list[Import] = [*tree.all(ast.Import), *tree.all(ast.ImportFrom)]
    for statement in sorted(statements, key=lambda node: node.lineno):
        _replace(site.at(statement))


def _meaning(site: Site[Import], alias: ast.alias) -> str:
    """The name that an alias imports, if it is PyTorch's or has a row."""
    target = site.facts.names.of_alias(alias)
    if isinstance(site.node, ast.Import) and not alias.asname and needs_torch(alias.name):
        return alias.name if isinstance(target, str) else ""
    table = site.facts.table
    is_mapped = target in table.rows or target in table.namespaces
    return target if isinstance(target, str) and (needs_torch(target) or is_mapped) else ""


def _replace(site: Site[Import]) -> None:
    statement, draft = site.node, site.draft
    meanings = {alias: meaning for alias in statement.names if (meaning := _meaning(site, alias))}
    going = [alias for alias, meaning in meanings.items() if _can_go(site, alias, meaning)]
    if not going:
        return
    lines = [f"{bound_name(alias)} = {_value(site, alias)}" for alias in going if _is_needed(site, alias)]
    if site.parent is site.facts.tree.root and draft.stands_on_own_lines(statement):
        draft.imports.replaced = draft.imports.replaced or statement
    if len(going) < len(statement.names):
        old = site.cst
        names = [name for name, alias in zip(old.names, statement.names, strict=True) if alias not in going]
        names[-1] = names[-1].with_changes(comma=old.names[-1].comma)
        site.replace(statement, old.with_changes(names=names))
    elif lines:
        site.replace(statement, site.statement(lines.pop(0)))
    elif isinstance(site.parent, ast.Try) and site.parent.body == [statement]:
        site.replace(statement, site.statement("import mindspore"))
    else:
        site.remove(statement)
    if lines:
        site.insert_after(statement, *lines)


def _can_go(site: Site[Import], alias: ast.alias, meaning: str) -> bool:
    variable = site.facts.scopes.variable(alias)
    is_converted = variable is not None and bool(variable.loads) and not _is_needed(site, alias)
    if not (site.draft.options.removes_torch and needs_torch(meaning)):
        return is_converted
    if root_of(meaning) in FRAMEWORK:
        return True
    if is_optional_import(site, alias) and not is_converted:
        site.mark(meaning, advice_for(site, meaning))
        return False
    if alias.name == "*":
        site.mark(meaning.removesuffix(".*"), advice_for(site, meaning))
    return True


def _is_needed(site: Site[Import], alias: ast.alias) -> bool:
    facts, variable = site.facts, site.facts.scopes.variable(alias)
    if variable is None or alias.name == "*":
        return False
    unsettled = (load for load in variable.loads if load not in site.draft.settled)
    if any(alias in facts.scopes.reaching(load) for load in unsettled):
        return True
    # A package's public names stay, for users outside the project.
    exported = facts.index.modules.summaries[facts.path].exported
    is_public = (
        bound_name(alias) in exported
        if exported is not None
        else facts.path.endswith("__init__.py") and not variable.loads
    )
    is_package = facts.names.of_alias(alias) in facts.table.namespaces
    if is_public and is_package and exported is None:
        return False
    return (is_public and variable.scope is facts.tree.root) or isinstance(variable.scope, ast.ClassDef)


def _value(site: Site[Import], alias: ast.alias) -> str:
    """What an imported name is bound to instead, where it must still exist."""
    name = str(site.facts.names.of_alias(alias))
    row = site.facts.table.get(name)
    known = {
        **dict.fromkeys(MODULE_BASES, "nn.Cell"),
        MODULE_LIST: "ms_compat.ModuleList",
        "torch.Tensor": "mindspore.Tensor",
    }
    if template := known.get(name) or (row and standalone_template(row)):
        return site.code(template)
    variable = site.facts.scopes.variable(alias)
    unresolved = [load for load in (variable.loads if variable else ()) if not site.facts.qualified(load)]
    if name in site.facts.table.namespaces and root_of(name) in FRAMEWORK:
        if unresolved:
            return site.code(namespace_value(site, name))
        return site.code("mindspore.nn") if bound_name(alias) == "nn" else stand_in(site, name)
    site.mark(name, advice_for(site, name))
    return stand_in(site, name)
