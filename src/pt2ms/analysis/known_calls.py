"""The kinds that builtins, the standard library, NumPy and mapped PyTorch names give."""

import ast
from typing import TYPE_CHECKING

from pt2ms.analysis.kinds import (
    BOOL,
    BY_RETURNS,
    CELL,
    FLOAT,
    INT,
    INTEGERS,
    NEVER,
    NEW_MEMORY,
    NONE,
    NUMPY,
    OBJECT,
    SEQUENCES,
    SETTINGS,
    SHAPE,
    STR,
    TENSOR,
    UNKNOWN,
    Kind,
    Tag,
    iterable,
    join,
    join_all,
    tuple_of,
)
from pt2ms.analysis.libraries import never_gives_tensors, root_of
from pt2ms.analysis.tree import last_name
from pt2ms.mappings.row import Role, Row
from pt2ms.mappings.table import MODULE_LIST, Table

if TYPE_CHECKING:
    from pt2ms.analysis.inference import Inference

CELL_LISTS = (MODULE_LIST, "mindspore.nn.CellList", "ms_compat.ModuleList")
_FIXED = {
    **dict.fromkeys(("len", "int", "ord", "id", "hash"), INT),
    **dict.fromkeys(("bool", "isinstance", "issubclass", "hasattr", "callable", "any", "all"), BOOL),
    **dict.fromkeys(("str", "repr", "format", "input"), STR),
    **dict.fromkeys(("open", "set", "frozenset", "slice", "bytes", "type", "object"), OBJECT),
    "float": FLOAT,
    "range": Kind(Tag.ITERABLE, "range", item=INT),
    "dict": Kind(Tag.DICT),
}
_CONTAINERS = {"list": Tag.LIST, "sorted": Tag.LIST, "tuple": Tag.TUPLE}
_CONTAINERS |= dict.fromkeys(("reversed", "iter", "sequence", "iterable", "iterator"), Tag.ITERABLE)
_CONTAINERS |= dict.fromkeys(("dict", "mapping", "ordereddict"), Tag.DICT)
_INTEGER_MATH = frozenset({"ceil", "floor", "gcd", "factorial", "comb", "isqrt", "trunc", "randint"})
_CASTS = frozenset({"float", "double", "half", "bfloat16", "to", "type", "type_as"})
# With integers or booleans in, these give integers out.
_KEEP_INTEGERS = frozenset(
    {"sum", "cumsum", "prod", "abs", "clone", "repeat", "cat", "stack", "max", "min", "flip", "roll", "pow"}
    | {"triu", "tril", "gather", "index_select", "tensor", "as_tensor", "zeros_like", "ones_like"}
)
_COUNTING = frozenset({"sum", "cumsum", "prod", "pow"})


def cell_list(item: Kind) -> Kind:
    """None goes in, and a placeholder comes out."""
    has_placeholders = item.may_be_none or item.placeholder
    if item.tag is Tag.LIST:  # What is appended to an element of a cell list goes into a cell list.
        item = cell_list(item.element)
    held = item if item.is_cell or (item.tag is Tag.NEVER and not has_placeholders) else CELL
    return Kind(Tag.CELL_LIST, item=held._replace(optional=False, placeholder=has_placeholders))


def named_value(name: str, table: Table) -> Kind:
    row = table.describe(name)
    if row and row.role is Role.CONSTANT:
        return BY_RETURNS.get(row.returns, UNKNOWN)
    if name in ("math.pi", "math.e", "math.inf", "numpy.pi", "numpy.inf", "numpy.nan", "numpy.e"):
        return FLOAT
    return NONE if name == "numpy.newaxis" else Kind(Tag.CALLABLE, target=name)


def annotated(name: str, table: Table) -> Kind:
    last = name.rpartition(".")[2]
    if root_of(name) in ("builtins", "typing") and last.lower() in _CONTAINERS:
        return Kind(_CONTAINERS[last.lower()])
    if root_of(name) == "builtins":
        return _FIXED.get(last, UNKNOWN) if last != "object" else UNKNOWN
    if root_of(name) == "torch" and last.endswith(("Tensor", "Parameter")):
        return {"BoolTensor": BY_RETURNS["mask"], "LongTensor": INTEGERS}.get(last, TENSOR)
    if name in CELL_LISTS:
        return cell_list(CELL)
    if table.is_layer(name) or name == "mindspore.nn.Cell":
        return CELL
    known = {"numpy.ndarray": NUMPY, "torch.Size": SHAPE, "torch.dtype": BY_RETURNS["dtype"]}
    if name == "torch.device":
        return BY_RETURNS["device"]
    return known.get(name, OBJECT if never_gives_tensors(name) or name.startswith("torch.optim") else UNKNOWN)


def generic(name: str, parts: list[Kind]) -> Kind:
    if name in ("Optional", "Union", "Final"):
        return join_all([*parts, NONE if name == "Optional" else NEVER])
    tag = _CONTAINERS.get(name.lower())
    if tag is Tag.TUPLE and len(parts) > 1 and parts[-1].tag is not Tag.UNKNOWN:
        return tuple_of(*parts)
    return Kind(tag, item=parts[-1] if tag is Tag.DICT else parts[0]) if tag and parts else UNKNOWN


def attribute(owner: Kind, name: str, table: Table) -> Kind:
    if owner in (NEVER, SETTINGS):
        return owner
    if name == "shape" and (owner.tag is Tag.NUMPY or owner.may_be_tensor):
        return SHAPE
    if owner.tag is Tag.NUMPY:
        return {"T": NUMPY, "size": INT, "ndim": INT}.get(name, OBJECT)
    if owner.trait == "ranked" and name in ("values", "indices"):
        return owner.items[name == "indices"]
    if name in ("weight", "bias", "running_mean", "running_var") and owner.tag is Tag.CELL:
        return TENSOR
    if name == "training" and owner.is_cell:
        return BOOL
    row = table.rows.get(f"Tensor.{name}")
    is_telling = owner.tag is Tag.TENSOR or (owner.is_unknown and name in ("device", "ndim"))
    if row and row.role is Role.ATTRIBUTE and is_telling:
        return owner if row.returns == "view" else BY_RETURNS.get(row.returns, UNKNOWN)
    return UNKNOWN


def call(file: "Inference", node: ast.Call, name: str, row: Row | None) -> Kind | None:
    """None for a call of the project's own code, or of something unknown."""
    if name in CELL_LISTS:
        return cell_list(file.kind(node.args[0]).element if node.args else NEVER)
    if name == "copy.deepcopy" or name == "copy.copy" or name == "ms_compat.deepcopy":
        return file.kind(node.args[0]) if node.args else UNKNOWN
    if row and row.role is Role.LAYER:
        return _layer(file, node, name, row)
    if row and row.role is Role.CALL:
        return _mapped(file, node, name, row)
    if name:
        return _library(file, node, name)
    if isinstance(node.func, ast.Attribute):
        return _method(file, node, file.kind(node.func.value))
    return None


def works_in_place(node: ast.Call) -> bool:
    """Whether a layer is, or may be, built with `inplace=True`."""
    flags = [keyword.value for keyword in node.keywords if keyword.arg in ("inplace", None)]
    flags += [value for value in node.args[-1:] if not isinstance(getattr(value, "value", 0), float)]
    return any(getattr(flag, "value", True) is not False for flag in flags)


def _layer(file: "Inference", node: ast.Call, name: str, row: Row) -> Kind:
    if name.endswith((".Sequential", ".ModuleDict")):
        members = [file.kind(argument) for argument in node.args]
        makes_new = name.endswith("Sequential") and any(
            member.trait in NEW_MEMORY and not isinstance(argument, ast.Starred)
            for member, argument in zip(members, node.args, strict=True)
        )
        return Kind(Tag.CELL, "tensor" if makes_new else "", CELL, target=name)
    if name.endswith((".ParameterList", ".ParameterDict")):
        return Kind(Tag.CELL, item=TENSOR, target=name)
    has_flag = any("inplace" in form for form in row.forms) or name.endswith(
        ("LU", "LU6", "Mish", "Hardswish")
    )
    return Kind(Tag.CELL, "view" if has_flag and works_in_place(node) else row.returns, target=name)


def _mapped(file: "Inference", node: ast.Call, name: str, row: Row) -> Kind:
    is_method = not name and isinstance(node.func, ast.Attribute)
    operands = (
        [node.func.value, *node.args] if isinstance(node.func, ast.Attribute) and is_method else node.args
    )
    first = file.kind(operands[0]) if operands else UNKNOWN
    short = last_name(node)
    if is_method and first.is_cell and row.returns == "cell" and not short.startswith("get_"):
        return first
    if is_method and short == "size":
        return INT if len(operands) > 1 or node.keywords else SHAPE
    kind = BY_RETURNS.get(row.returns, UNKNOWN)
    if short in ("max", "min", "median") and row.returns == "ranked":
        axis = file.kind(operands[1]) if len(operands) > 1 else None
        if not (axis and axis.tag is Tag.INT) and not any(k.arg in ("dim", "axis") for k in node.keywords):
            kind = TENSOR if axis is None or axis.tag is Tag.TENSOR else TENSOR._replace(presumed=True)
    if (short == "where" and len(operands) == 1) or any(k.arg == "as_tuple" for k in node.keywords):
        return Kind(Tag.TUPLE, item=INTEGERS)
    if kind.tag is not Tag.TENSOR:
        return kind
    dtypes = [k.value for k in node.keywords if k.arg == "dtype"] + (node.args if short in _CASTS else [])
    for dtype in dtypes:
        if file.kind(dtype).tag is Tag.DTYPE and (spelled := file.names.qualified(dtype)):
            is_integer = "int" in spelled or spelled.endswith(("long", "short"))
            return BY_RETURNS["mask" if spelled.endswith("bool") else "integers" if is_integer else "tensor"]
    if short in ("long", "int", "short", "bool"):
        return BY_RETURNS["mask" if short == "bool" else "integers"]
    if short == "arange" and (dtypes or any(file.kind(a).tag is Tag.FLOAT for a in node.args)):
        return TENSOR
    moves = short == "to" and not node.keywords and all(file.kind(a).tag is Tag.DEVICE for a in node.args)
    if kind == TENSOR and (
        short in _KEEP_INTEGERS or (row.returns == "view" and short not in _CASTS) or moves
    ):
        for _ in range(4):
            first = first.element if first.tag in SEQUENCES else first
        if not dtypes or moves:
            trait = {Tag.INT: "integers", Tag.BOOL: "mask"}.get(first.tag, first.trait)
            if trait in ("mask", "integers"):
                return INTEGERS if short in _COUNTING else BY_RETURNS[trait]
    return kind


def _library(file: "Inference", node: ast.Call, name: str) -> Kind | None:
    root, last = root_of(name), name.rpartition(".")[2]
    if root == "builtins":
        return _builtin(last, [file.kind(argument) for argument in node.args])
    if root in ("math", "random") and last not in ("choice", "choices", "sample", "prod"):
        return INT if last in _INTEGER_MATH else FLOAT
    if name in ("time.time", "time.perf_counter", "time.monotonic", "timeit.default_timer"):
        return FLOAT
    if root == "numpy":
        return NUMPY
    if name in ("ms_compat.formattable", "ms_compat.number"):
        return OBJECT
    if root == "tqdm" and node.args:
        return iterable(file.kind(node.args[0]).element)
    if name == "functools.partial" and node.args:
        return file.kind(node.args[0])
    if name in ("collections.OrderedDict", "collections.defaultdict"):
        return Kind(Tag.DICT)
    if name.startswith("mindspore."):
        # Code that is already on MindSpore means what MindSpore does, so its tensors are not ours to rewrite.
        return CELL._replace(target=name) if ".nn." in name and last[0].isupper() else OBJECT
    return OBJECT if never_gives_tensors(name) else None


def _builtin(name: str, arguments: list[Kind]) -> Kind:
    first = arguments[0] if arguments else Kind(Tag.LIST, item=NEVER)
    element = UNKNOWN if first.tag is Tag.DICT else first.element
    if name in _FIXED:
        return _FIXED[name]
    if name in _CONTAINERS:
        return Kind(_CONTAINERS[name], item=element)
    if name == "enumerate":
        return iterable(tuple_of(INT, element))
    if name == "zip":
        return iterable(tuple_of(*(UNKNOWN if kind.tag is Tag.DICT else kind.element for kind in arguments)))
    if name in ("min", "max"):
        return join_all(arguments) if len(arguments) > 1 else element
    if name == "round":
        return INT if len(arguments) == 1 else first
    return {"next": element, "sum": element if element.tag is not Tag.BOOL else INT, "abs": first}.get(
        name, UNKNOWN
    )


def _method(file: "Inference", node: ast.Call, owner: Kind) -> Kind | None:
    name = last_name(node)
    if owner.tag is Tag.NUMPY:
        return {"item": FLOAT, "tolist": Kind(Tag.LIST, item=OBJECT)}.get(name, NUMPY)
    if owner.tag is Tag.STR:
        return Kind(Tag.LIST, item=STR) if "split" in name else OBJECT if name in ("find", "index") else STR
    if name == "parse_args":
        return SETTINGS
    if name in ("read", "decode"):  # Of a file or of bytes, unless given what a model's would be given.
        is_text = not owner.is_cell and all(isinstance(argument, ast.Constant) for argument in node.args)
        return STR if is_text else None
    if name in ("readline", "strip", "lower", "upper", "join", "format", "replace") and not owner.is_cell:
        return STR
    if name == "item" and owner.is_unknown:
        return FLOAT
    if owner.tag in (Tag.DICT, Tag.LIST) or (owner.tag is Tag.CELL and owner.item):
        item = owner.element
        known = {
            "items": iterable(tuple_of(UNKNOWN, item)),
            "values": iterable(item),
            "copy": owner,
            "pop": item,
        }
        fallback = file.kind(node.args[1]) if len(node.args) > 1 else NONE
        return join(item, fallback) if name == "get" else known.get(name)
    return None
