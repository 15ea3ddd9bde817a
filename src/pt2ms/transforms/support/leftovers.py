"""A name that cannot be converted keeps its spelling, and gets a stand-in that raises when it is reached."""

import ast

import libcst as cst

from pt2ms.analysis.libraries import FRAMEWORK, root_of
from pt2ms.engine.site import Site
from pt2ms.transforms.support.rows import root_name

_MINDSPORE_NAMES = ("nn", "ops", "mint", "Tensor", "Parameter")
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError", "Exception", "BaseException")


def advice_for(site: Site[ast.AST], name: str) -> str:
    row = site.facts.table.get(name) or site.facts.table.advice(name)
    if row and row.note:
        return row.note
    if root_of(name) in FRAMEWORK:
        return "no exact MindSpore equivalent is known; port this by hand"
    return f"{root_of(name)} needs PyTorch; convert its source too, or replace it"


def stand_in(site: Site[ast.AST], name: str) -> str:
    return site.code(f'ms_compat.Unconverted("{name}")')


def is_optional_import(site: Site[ast.AST], alias: ast.AST) -> bool:
    """Whether the file loads even if this import fails."""
    for above in site.facts.tree.ancestors(alias):
        handlers = [ast.unparse(h.type) if h.type else "Exception" for h in getattr(above, "handlers", ())]
        if isinstance(above, ast.FunctionDef) or any(
            error in h for h in handlers for error in _IMPORT_ERRORS
        ):
            return True
    return False


def leave(site: Site[ast.expr], name: str, *, marked: bool = True) -> cst.BaseExpression | None:
    facts, imports = site.facts, site.draft.imports
    if marked and not facts.tree.in_annotation(site.node):
        site.mark(name, advice_for(site, name))
    root = root_name(site.node)
    assert isinstance(root, ast.Name)
    local, meaning, new = root.id, facts.qualified(root), None
    bindings = facts.scopes.reaching(root)
    is_optional = root_of(name) not in FRAMEWORK and any(is_optional_import(site, b) for b in bindings)
    if is_optional or not site.draft.options.removes_torch:
        return None
    if local in _MINDSPORE_NAMES or not meaning or not all(isinstance(b, ast.alias) for b in bindings):
        local = meaning = root_of(name)
        new = site.expression(name)
    line = f"{local} = {stand_in(site, meaning)}"
    if not imports.is_free(local):
        return new and site.expression(
            f"stand_in{name.removeprefix(meaning)}", stand_in=stand_in(site, meaning)
        )
    imports.define(line, site.node)
    site.draft.settled.add(root)
    return new
