"""Finds the `inplace=True` whose write nobody can see, so that the plain operation will do."""

import ast

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import NEW_MEMORY
from pt2ms.analysis.tree import last_name
from pt2ms.analysis.usage import is_self, is_taken_apart
from pt2ms.engine.site import Site
from pt2ms.mappings.forms import Argument, parse_form
from pt2ms.mappings.row import Role, Row


def without_unseen_write(site: Site[ast.Call], row: Row, arguments: list[Argument]) -> list[Argument]:
    index = _flag_index(row, arguments)
    if index is None or getattr(arguments[index].value, "value", True) is False:
        return arguments
    if row.role is Role.LAYER:
        is_unseen = _only_gets_spare_tensors(site.facts, site.node)
    else:
        first = arguments[0].value
        is_unseen = isinstance(first, ast.expr) and site.facts.aliases.is_disposable(first, site.node)
    return [a._replace(value="False") if is_unseen and i == index else a for i, a in enumerate(arguments)]


def _flag_index(row: Row, arguments: list[Argument]) -> int | None:
    for index, argument in enumerate(arguments):
        if argument.keyword == "inplace":
            return index
    for text in row.forms:
        if "inplace" in text:
            names = [parameter.name for parameter in parse_form(text).positional]
            index = names.index("inplace") if "inplace" in names else len(arguments)
            if index < len(arguments) and not any(a.keyword or a.star for a in arguments[: index + 1]):
                return index
    return None


def _only_gets_spare_tensors(facts: Facts, layer: ast.Call) -> bool:
    match above := facts.tree.parent[layer]:
        case ast.Assign([ast.Attribute(owner, name)]) if is_self(owner):
            return _calls_are_harmless(facts, layer, name)
        case ast.Call(function, arguments) if function is layer:
            return bool(arguments) and facts.aliases.is_disposable(arguments[0], above)
    return any(
        facts.kind(earlier).trait in NEW_MEMORY for earlier in _run_before(facts, layer)
    ) and not facts.once(_taps_sequences)


def _calls_are_harmless(facts: Facts, layer: ast.Call, name: str) -> bool:
    owner = facts.tree.enclosing(layer, ast.ClassDef)
    if owner is None:
        return False
    heirs = list(facts.classes.descendants(facts.ref(owner)))
    lineage = {*facts.classes.lineage(facts.ref(owner)), *heirs}
    if any(
        ref.path != facts.path and f".{name}" in facts.index.modules.summaries[ref.path].text
        for ref in lineage
    ):
        return False
    mentions = [
        node
        for ref in lineage
        if ref.path == facts.path
        for node in facts.self_mentions(facts.class_at(ref.line), name)
    ]
    mentions += [
        node
        for node in facts.tree.attributes[name]
        if not is_self(node.value) and facts.kind(node.value).is_cell
    ]
    calls = [facts.tree.call_of(node) for node in mentions if isinstance(node.ctx, ast.Load)]
    return bool(calls) and all(c and c.args and facts.aliases.is_disposable(c.args[0], c) for c in calls)


def _run_before(facts: Facts, layer: ast.expr) -> list[ast.expr]:
    """The layers listed ahead of this one for a Sequential."""
    above = facts.tree.parent[layer]
    if isinstance(above, ast.IfExp):
        return _run_before(facts, above)
    if isinstance(above, ast.Tuple) and isinstance(pairs := facts.tree.parent[above], ast.List):
        return [
            pair.elts[-1] for pair in pairs.elts[: pairs.elts.index(above)] if isinstance(pair, ast.Tuple)
        ]
    if isinstance(above, ast.List) or (isinstance(above, ast.Call) and last_name(above) == "Sequential"):
        items = above.elts if isinstance(above, ast.List) else above.args
        is_module_list = last_name(facts.tree.parent[above]) == "ModuleList"
        if layer in items and not is_module_list:
            return [item for item in items[: items.index(layer)] if not isinstance(item, ast.Starred)]
    if isinstance(above, ast.Call) and last_name(above) in ("append", "add_module"):
        statement = facts.tree.statement_of(above)
        if isinstance(above.func, ast.Attribute) and not is_self(above.func.value):
            block = facts.tree.block_of(statement)
            calls = [getattr(earlier, "value", None) for earlier in block[: block.index(statement)]]
            callee = ast.dump(above.func)
            is_list = (
                facts.kind(above.func.value).item is not None
                and facts.kind(above.func.value).tag.name != "CELL_LIST"
            )
            return [
                c.args[-1]
                for c in calls
                if is_list and isinstance(c, ast.Call) and c.args and ast.dump(c.func) == callee
            ]
    return []


def _taps_sequences(facts: Facts) -> bool:
    """Whether the layers of one of the file's Sequentials may be run one by one, keeping what they give."""
    for assignment in facts.tree.all(ast.Assign):
        target = assignment.targets[0]
        if isinstance(target, ast.Attribute):
            is_tapped = target.attr in facts.program.usage.taken_apart
        else:
            variable = facts.scopes.variable(target) if isinstance(target, ast.Name) else None
            is_tapped = variable is not None and any(is_taken_apart(facts.tree, n) for n in variable.loads)
        if is_tapped and str(facts.kind(assignment.value).target).endswith("Sequential"):
            return True
    return False
