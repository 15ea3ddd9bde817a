"""`nn.Module` becomes `nn.Cell`, and starts in training mode as it did."""

import ast

import libcst as cst

from pt2ms.analysis.classes import Family
from pt2ms.analysis.summary import sets_mode
from pt2ms.analysis.tree import Function, last_name
from pt2ms.engine.codemod import TORCH_CODE, Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.table import MODULE_BASES
from pt2ms.transforms.support.rows import root_name

codemod = Codemod(
    "module-to-cell", "nn.Module becomes nn.Cell, and still starts in training mode.", TORCH_CODE
)


@codemod.on(ast.Module, early=True)
def find_mentions(site: Site[ast.Module]) -> None:
    for node, name in site.facts.framework_names:
        if name in MODULE_BASES:
            site.later(node, to_cell)


def to_cell(site: Site[ast.expr]) -> cst.BaseExpression:
    site.draft.settled.add(root_name(site.node))
    return site.expression("nn.Cell")


def _extends_module(site: Site[ast.AST], owner: ast.ClassDef) -> bool:
    return any(base in MODULE_BASES for base in site.facts.classes.bases[site.facts.ref(owner)])


@codemod.on(ast.Call, named="__init__")
def start_in_training_mode(site: Site[ast.Call]) -> None:
    facts, call = site.facts, site.node
    owner, method = facts.tree.enclosing(call, ast.ClassDef), facts.tree.function_of(call)
    if not (
        owner and method and isinstance(call.func, ast.Attribute) and facts.family(owner) is Family.TORCH
    ):
        return
    base = call.func.value
    if isinstance(base, ast.Call) and last_name(base) == "super":
        skips_a_class = bool(base.args) and last_name(base.args[0]) not in (owner.name, "__class__", "type")
        reaches_module = skips_a_class or _extends_module(site, owner)
    else:
        reaches_module = facts.qualified(base) in MODULE_BASES
    if reaches_module and method.args.args:
        site.insert_after(facts.tree.statement_of(call), f"{method.args.args[0].arg}.training = True")


@codemod.on(ast.ClassDef)
def add_constructor(site: Site[ast.ClassDef]) -> None:
    node, draft = site.node, site.draft
    has_one = "__init__" in site.facts.classes.summaries[site.facts.ref(node)].methods
    is_generated = any("dataclass" in last_name(decorator) for decorator in node.decorator_list)
    if has_one or is_generated or not _extends_module(site, node):
        return
    step = draft.edits.indent(node.body[0]).removeprefix(draft.edits.indent(node))
    is_one_line, step = not step, step or "    "
    # With several bases, here or in a subclass, another constructor may come next.
    classes, ref = site.facts.classes, site.facts.ref(node)
    is_cooperative = any(len(classes.bases[member]) > 1 for member in (ref, *classes.descendants(ref)))
    passed = "*args, **kwargs" if is_cooperative else ""
    lines = [f"def __init__(self{passed and ', '}{passed}):", f"{step}super().__init__({passed})"]
    lines.append(f"{step}self.training = True")
    if is_one_line:
        indent = draft.edits.indent(node) + step
        opening = "".join(f"{draft.edits.newline}{line and indent}{line}" for line in (*lines, ""))
        draft.edits.insert(draft.edits.span(node.body[0])[0], opening + draft.edits.newline + indent)
    elif method := next((statement for statement in node.body if isinstance(statement, Function)), None):
        site.insert_before(method, *lines, "")
    else:
        site.insert_after(node.body[-1], "", *lines)


@codemod.on(ast.FunctionDef, named="train")
def rename_train_override(site: Site[ast.FunctionDef]) -> None:
    if site.facts.family(site.parent) in (Family.TORCH, Family.MIXIN) and sets_mode(site.node):
        site.rename("set_train")
        site.insert_before(site.node, "@" + site.code("ms_compat.overrides_train"))


@codemod.on(ast.FunctionDef, ast.Attribute, named="extra_repr")
def rename_extra_repr(site: Site[ast.FunctionDef | ast.Attribute]) -> None:
    node, facts = site.node, site.facts
    if isinstance(node, ast.Attribute):
        is_of_module = facts.kind(node.value).is_cell or "extra_repr" not in facts.program.other_methods
    else:
        is_of_module = facts.family(site.parent) is not Family.OTHER
    if is_of_module:
        site.rename("extend_repr")
