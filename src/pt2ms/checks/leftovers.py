"""What is still PyTorch's."""

import ast
from collections.abc import Iterator

from pt2ms.analysis.compiled import source_lines
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.libraries import FRAMEWORK, needs_torch, root_of
from pt2ms.analysis.rules import Hit, rule
from pt2ms.analysis.tree import dotted_parts
from pt2ms.engine.marks import findings_in
from pt2ms.mappings.row import Role
from pt2ms.mappings.table import MODULE_BASES, MODULE_LIST
from pt2ms.transforms.load_state_dict import is_meant_for_weights
from pt2ms.transforms.mindspore_keywords import wrong_keywords

# The names of `torch.nn` that `mindspore.nn` lacks. A test compares them.
ONLY_IN_TORCH_NN = frozenset(
    """
    AdaptiveLogSoftmaxWithLoss AlphaDropout Bilinear Buffer CircularPad1d CircularPad2d CircularPad3d
    ConvTranspose1d ConvTranspose2d ConvTranspose3d DataParallel EmbeddingBag FeatureAlphaDropout Fold
    Hardshrink Hardsigmoid Hardswish LPPool3d LazyLinear LocalResponseNorm Module ModuleDict ModuleList
    MultiLabelMarginLoss PairwiseDistance Parameter ParameterDict ParameterList RMSNorm SELU Sequential
    Softplus Softshrink UpsamplingBilinear2d UpsamplingNearest2d ZeroPad1d ZeroPad3d functional init
    """.split()  # noqa: SIM905
)


@rule(
    "load-checkpoint",
    "`mindspore.load` is given a checkpoint, but reads only MindIR graphs.",
    error="ValueError: For 'load', the argument 'file_name'(MindIR file) should end with '.mindir'",
    remedy="use `mindspore.load_checkpoint`; for a PyTorch file, `ms_compat.load` or `pt2ms weights`",
)
def load_checkpoint(facts: Facts) -> Iterator[Hit]:
    for node, name in facts.outside_names:
        if (
            name == "mindspore.load"
            and (call := facts.tree.call_of(node))
            and is_meant_for_weights(facts, call)
        ):
            yield Hit(call, "`mindspore.load` cannot read weights", "load-state-dict")


@rule(
    "torch-keyword",
    "A MindSpore call is given a keyword by its PyTorch name.",
    error="TypeError: softmax() got an unexpected keyword argument 'dim'",
    remedy="use MindSpore's name for it",
)
def torch_keyword(facts: Facts) -> Iterator[Hit]:
    for call in facts.tree.all(ast.Call):
        renames = wrong_keywords(facts, call)
        for keyword in call.keywords:
            if keyword.arg in renames:
                yield Hit(
                    keyword,
                    f"`{facts.qualified(call.func).removeprefix('mindspore.')}` has no `{keyword.arg}=`",
                    "mindspore-keywords",
                    f"TypeError: got an unexpected keyword argument '{keyword.arg}'",
                    f"write `{renames[keyword.arg]}=`",
                )


@rule(
    "torch-name",
    "A name from PyTorch, or from a library that needs it, is still in use.",
    error="ModuleNotFoundError: No module named 'torch'; with it installed, a TypeError on a tensor",
    remedy="replace it; `pt2ms explain NAME` says by what",
)
def torch_name(facts: Facts) -> Iterator[Hit]:
    for alias in facts.tree.all(ast.alias):
        if isinstance(name := facts.names.of_alias(alias), str) and needs_torch(name):
            fix = "imports" if root_of(name) in FRAMEWORK else None
            yield Hit(
                facts.tree.parent[alias], f"`{root_of(name)}` is imported", fix, remedy="remove the import"
            )
    for node, name in facts.outside_names:
        parts = name.split(".")
        if needs_torch(name):
            yield Hit(node, f"`{name}` needs PyTorch", _converter_of(facts, name))
        elif parts[:2] == ["mindspore", "nn"] and parts[2:] and parts[2] in ONLY_IN_TORCH_NN:
            yield Hit(
                node,
                f"`nn.{parts[2]}` is PyTorch's, and this `nn` is MindSpore's",
                error=f"AttributeError: module 'mindspore.nn' has no attribute '{parts[2]}'",
                remedy=f"replace it; `pt2ms explain torch.{'.'.join(parts[1:])}` says by what",
            )
    if not facts.index.modules.star_modules(facts.path):
        for root in (*facts.tree.names.get("torch", ()), *facts.tree.names.get("F", ())):
            if (
                facts.scopes.variable(root) is None
                and len(parts := [*dotted_parts(facts.tree.parent[root])]) > 1
            ):
                error = f"NameError: name '{root.id}' is not defined"
                yield Hit(root, f"`{'.'.join(parts)}` is left, without its import", error=error)


def _converter_of(facts: Facts, name: str) -> str | None:
    if name in MODULE_BASES or name == MODULE_LIST:
        return "cell-list" if name == MODULE_LIST else "module-to-cell"
    row = facts.table.get(name)
    return "torch-names" if row and row.role is not Role.UNSUPPORTED else None


@rule(
    "todo-mark",
    "`pt2ms convert` left a `TODO(pt2ms)` mark.",
    error="the line raises when it is reached, or computes something else",
    remedy="do what the mark says, then delete it",
)
def todo_mark(facts: Facts) -> Iterator[Hit]:
    lines = facts.once(source_lines)
    for mark in findings_in("\n".join(lines)):
        offset = len(lines[mark.line - 1][: mark.column - 1].encode("utf-8", "surrogatepass"))
        place = ast.Pass(lineno=mark.line, col_offset=offset)
        yield Hit(place, f"`{mark.name}` was left", remedy=mark.message)
