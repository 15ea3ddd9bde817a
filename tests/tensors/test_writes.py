"""In-place writes reach every alias, with PyTorch's values and gradients."""

import random
import textwrap

import mindspore
import numpy as np
import pytest
import torch
from harness import (
    as_function,
    assert_close,
    assert_same,
    assert_same_module,
    load,
    load_converted,
    ms_compat,
    randn,
)
from op_samples import DEPTH

X, W = randn(2, 3), randn(2, 3, seed=1)

VIEWS = [
    "x",
    "x[1]",
    "x[:, 1]",
    "x[:, ::2]",
    "x[1, 2]",
    "x[None]",
    "x.view(-1)",
    "x.view(1, -1)[:, 1:4]",
    "x.t()",
    "x.t().unsqueeze(0)[:, 1:]",
    "x.narrow(1, 1, 2)",
    "x.select(1, -1)",
    "x.diagonal()",
    "x.unsqueeze(1).transpose(0, 2)",
    "x.as_strided((2, 2), (1, 3))",
    "x[torch.tensor(1)]",
    "x[torch.tensor([1, 0])]",  # A copy, like the next: the write must not reach x.
    "x[x > 0]",
]
WRITES = ["v.mul_(w[0, 0])", "v += w.sum()", "v[...] = w[1, 1]", "v.sigmoid_()", "v[v < 0] = 2", "v.zero_()"]


@pytest.mark.parametrize("view", VIEWS)
def test_a_write_through_a_view_reaches_the_base_and_its_other_views(view):
    for write in WRITES:
        assert_same(f"older = x.t()\nv = {view}\n{write}\nx, v, older", x=X, w=W)


def random_program(choose):
    views = dict.fromkeys(choose(VIEWS) for _ in range(20))  # Twin views are a known gap.
    lines = [
        f"x = {choose(['x', 'torch.ones(2, 3)'])}",
        *(f"v{n} = {v}" for n, v in zip(range(3), views, strict=False)),
    ]
    writes = [write for write in WRITES if "sigmoid" not in write]  # It saves its result.
    lines += [choose(writes).replace("v", choose(["v0", "v1", "v2", "x"])) for _ in range(4)]
    return "\n".join([*lines, "x * w, v0, v1, v2"])


def pytorch_differentiates(code):
    x, w = (torch.tensor(array, requires_grad=True) * 1 for array in (X, W))
    try:
        sum(result.sum() for result in load(as_function(code, {"x": X, "w": W})).run(x, w)).backward()
    except RuntimeError:
        return False
    return True


@pytest.mark.parametrize("seed", range(25 * DEPTH))
def test_random_sequences_of_views_and_writes(seed):
    choose = random.Random(seed).choice
    programs = iter(lambda: random_program(choose), None)
    assert_same(next(filter(pytorch_differentiates, programs)), x=X, w=W)


@pytest.mark.parametrize(
    "code",
    [
        # MindSpore saves the result of these for backward, and PyTorch does not.
        "y = x / w.exp()\nheld = [y]\ny += 1\nheld",
        "y = (x / w.exp()).view(-1)\nheld = [y]\ny.masked_fill_(y > 0, float('-inf'))\nheld[0].softmax(0)",
        "y = F.max_pool1d(x[None], 2, 1)\nheld = [y]\ny.sub_(1).relu_()\nheld",
        "y = x / w.exp()\ny[0] = 5\ny",
        # The operation itself saves what it overwrites.
        "held = [x]\nx.mul_(w).mul_(w).div_(w.exp())\nheld",
        "y = torch.ones(2, 3)\nheld = [y]\ny.mul_(w).mul_(x)\nheld",
        "held = [x]\nx[:, 0] *= w[:, 0]\nx[:, 0] *= w[:, 1]\nheld",
        "held = [x]\nx[torch.tensor([1, -2])] *= w\nheld",
        # Detached aliases share values, and no gradient.
        "d = x.detach()\nx.mul_(w)\nx, d",
        "x.data.clamp_(-0.5, 0.5)\nx * w",
        "x.detach().mul_(w)\nx",
        "y = torch.zeros(2, 3)\ny.data.add_(w).mul_(2)\ny * x",
        "y = torch.zeros(2, 3)\ny.data[0] = w[1]\ny * x",
        "y = x * 2\nwith torch.no_grad():\n    y[0].mul_(w[0])\ny",
        # A tensor without a history gets one.
        "y = torch.zeros(2, 3)\ny.view(-1)[torch.tensor([0, 5])] = x[0, :2]\ny",
        "y = torch.zeros(2, 3)\ny[:, :3].copy_(x)\ny",
        "y = torch.zeros(3, 3)\ny.narrow(0, 1, 2).copy_(x)\ny.narrow(0, 0, 2).add_(w)\ny",
        "y = torch.zeros(2, 3)\nfor row in y:\n    row += 1\ny",
        # The value is copied, and cast.
        "y = torch.zeros(2, 3)\ny[...] = x\ny[0] = 1\nx, y",
        "y = torch.zeros(2, 3, dtype=torch.long)\ny.copy_(x * 3)\ny, y.float() + x",
        "y = x.half()\nheld = [y]\ny += w\nheld",
        "y = torch.zeros(2, dtype=torch.float64)\ny.fill_(0.1)\ny.tolist() == [0.1, 0.1]",
        "y = torch.zeros(3, dtype=torch.bfloat16)\ny[1:].fill_(2.5)\ny",
        "y = x.view(-1)\ny[1:] = y[:-1].clone()\nx",
        "a = np.zeros(3, np.float32)\nt = torch.from_numpy(a)\nt += 1\nt[0] = 5\na",
        "def bump(t: torch.Tensor):\n    t += 1\n    t[0] = 0\nbump(x.view(3, 2))\nx",
        # Shapes, which kernels remember from a tensor's earlier use
        "held = [x]\nz = x.clone() + x.sum()\nx.t_()\nheld, x.clone(), F.softplus(x), z",
        "y = torch.ones(2, 3)\ny.clone()\ny.data = torch.ones(4).double()\ny.clone()",
        "p = nn.Parameter(torch.ones(2))\np.clone()\np.data = w.data\np.data -= 1\np.clone()",
        "held = [x]\nx.unsqueeze_(0).transpose_(1, 2)\nheld, x.shape, x * 2",
        "y = x[None] * 2\ny.squeeze_(0).t_()\ny.add_(1)\ny",
        "y = torch.arange(6.0)\ny.resize_(2, 2)\nz = torch.Tensor().resize_as_(x).copy_(x)\ny, z",
        "y = torch.arange(2.0)\ny.resize_(2, 2)\ny[0]",
        "y = torch.zeros(1)\nz = torch.arange(4.0)\ny.set_(z)\nz[0] = 7\ny",
        "held = [x]\nx.fill_diagonal_(3)\nheld, torch.zeros(7, 3).fill_diagonal_(1, wrap=True)",
        "torch.ones(2).apply_(lambda value: value + 1)",
        # Older argument orders
        "held = [x]\nx.add_(2, w).sub_(0.5, w).addcmul_(2, w, w).addcdiv_(2, w, w.exp())\nheld",
        "y = x @ x.t()\nheld = [y]\ny.addmm_(1, -2, x, w.t())\nheld",
        "y = x @ x.t()\ny.addmm_(1, -2, x, w.t())\ny",
        "y = x * 2\ny.add_(2, w)\ny",
    ],
)
def test_writes(code):
    assert_same(code, x=X, w=W)


@pytest.mark.parametrize("operator", ["+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "@", "<<", ">>"])
def test_augmented_assignment(operator):
    whole = operator in ("&", "|", "^", "<<", ">>")
    x, y = (
        (np.array([[5, 6], [7, 3]]), np.array([[1, 2], [3, 1]]))
        if whole
        else (abs(randn(2, 2)), W[:, :2].copy())
    )
    assert_same(f"held = [x]\nx {operator}= y\nx, held", grad=operator != "//", x=x, y=y)


def test_other_values_keep_pythons_operators():
    items, array = [1], np.ones(2)
    assert ms_compat.iadd(items, (2,)) is items and items == [1, 2]
    assert ms_compat.imul(array, 3) is array and array.tolist() == [3, 3]
    assert ms_compat.isub(5, 2) == 3
    counts = {"a": 1}
    ms_compat.update(counts, "a", ms_compat.iadd, 2)
    assert counts == {"a": 3}


@pytest.mark.parametrize(
    ("target", "value", "message"),
    [(np.ones(2, np.int64), np.ones(2, np.float32), "type"), (X[0], X, "shape")],
)
def test_a_result_that_does_not_fit_is_refused_and_nothing_is_written(target, value, message):
    tensor = mindspore.Tensor(target)
    with pytest.raises(RuntimeError, match=message):
        ms_compat.add_(tensor, mindspore.Tensor(value))
    np.testing.assert_array_equal(tensor.asnumpy(), target)


def test_parameters_and_buffers():
    code = """
        class Model(nn.Module):
            def __init__(self):
                super().__init__()
                self.weight = nn.Parameter(torch.empty(2, 3))
                self.weight.data.fill_(0.5).mul_(2)
                self.weight.data[0].zero_()
                self.weight.data.t()[1] = 3
                self.register_buffer("average", torch.zeros(3))

            def forward(self, x):
                self.weight.data.clamp_(max=2)
                y = x * self.weight
                self.average.data.mul_(0.9).add_(y.mean(0), alpha=0.1)
                return y + self.average

        Model()
    """
    assert_same_module(code, X)


def test_a_parameter_keeps_its_memory():
    weight = mindspore.Parameter(mindspore.Tensor(X))

    @mindspore.jit
    def compiled():
        return weight * 1

    compiled()
    ms_compat.write(weight, 2)
    assert compiled().asnumpy().min() == 2
    mindspore.ops.assign(weight, mindspore.Tensor(W))  # It raises for a tensor that has become a view.


def test_on_the_training_tape():
    source = """
        import torch

        def run():
            w = torch.arange(6.0).reshape(2, 3).requires_grad_()
            y = torch.zeros(2, 3)
            y[0] += w[1]
            flat = y.view(-1)
            flat.mul_(w.view(-1))
            (y * w).sum().backward()
            with torch.no_grad():
                w -= w.grad
            w.data[0] = 1
            return y, w, w.grad
    """
    assert ms_compat.backward  # Loading it starts the tape, as importing a real ms_compat.py does.
    assert_close(load(textwrap.dedent(source)).run(), load_converted(source)[0].run())


class TestArgumentOfValueAndGrad:
    """MindSpore cannot give such a tensor a new history."""

    weight = mindspore.Parameter(mindspore.Tensor(W))

    def gradient(self, function):
        return mindspore.grad(lambda x: function(x).sum(), None, [self.weight])(mindspore.Tensor(X))[0]

    def test_a_write_without_weights_works(self):
        def function(x):
            ms_compat.unsqueeze_(x, 0)
            ms_compat.setitem(x, (0, 0), x[0, 1] * 2)
            return ms_compat.abs_(x) * self.weight

        assert_close(torch.tensor(np.abs([X[1] * 2, X[1]])), self.gradient(function))

    def test_augmented_assignment_works(self):
        assert_close(torch.tensor(X), self.gradient(lambda x: ms_compat.imul(x, self.weight)))

    def test_a_write_of_weights_or_a_late_change_of_shape_is_refused(self):
        def function(x):
            with pytest.raises(NotImplementedError, match="pass the model a copy"):
                ms_compat.add_(x, self.weight)
            with pytest.raises(NotImplementedError, match="without an underscore"):
                ms_compat.t_(x)
            return x * self.weight

        assert_close(torch.tensor(X), self.gradient(function))


@pytest.mark.parametrize(
    "call",
    [
        "normal_(1, 2)",
        "uniform_(-1, 3)",
        "bernoulli_(0.3)",
        "bernoulli_(torch.tensor(0.8))",
        "exponential_(2)",
        "geometric_(0.4)",
        "log_normal_(0, 0.5)",
        "cauchy_(1, 2).clamp_(-5, 5)",
        "random_(5)",
        "random_(-2, 3)",
        "random_().div_(2**24)",
        "bool().random_().float()",
    ],
)
def test_random_fills_have_pytorchs_distribution(call):
    mindspore.set_seed(0), torch.manual_seed(0)
    # With this many draws, the bound is more than four standard errors for each of them.
    code = f"x = torch.zeros(2, 50000)[1].{call}\nx.mean(), x.std(), (x < 0.6).float().mean()"
    assert_same(code, atol=0.08)
