"""What an instance or a container holds: whatever the code puts into it."""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pt2ms.analysis import known_calls
from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.declarations import returned
from pt2ms.analysis.kinds import (
    CELL,
    NEVER,
    TENSOR,
    UNKNOWN,
    Kind,
    Tag,
    join,
    join_all,
)
from pt2ms.analysis.tree import Function, last_name, start, string_of
from pt2ms.analysis.usage import is_self

if TYPE_CHECKING:
    from pt2ms.analysis.inference import Inference

_REGISTRARS = {"register_buffer": TENSOR, "register_parameter": TENSOR, "add_module": CELL}


def member(file: "Inference", ref: ClassRef, name: str) -> Kind:
    classes, found = file.index.classes, NEVER
    for owner in classes.lineage(ref):
        summary = classes.summaries[owner]
        if owner.path == file.path or name in summary.attributes or name in summary.methods:
            found = join(found, file.ask(owner.path, _own_member, owner.line, name))
        if found.tag is Tag.CALLABLE and name in summary.methods:
            break
    return UNKNOWN._replace(optional=True) if found.tag is Tag.NONE else found


def _own_member(file: "Inference", line: int, name: str) -> Kind:
    owner = file.class_at(line)
    mentions = file.self_mentions(owner, name)
    kinds = [file.stored(node) for node in mentions if type(node.ctx) is ast.Store]
    declared = file.scopes.variables(name).get(owner)
    for binding in declared.bindings if declared else ():
        decorators = {last_name(decorator) for decorator in getattr(binding, "decorator_list", ())}
        if decorators & {"property", "cached_property"} and isinstance(binding, Function):
            return file.ask(file.path, returned, start(binding))
        if not kinds or isinstance(binding, Function) or file.scopes.assigned_value(binding):
            kinds.append(file.of_binding(binding))
    kinds += _registered(file, owner, name)
    return with_additions(file, join_all(kinds), mentions)


def _registered(file: "Inference", owner: ast.ClassDef, name: str) -> Iterator[Kind]:
    for registrar, usual in _REGISTRARS.items():
        for receiver, call in file.tree.method_calls(registrar):
            is_named = len(call.args) > 1 and string_of(call.args[0]) == name
            if is_named and is_self(receiver) and file.tree.enclosing(call, ast.ClassDef) is owner:
                value = file.kind(call.args[1])
                yield (
                    usual._replace(optional=value.may_be_none)
                    if value.is_unknown or value.presumed
                    else value
                )


def with_additions(file: "Inference", kind: Kind, mentions: list[Any]) -> Kind:
    """A list or dict also holds whatever is put into it later."""
    if kind.tag not in (Tag.LIST, Tag.DICT, Tag.CELL_LIST):
        return kind
    item = join_all([kind.element, *(added for node in mentions for added in _additions(file, node))])
    if item.tag is Tag.NEVER and not file.memo.is_provisional:
        item = UNKNOWN  # It is filled somewhere out of sight.
    return known_calls.cell_list(item) if kind.tag is Tag.CELL_LIST else kind._replace(item=item)


def _additions(file: "Inference", container: ast.AST) -> Iterator[Kind]:
    above = file.tree.parent[container]
    if (call := file.tree.method_call_on(container)) and call.args:
        if last_name(call) in ("append", "insert", "add_module", "setdefault"):
            yield file.kind(call.args[-1])
        elif last_name(call) in ("extend", "update"):
            yield file.kind(call.args[0]).element
    elif isinstance(above, ast.AugAssign) and above.target is container:
        yield file.kind(above.value).element if isinstance(above.op, ast.Add) else NEVER
    elif isinstance(above, ast.Subscript) and above.value is container:
        if isinstance(above.ctx, ast.Store):
            stored = file.stored(above)
            yield stored.element if isinstance(above.slice, ast.Slice) else stored
        elif nested := list(_additions(file, above)):  # rows[-1].append(cell)
            yield Kind(Tag.LIST, item=join_all(nested))
