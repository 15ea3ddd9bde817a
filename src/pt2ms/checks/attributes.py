"""`self.y` where nothing ever sets `y`."""

import ast
from collections.abc import Iterator
from difflib import get_close_matches

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.mentions import relatives
from pt2ms.analysis.rules import Hit, rule
from pt2ms.analysis.tree import Function, last_name, method_of, string_of
from pt2ms.analysis.usage import is_self
from pt2ms.checks.cells import cell_classes
from pt2ms.mappings.reserved import RESERVED
from pt2ms.mappings.table import MODULE_BASES

# With `RESERVED`, the public attributes of a new Cell and a new Module. A test compares them.
INHERITED = frozenset(
    """
    T_destination add_module apply bfloat16 buffers call_super_init children compile cpu cuda double
    dump_patches eval extra_repr float forward get_buffer get_extra_state get_parameter get_submodule half ipu
    load_state_dict modules mtia named_buffers named_children named_modules named_parameters parameters
    register_backward_hook register_buffer register_forward_hook register_forward_pre_hook
    register_full_backward_hook register_full_backward_pre_hook register_load_state_dict_post_hook
    register_load_state_dict_pre_hook register_module register_parameter register_state_dict_post_hook
    register_state_dict_pre_hook requires_grad_ set_extra_state set_submodule share_memory state_dict to
    to_empty train training type xpu zero_grad
    """.split()  # noqa: SIM905
)
_PLAIN_BASES = frozenset(
    {*MODULE_BASES, "mindspore.nn.Cell", "mindspore.nn.cell.Cell", "abc.ABC", "typing.Generic"}
)
_SETTERS = ("setattr", "__setattr__", "set_member", "add_module", "register_", "insert_")
_PRIVATE_TO_BASES = ("_modules", "_parameters", "_buffers", "_apply", "_version")
_PRIVATE_ENDINGS = ("_hook", "_hooks", "_state_dict", "_impl", "_name", "_members", "_buffers_set")


@rule(
    "undefined-attribute",
    "A Cell reads an attribute of `self` that nothing sets.",
    error="AttributeError: The 'Net' object has no attribute 'y' (on old versions, kMetaTypeNone)",
    remedy="set it in `__init__`",
)
def undefined_attribute(facts: Facts) -> Iterator[Hit]:
    for owner in cell_classes(facts):
        if (defined := _defined_names(facts, owner)) is None:
            continue
        for method in owner.body:
            for node in ast.walk(method) if isinstance(method, Function) else ():
                if (
                    isinstance(node, ast.Attribute)
                    and is_self(node.value)
                    and node.attr not in defined
                    and _is_surely_missing(facts, node, method)
                ):
                    remedy = _hint(facts, owner, node.attr, defined)
                    yield Hit(node, f"`self.{node.attr}` is read, but never set", remedy=remedy)


def _is_surely_missing(facts: Facts, node: ast.Attribute, method: ast.AST) -> bool:
    name, usage = node.attr, facts.program.usage
    if name in INHERITED or name in RESERVED or name in usage.changed_outside or name.endswith("__"):
        return False
    if name in _PRIVATE_TO_BASES or (name.startswith("_") and name.endswith(_PRIVATE_ENDINGS)):
        return False
    assert isinstance(node.value, ast.Name)
    variable = facts.scopes.variable(node.value)
    is_caught = any(getattr(above, "handlers", None) for above in facts.tree.ancestors(node))
    return (
        variable is not None
        and variable.scope is method
        and not is_caught
        and name not in facts.once(_strings)
    )


def _strings(facts: Facts) -> set[str]:
    """Names that the file hands to `hasattr`, `setattr` and the like."""
    calls = (call for call in facts.tree.all(ast.Call) if last_name(call).endswith("attr"))
    return {name for call in calls for argument in call.args if (name := string_of(argument))}


def _defined_names(facts: Facts, owner: ast.ClassDef) -> set[str] | None:
    """None if the class may have attributes that the source does not show."""
    family, classes = relatives(facts, facts.ref(owner)), facts.classes
    outside = {base for ref in family for base in classes.bases[ref] if isinstance(base, str)}
    if not outside <= _PLAIN_BASES or (
        _is_abstract(owner) and not any(classes.descendants(facts.ref(owner)))
    ):
        return None
    found = [facts.once(_own_names, ref) for ref in family]
    return None if None in found else {name for names in found for name in names or ()}


def _is_abstract(owner: ast.ClassDef) -> bool:
    return any(last_name(node) in ("abstractmethod", "NotImplementedError") for node in ast.walk(owner))


def _own_names(facts: Facts, ref: ClassRef) -> set[str] | None:
    file = facts.in_file(ref.path)
    owner, names = file.class_at(ref.line), set()
    for node in ast.walk(owner):
        match node:
            case ast.FunctionDef("__getattr__") | ast.Attribute(_, "__dict__") | ast.Name("vars"):
                return None
            case ast.Attribute(_, name, ast.Store()) if not isinstance(file.tree.parent[node], ast.AugAssign):
                names.add(name)
            case ast.Call(_, given) if given and last_name(node).startswith(_SETTERS):
                if last_name(node).endswith("hook"):
                    continue
                if not (literal := next(filter(None, map(string_of, given[:2])), None)):
                    return None
                names.add(literal)
            case ast.Call(_, _, flags) if last_name(node).startswith("add_flags"):
                names.update(flag.arg or "" for flag in flags)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Name(_, ast.Store()):
                if node is not owner and file.scopes.scope_of(node) is owner:
                    names.add(last_name(node))
    return names


def _hint(facts: Facts, owner: ast.ClassDef, name: str, defined: set[str]) -> str:
    constructor = method_of(owner, "__init__")
    if constructor and (local := facts.scopes.variables(name).get(constructor)):
        first = local.bindings[0]
        if isinstance(first, ast.arg):
            return f"`__init__` takes `{name}` and does not keep it: add `self.{name} = {name}`"
        return f"`__init__` sets a local `{name}` on line {first.lineno}: write `self.{name}` there"  # type: ignore[attr-defined]
    near = get_close_matches(name, sorted(defined), 1, cutoff=0.75)
    return f"did you mean `self.{near[0]}`? If not, set it in `__init__`" if near else ""
