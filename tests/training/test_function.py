"""Hand-written gradients and checkpointing, on the tape and under `value_and_grad`."""

import sys

import mindspore
import numpy as np
import pytest
from harness import assert_same, assert_same_module, ms_compat, randn


def function(forward, backward, use, decorator=""):
    def method(text):
        return "\n".join("    " + line for line in ("@staticmethod\n" + text).split("\n"))

    body = f"{method(forward)}\n{method(decorator + backward)}"
    return f"class Op(torch.autograd.Function):\n{body}\nout = {use}\n"


PRODUCT = (
    "def forward(ctx, a, b):\n    ctx.save_for_backward(a, None, b)\n    return a * b",
    "def backward(ctx, g):\n    a, _, b = ctx.saved_tensors\n    return g * b * 2, g * a",
)
CASES = {
    "saved tensors": function(*PRODUCT, "Op.apply(x, y)"),
    "broadcast input": function(*PRODUCT, "Op.apply(x, y[0]) + Op.apply(x, y[:, :1])"),
    "one input twice": function(*PRODUCT, "Op.apply(x, x)"),
    "once differentiable": function(
        *PRODUCT, "Op.apply(x, y)", "@torch.autograd.function.once_differentiable\n"
    ),
    "custom_bwd": function(
        "@torch.amp.custom_fwd(device_type='cpu', cast_inputs=torch.float32)\n" + PRODUCT[0],
        PRODUCT[1],
        "Op.apply(x, y)",
        "@torch.amp.custom_bwd(device_type='cpu')\n",
    ),
    "reversal": function(
        "def forward(ctx, a, k):\n    ctx.k = k\n    return a.view_as(a)",
        "def backward(ctx, g):\n    return -ctx.k * g, None",
        "Op.apply(x, 0.5) * y",
    ),
    "input returned, spare None": function(
        "def forward(ctx, a, k=3):\n    ctx.k = k\n    return a",
        "def backward(ctx, g):\n    return g * ctx.k, None",
        "Op.apply(x) * y + x",
    ),
    "straight through": function(
        "def forward(ctx, a):\n    ctx.save_for_backward(a)\n    return a.sign()",
        "def backward(ctx, g):\n    (a,) = ctx.saved_tensors\n    g = g.clone()\n"
        "    g[a.abs() > 1] = 0\n    return g",
        "Op.apply(x) * y",
    ),
    "gradient changed in place": function(
        "def forward(ctx, a):\n    return a * 2",
        "def backward(ctx, g):\n    return g.clone().mul_(5)",
        "Op.apply(x) + y",
    ),
    "saved output": function(
        "def forward(ctx, a):\n    out = a.exp()\n    ctx.save_for_backward(out)\n    return out",
        "def backward(ctx, g):\n    return g * ctx.saved_tensors[0] + 1",
        "Op.apply(x)",
    ),
    "several outputs": function(
        "def forward(ctx, a):\n    top = a.argmax()\n    ctx.mark_non_differentiable(top)\n"
        "    return a * 2, a * 3, top, 'text'",
        "def backward(ctx, g, unused, _, text):\n    return g * 7 + unused",
        "Op.apply(x)[0]",
    ),
    "needs_input_grad": function(
        "def forward(ctx, options, a, b):\n    return a * b * options[0]",
        "def backward(ctx, g):\n    return None, g * sum(ctx.needs_input_grad), g",
        "Op.apply([2, 3], x, y.detach())",
    ),
    "no gradient": function(
        "def forward(ctx, a, b):\n    return a * b",
        "def backward(ctx, g):\n    return g, None",
        "Op.apply(x, y) + y",
    ),
    "in place": function(
        "def forward(ctx, a):\n    ctx.mark_dirty(a)\n    return a.mul_(2)",
        "def backward(ctx, g):\n    return g * 5",
        "Op.apply(x * y)",
    ),
    "through NumPy": function(
        "def forward(ctx, a):\n    return torch.from_numpy(np.sin(a.detach().numpy()))",
        "def backward(ctx, g):\n    return g * 2",
        "Op.apply(x)",
    ),
    "differentiates inside": function(
        "def forward(ctx, a, b):\n    ctx.inputs = a, b\n    return a * b * b",
        "def backward(ctx, g):\n    a, b = [t.detach().requires_grad_(True) for t in ctx.inputs]\n"
        "    with torch.enable_grad():\n        out = a * b * b\n"
        "    return torch.autograd.grad(out, (a, b), g)",
        "Op.apply(x, y)",
    ),
    "runs backward inside": function(
        "def forward(ctx, a):\n    ctx.a = a.detach()\n    return a * a",
        "def backward(ctx, g):\n    a = ctx.a\n    with torch.enable_grad():\n"
        "        a.requires_grad = True\n        torch.autograd.backward(a * a, g)\n    return a.grad",
        "Op.apply(x) * y",
    ),
    "setup_context": function(
        "def forward(a, k=2):\n    return a * k\n@staticmethod\ndef setup_context(ctx, inputs, output):\n"
        "    ctx.k = inputs[1]",
        "def backward(ctx, g):\n    return g * ctx.k * 2, None",
        "Op.apply(x) + Op.apply(y, k=5)",
    ),
    **{
        f"checkpoint, reentrant {reentrant}": "from torch.utils.checkpoint import checkpoint\n"
        f"out = checkpoint(lambda a, k, b: ((a * b).sin() * k, a + b), x, 2, y, use_reentrant={reentrant})\n"
        "out = out[0] * out[1]\n"
        for reentrant in (True, False)
    },
    "nested checkpoints": "from torch.utils.checkpoint import checkpoint as run\n"
    "out = run(lambda a: run(torch.sin, a * y, use_reentrant=False).exp(), x, use_reentrant=False)\n",
}
INPUTS = {"x": randn(2, 3, seed=1), "y": randn(2, 3, seed=2)}
ON_THE_TAPE = "x, y = nn.Parameter(x), nn.Parameter(y)\n"


# PyTorch's reentrant checkpoint refuses `autograd.grad`, which the harness compares with.
@pytest.mark.parametrize("name", [name for name in CASES if "reentrant True" not in name])
def test_under_value_and_grad(name):
    assert_same(CASES[name] + "out", **INPUTS)


@pytest.mark.parametrize("name", CASES)
def test_on_the_tape(name):
    assert_same(ON_THE_TAPE + CASES[name] + "(out**2).sum().backward()\nx.grad, y.grad", grad=False, **INPUTS)


@pytest.mark.parametrize("name", ["saved tensors", "saved output", "checkpoint, reentrant False"])
def test_second_derivative(name):
    twice = "torch.autograd.grad((out**2).sum(), x, create_graph=True)[0].sum().backward()\nx.grad, y.grad"
    assert_same(ON_THE_TAPE + CASES[name] + twice, grad=False, **INPUTS)


def test_once_differentiable_refuses_a_second_derivative():
    twice = """g = torch.autograd.grad((out**2).sum(), x, create_graph=True)[0]
try:
    g.sum().backward()
except RuntimeError:
    g = None
g is None"""
    assert_same(ON_THE_TAPE + CASES["once differentiable"] + twice, grad=False, **INPUTS)


def test_reentrant_checkpoint_of_plain_inputs_has_no_gradient():
    code = "torch.utils.checkpoint.checkpoint(nn.Linear(3, 1), x, use_reentrant=True).requires_grad"
    with pytest.warns(UserWarning):
        assert_same("import torch.utils.checkpoint\n" + code, x=randn(3))


def test_checkpointed_layers():
    code = """
        from torch.utils.checkpoint import checkpoint_sequential
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.first = nn.Linear(3, 4)
                self.rest = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Sigmoid(), nn.Linear(4, 2))
            def forward(self, x):
                return checkpoint_sequential(self.rest, 2, self.first(x), use_reentrant=False)
        Net()
    """
    assert_same_module(code, randn(5, 3))


@pytest.mark.parametrize("layer", ["nn.Dropout(0.5)", "F.dropout", "lambda t: t * torch.rand_like(t)"])
def test_checkpoint_draws_the_same_numbers_again(layer):
    code = f"""
        from torch.utils.checkpoint import checkpoint
        ones, layer = torch.ones(64, requires_grad=True), {layer}
        first, second = (checkpoint(layer, ones, use_reentrant=False) for _ in range(2))
        (first + second).sum().backward()
        repeats = torch.equal(first, second), torch.equal(layer(ones), second)
        torch.allclose(ones.grad, first + second), repeats
    """
    assert_same(code)


def test_checkpoint_runs_once_more_for_each_backward_pass():
    code = """
        from torch.utils.checkpoint import checkpoint
        x, runs = nn.Parameter(x), []
        def block(t):
            runs.append(1)
            return (t * t).exp().sin()
        out = checkpoint(block, x, use_reentrant=False).sum()
        out.backward(retain_graph=True)
        out.backward()
        len(runs), x.grad
    """
    assert_same(code, grad=False, x=randn(3))


def test_plain_recompute_draws_other_numbers():
    ones = mindspore.Parameter(mindspore.ops.ones(64))
    out = mindspore.recompute(mindspore.ops.dropout, ones, use_reentrant=False, early_stop=False)
    ms_compat.backward(out.sum())
    assert not np.array_equal(ms_compat.grad(ones).asnumpy(), out.asnumpy())


def test_checkpoint_compiles(monkeypatch):
    monkeypatch.setitem(sys.modules, "ms_compat", ms_compat)
    code = "torch.utils.checkpoint.checkpoint(torch.sin, x, use_reentrant=False)"
    assert_same(code, graph=True, x=randn(3))


def test_weights_reached_only_inside_backward():
    reversible = "layer = nn.Linear(3, 3)\n" + function(
        "def forward(ctx, a):\n    ctx.a = a.detach()\n    return layer(a)",
        "def backward(ctx, g):\n    with torch.enable_grad():\n"
        "        layer(ctx.a.requires_grad_()).backward(g)\n    return g",
        "Op.apply(x)",
    )
    assert_same(ON_THE_TAPE + reversible + "out.sum().backward()\nlayer.weight.grad", grad=False, **INPUTS)
    with pytest.raises(NotImplementedError, match="value_and_grad would miss"):
        assert_same(reversible + "out - out.detach()", **INPUTS)
