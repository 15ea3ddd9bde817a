"""Runs a snippet on PyTorch, converts it, runs that on MindSpore, and compares.

A snippet is Python source whose last line is an expression. It sees `torch`, `nn`, `F`, `np` and `math`, and
its inputs by name: a NumPy array arrives as a tensor (a fresh copy), anything else as it is. The converter
knows the tensors as it knows a `forward`'s annotated parameters.

Converted snippets share one `ms_compat`, whose helpers come straight from `pt2ms.runtime`.
"""

import ast
import contextlib
import functools
import importlib
import itertools
import re
import sys
import tempfile
import textwrap
import types
from pathlib import Path

import mindspore
import numpy as np
import torch

import pt2ms
from pt2ms.analysis.index import ProjectIndex
from pt2ms.analysis.summary import summarize
from pt2ms.engine.options import Options
from pt2ms.engine.rewrite import rewrite

mindspore.runtime.launch_blocking()  # Or a missing kernel surfaces in a later test.
mindspore.device_context.cpu.op_tuning.threads_num(1)  # Its threads spin, and would starve other workers.

RTOL, ATOL = 1e-4, 1e-5
TORCH_PRELUDE = (
    "import math\nimport numpy as np\nimport torch\nimport torch.nn.functional as F\nfrom torch import nn\n"
)
PLAIN_PRELUDE = "import math\nimport numpy as np\nimport mindspore\nfrom mindspore import mint, nn, ops\n"

_PACKAGE = Path(pt2ms.__file__).parent
_SCRATCH = tempfile.TemporaryDirectory()
_NUMBERS = itertools.count()


def randn(*shape, seed=None):
    """A float32 array, the same on every run."""
    return np.asarray(np.random.RandomState(sum(shape) if seed is None else seed).randn(*shape), np.float32)


@functools.cache
def _homes():
    pattern = re.compile(r"^(?:def |class )(\w+)|^(\w+)(?:: [^=\n]+)? = ", re.MULTILINE)
    return {
        "".join(name): ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts)
        for path in (_PACKAGE / "runtime").rglob("*.py")
        for name in pattern.findall(path.read_text())
    }


def _helper(name):
    if name not in _homes():
        raise AttributeError(f"ms_compat has no {name}")
    helper = getattr(importlib.import_module(_homes()[name]), name)
    setattr(ms_compat, name, helper)  # The graph compiler reads only a module's own names.
    return helper


ms_compat = types.ModuleType("ms_compat")
ms_compat.__getattr__ = _helper


def convert(source, mode="pynative"):
    """The engine's result for one file: `.code`, `.findings`, `.helpers`."""
    path = Path(_SCRATCH.name, "snippet.py")
    source = textwrap.dedent(source)
    result = rewrite(
        path, source, ProjectIndex([summarize(path, source)]), Options(pt2ms.CODEMODS, mode=mode)
    )
    scope = {"ms_compat": ms_compat}
    exec(PLAIN_PRELUDE if result.namespaces else "", scope)
    for name, members in result.namespaces.items():
        setattr(
            ms_compat,
            name,
            types.SimpleNamespace(**{key: eval(code, scope) for key, code in members.items()}),
        )
    return result


def load(source):
    """Execute source as a module, from a file, since graph mode reads a function's source."""
    module = types.ModuleType(f"snippet_{next(_NUMBERS)}")
    module.__file__ = str(Path(_SCRATCH.name, f"{module.__name__}.py"))
    Path(module.__file__).write_text(source)
    sys.modules[module.__name__] = module
    previous, sys.modules["ms_compat"] = sys.modules.get("ms_compat"), ms_compat
    try:
        exec(compile(source, module.__file__, "exec"), vars(module))
    finally:
        sys.modules.pop("ms_compat") if previous is None else sys.modules.update(ms_compat=previous)
    return module


def as_function(code, inputs, prelude=TORCH_PRELUDE):
    """The source of a module whose `run(**inputs)` gives the snippet's last expression."""
    code = textwrap.dedent(code).strip()
    *_, last = ast.parse(code).body
    lines = code.split("\n")
    row = lines[last.lineno - 1]
    lines[last.lineno - 1] = f"{row[: last.col_offset]}return {row[last.col_offset :]}"
    is_typed = {name: isinstance(value, np.ndarray) and "torch" in prelude for name, value in inputs.items()}
    kinds = {"b": "BoolTensor", "i": "LongTensor", "u": "LongTensor"}
    parameters = [
        f"{name}: torch.{kinds.get(inputs[name].dtype.kind, 'Tensor')}" if typed else name
        for name, typed in is_typed.items()
    ]
    body = textwrap.indent("\n".join(lines), "    ")
    return f"from __future__ import annotations\n{prelude}\n\ndef run({', '.join(parameters)}):\n{body}\n"


def load_converted(source, mode="pynative"):
    """Convert a module's source, check that nothing was left, and execute it."""
    result = convert(source, mode)
    assert not result.findings, result.code
    assert not re.search(r"^\s*(import|from) torch", result.code, re.MULTILINE), result.code
    with _showing(result.code):
        return load(result.code), result.code


@contextlib.contextmanager
def _showing(code):
    try:
        yield
    except Exception:
        print(code)
        raise


def _leaves(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _leaves(item)]
    return [value]


def to_numpy(tensor):
    if isinstance(tensor, torch.Tensor):
        tensor = tensor.detach().resolve_conj().resolve_neg()
        return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()
    return (tensor.float() if tensor.dtype == mindspore.bfloat16 else tensor).asnumpy()


def assert_close(want, got, rtol=RTOL, atol=ATOL):
    """PyTorch's result against MindSpore's: structure, shapes, dtypes and values."""
    if isinstance(want, torch.Tensor):
        assert isinstance(got, mindspore.Tensor), f"expected a tensor, got {got!r}"
        assert tuple(want.shape) == tuple(got.shape)
        assert str(want.dtype).removeprefix("torch.") == str(got.dtype).lower()
        np.testing.assert_allclose(to_numpy(got), to_numpy(want), rtol=rtol, atol=atol)
    elif isinstance(want, dict):
        assert list(want) == list(got)
        assert_close(list(want.values()), list(got.values()), rtol, atol)
    elif isinstance(want, list | tuple):
        assert isinstance(got, list | tuple), f"expected a sequence, got {got!r}"
        assert len(want) == len(got)
        for pair in zip(want, got, strict=True):
            assert_close(*pair, rtol, atol)
    elif isinstance(want, float | complex | np.ndarray):
        assert np.shape(want) == np.shape(got) and not isinstance(got, mindspore.Tensor)
        np.testing.assert_allclose(got, want, rtol=rtol, atol=atol)
    elif isinstance(want, torch.dtype):
        assert str(want).removeprefix("torch.") == str(got).lower()
    else:
        assert not isinstance(got, mindspore.Tensor) and want == got, f"{want!r} != {got!r}"


def _weighted_sum(outputs, tensor_type, make):
    """Uneven weights, since a plain sum has no gradient through a softmax or a normalisation."""
    floats = [
        o
        for o in _leaves(outputs)
        if isinstance(o, tensor_type) and o.is_floating_point() and 0 not in o.shape
    ]
    return sum((o.float() * make(randn(*o.shape, seed=7))).sum() for o in floats)


def _tensors(inputs, make):
    return {name: make(v.copy()) if isinstance(v, np.ndarray) else v for name, v in inputs.items()}


def _compare(original, converted, inputs, grad, rtol, atol):
    assert_close(
        original(**_tensors(inputs, torch.from_numpy)),
        converted(**_tensors(inputs, mindspore.Tensor)),
        rtol,
        atol,
    )
    names = [
        name for name, v in inputs.items() if isinstance(v, np.ndarray) and v.dtype.kind == "f" and v.size
    ]
    if not (grad and names):
        return
    given = _tensors(inputs, torch.from_numpy)
    leaves = [given[name].requires_grad_() for name in names]
    # Times one, so that the snippet may write to its inputs.
    loss = _weighted_sum(
        original(**given | {name: given[name] * 1 for name in names}), torch.Tensor, torch.from_numpy
    )
    if not getattr(loss, "requires_grad", False):
        return
    want = torch.autograd.grad(loss, leaves, allow_unused=True, materialize_grads=True)
    given = _tensors(inputs, mindspore.Tensor)

    def forward(*floats):
        scaled = {name: value * 1 for name, value in zip(names, floats, strict=True)}
        return _weighted_sum(converted(**given | scaled), mindspore.Tensor, mindspore.Tensor)

    got = mindspore.grad(forward, tuple(range(len(names))))(*(given[name] for name in names))
    assert_close(want, _leaves(got), rtol, atol)


def assert_same(code, /, *, grad=True, graph=False, rtol=RTOL, atol=ATOL, **inputs):
    """Values, dtypes, shapes and input gradients agree. Returns the converted source.

    `graph` converts for graph mode, and compares the compiled function's values too.
    """
    source = as_function(code, inputs)
    module, converted = load_converted(source, "graph" if graph else "pynative")
    with _showing(converted):
        original = load(source).run
        _compare(original, module.run, inputs, grad, rtol, atol)
        if graph:
            got = mindspore.jit(module.run)(*_tensors(inputs, mindspore.Tensor).values())
            assert_close(original(**_tensors(inputs, torch.from_numpy)), got, rtol, atol)
    return converted


def assert_differs(torch_code, plain_code, /, **inputs):
    """The plain MindSpore snippet, which sees `mindspore`, `nn`, `ops` and `mint`, fails or disagrees."""
    original = load(as_function(torch_code, inputs)).run
    original(**_tensors(inputs, torch.from_numpy))  # The fault must not lie in the original.
    plain = load(as_function(plain_code, inputs, PLAIN_PRELUDE)).run
    try:
        _compare(original, plain, inputs, True, RTOL, ATOL)
    except NameError:
        raise
    except Exception:
        return
    raise AssertionError(f"{plain_code} is exact, so it needs no helper")


def copy_weights(model, cell):
    """Give both the same weights, moved off their initial values, which would hide a dropped bias."""
    want, got = model.state_dict(), cell.state_dict()
    assert list(want) == list(got)
    for number, (key, value) in enumerate(want.items()):
        assert tuple(value.shape) == tuple(got[key].shape), key
        if value.is_floating_point() and value.numel() and value.min() == value.max():
            value += 0.1 * torch.from_numpy(randn(*value.shape, seed=number)).abs().to(value.dtype)
    for key, value in want.items():
        if value.numel():
            with mindspore._no_grad():
                got[key].copy_(mindspore.Tensor(to_numpy(value)).astype(got[key].dtype))


def assert_same_models(model, cell, *inputs, train=True, graph=False, rtol=RTOL, atol=ATOL, **keywords):
    """State keys, eval outputs, then train-mode outputs, all gradients and running statistics agree."""
    copy_weights(model, cell)
    named = {f"x{number}": value for number, value in enumerate(inputs)}

    def caller(module):
        return lambda **given: module(*[given.pop(name) for name in named], **given)

    model.eval(), cell.set_train(False)
    _compare(caller(model), caller(cell), named | keywords, not train, rtol, atol)
    if graph:
        tensors = list(_tensors(named, mindspore.Tensor).values())

        @mindspore.jit
        def compiled(*given):
            return cell(*given)

        assert_close(caller(model)(**_tensors(named, torch.from_numpy)), compiled(*tensors), rtol, atol)
    if not train:
        return
    model.train(), cell.set_train(True)
    _compare(caller(model), caller(cell), named | keywords, True, rtol, atol)
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    loss = _weighted_sum(
        caller(model)(**_tensors(named | keywords, torch.from_numpy)), torch.Tensor, torch.from_numpy
    )
    given = _tensors(named | keywords, mindspore.Tensor)
    if weights and getattr(loss, "requires_grad", False):
        want = torch.autograd.grad(loss, list(weights.values()), allow_unused=True, materialize_grads=True)
        parameters = dict(cell.parameters_and_names())
        got = mindspore.grad(
            lambda: _weighted_sum(caller(cell)(**given), mindspore.Tensor, mindspore.Tensor),
            None,
            [parameters[name] for name in weights],
        )()
        assert_close(dict(zip(weights, want, strict=True)), dict(zip(weights, got, strict=True)), rtol, atol)
    else:
        caller(cell)(**given)
    assert_close(model.state_dict(), cell.state_dict(), rtol, atol)


def assert_same_module(code, /, *inputs, **options):
    """As `assert_same_models`, for a snippet whose last line builds a module. Returns the converted source.

    Inputs are passed to the module in order, and other keywords by name.
    """
    source = as_function(code, {})
    module, converted = load_converted(source, "graph" if options.get("graph") else "pynative")
    with _showing(converted):
        torch.manual_seed(0)
        assert_same_models(load(source).run(), module.run(), *inputs, **options)
    return converted
