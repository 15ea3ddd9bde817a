"""`x += y` only rebinds `x` on MindSpore. Where something else holds that tensor, a helper writes to it."""

import ast

import libcst as cst

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Kind, Tag
from pt2ms.engine.codemod import TORCH_CODE, Codemod
from pt2ms.engine.site import Site
from pt2ms.transforms.support.buffers import may_be_buffer
from pt2ms.transforms.support.fitting import is_pure
from pt2ms.transforms.support.operators import IN_PLACE_HELPERS, update_item

codemod = Codemod("in-place", "Augmented assignment reaches a tensor's aliases, as it did.", TORCH_CODE)

_OPERANDS = (Tag.TENSOR, Tag.UNKNOWN, Tag.NEVER, Tag.INT, Tag.FLOAT, Tag.BOOL, Tag.NUMPY, Tag.OBJECT)


def _is_for_caller(facts: Facts, node: ast.AugAssign) -> bool:
    """A change to a parameter that is never read again can only be meant for whoever passed it."""
    variable = facts.scopes.variable(node.target) if isinstance(node.target, ast.Name) else None
    if variable is None or not isinstance(variable.bindings[0], ast.arg):
        return False
    return not any(facts.scopes.may_follow(load, node) for load in variable.loads)


def _holds_tensor(facts: Facts, node: ast.AugAssign, kind: Kind) -> bool:
    added = facts.kind(node.value)
    if added.tag not in _OPERANDS or not kind.may_be_tensor:
        return False
    if (
        Tag.TENSOR in (kind.tag, added.tag)
        or facts.is_given_tensor(node.target)
        or _is_for_caller(facts, node)
    ):
        return True
    if isinstance(node.target, ast.Name):
        is_counter = any(
            facts.of_binding(binding).is_number for binding in facts.scopes.reaching(node.target)
        )
    else:
        is_counter = added.tag is Tag.INT
    return not is_counter and facts.handles_tensors(node)


@codemod.on(ast.AugAssign)
def write_through(site: Site[ast.AugAssign]) -> cst.CSTNode | None:
    facts, node = site.facts, site.node
    target, helper = node.target, IN_PLACE_HELPERS.get(type(node.op))
    if helper is None or node in site.draft.settled:
        return None
    kind = facts.kind(target)
    is_buffer = isinstance(target, ast.Attribute) and may_be_buffer(facts, target.value, target.attr)
    if not (_holds_tensor(facts, node, kind) or (is_buffer and kind.may_be_tensor)):
        return None
    if isinstance(target, ast.Name) and facts.aliases.is_private(target, node):
        return None
    if isinstance(target, ast.Subscript) and facts.kind(target.value).tag is Tag.TENSOR:
        return None  # An item assignment, which `indexing` sees to.
    site.draft.settled.add(node)
    if isinstance(target, ast.Subscript) and (facts.kind(target.value).is_unknown or not is_pure(target)):
        return update_item(site, target)
    call = site.code(f"ms_compat.{helper}(target, value)", target=target, value=node.value)
    if isinstance(target, ast.Attribute) and (is_buffer or (kind.tag is Tag.TENSOR and not kind.presumed)):
        if kind.tag is Tag.TENSOR:
            return site.statement(call)
        template = f'ms_compat.set_member(owner, "{target.attr}", value)'
        return site.statement(site.code(template, owner=target.value, value=call))
    if not is_pure(target):
        return None
    return site.statement(f"{site.draft.text(target)} = {call}")
