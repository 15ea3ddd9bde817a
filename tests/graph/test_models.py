"""Code converted for graph mode, compiled, against PyTorch: two calls, with gradients and buffers."""

import textwrap

import mindspore
import pytest
import torch
from harness import TORCH_PRELUDE, assert_close, convert, load, load_converted, randn

from pt2ms import check_source

SCALED = """
class Scaled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, shift, factor):
        ctx.save_for_backward(x)
        ctx.factor = factor
        ctx.mask = x > 0
        return x.round() * ctx.factor + shift

    @staticmethod
    def backward(ctx, gradient):
        return gradient * ctx.saved_tensors[0] * ctx.factor * ctx.mask, None, None
"""
MODELS = {
    "syntax": "if (n := x.size(0)) in {1, 2}:\n    x = x * n\n"
    "y = [x * i + j for i in range(2) for j in (1, 2)]\n"
    "del x\nreturn sum(a * b for a in y for b in y[:2])",
    "reversed, map and pop": "skips = list(map(lambda k: x * k, (2, 3)))\nfor act in reversed(self.acts):\n"
    "    x = act(x - skips.pop())\nreturn x",
    "loop and branch variables": "for i in range(2):\n    y = x if i == 0 else y * x\nif x.dim() == 2:\n"
    "    z = y * 2\nreturn z",
    "behind a setting": "if self.off:\n    y = x * 2\nreturn y if self.off else x * x",
    "kept on self": "self.y = x * 2\nself.y = self.y * x\nreturn self.y + 1",
    "requires_grad": "y = torch.ones(3).requires_grad_()\nreturn x * y",
    "sum from zero": "total = 0\ntotal += x\ntotal += x\nreturn total * x",
    "write to zeros": "y = torch.zeros(2, 3)\nkept = [y]\ny[:, ::2] = x[:, :2]\n"
    "return y * x + torch.zeros(2, 3)",
    "write to a kept tensor": "self.y = torch.zeros(2, 3)\nself.y[0] = x[1]\nreturn self.y * x",
    "method on zeros": "y = torch.zeros(2, 3)\ny.scatter_(1, x.argmax(1, keepdim=True), 1.0)\nreturn y * x",
    "shape changed in place": "y = x * 2\ny.unsqueeze_(1)\nreturn y * x",
    "write to a slice": "y = x * 2\ny[:, 0].fill_(5)\ny[0][1] = 7\nreturn y * x",
    "buffer assigned": "self.level = 0.5 * self.level + x.detach().sum(0)\nreturn x * self.level",
    "buffer under no_grad": "with torch.no_grad():\n    self.level = self.level + x.sum(0)\n"
    "return x * self.level",
    "autocast": "with torch.autocast('cpu', enabled=False):\n    y = x * x\nreturn y",
    "buffer in place": "self.level.add_(1)\nreturn x + self.level",
    "no_grad": "with torch.no_grad():\n    y = x * x\n    norm, parts = y.sum(), []\n"
    "    parts.append(y + 1)\n"
    "return x / norm + parts[0] * x",
    "data": "y = x.data * 2\nreturn x * y if x.data.dtype == y.dtype else x",
    "no_grad decorator": "return x * peak(x)\n@torch.no_grad()\ndef peak(x):\n    return x.abs().sum()",
    "custom gradient": f"return Scaled.apply(x * 2, x, 3) * x\n{SCALED}",
}


def module_source(text):
    """The text is the body of `forward`, up to its last `return`, and then more of the module."""
    last = text.index("\nreturn") + 1 if "\nreturn" in text else 0
    line, _, rest = text[last:].partition("\n")
    return (
        f"{TORCH_PRELUDE}{rest}\nclass Net(nn.Module):\n    def __init__(self):\n        super().__init__()\n"
        "        self.acts = nn.ModuleList([nn.ReLU(), nn.Sigmoid()])\n        self.off = False\n"
        "        self.register_buffer('level', torch.zeros(3))\n"
        f"    def forward(self, x):\n{textwrap.indent(text[:last] + line, ' ' * 8)}\n"
    )


@pytest.fixture
def graph_mode():
    mindspore.set_context(mode=mindspore.GRAPH_MODE)
    yield
    mindspore.set_context(mode=mindspore.PYNATIVE_MODE)


def compare(source, module):
    model, cell = load(source).Net(), module.Net()
    step = mindspore.value_and_grad(cell)
    for seed in (1, 2):
        x = torch.from_numpy(randn(2, 3, seed=seed)).requires_grad_()
        want = model(x)
        want.sum().backward()
        assert_close((want, x.grad), step(mindspore.Tensor(randn(2, 3, seed=seed))))
    assert_close(model.state_dict(), cell.state_dict())


@pytest.mark.parametrize("text", MODELS.values(), ids=MODELS)
def test_compiles_to_the_same_numbers(text, graph_mode):
    source = module_source(text)
    module, code = load_converted(source, "graph")
    print(code)
    compare(source, module)
    assert convert(code, "graph").code == code


MENDED_IN_HELPERS = ("custom gradient", "data", "requires_grad", "shape changed in place", "write to a slice")


@pytest.mark.parametrize("name", [name for name in MODELS if name not in MENDED_IN_HELPERS])
def test_the_pynative_conversion_would_not_do(name, graph_mode):
    source = module_source(MODELS[name])
    module, _ = load_converted(source)
    with pytest.raises((AssertionError, RuntimeError, TypeError, NameError)):
        compare(source, module)


@pytest.mark.parametrize("text", MODELS.values(), ids=MODELS)
def test_still_runs_in_pynative_mode(text):
    source = module_source(text)
    compare(source, load_converted(source, "graph")[0])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("y = x * 2\nrow = y.view(-1)\nrow[0] = 0\nreturn y", "graph-shared-write"),
        ("y = x * 2\ny.t().zero_()\nreturn y", "graph-shared-write"),
        ("self.level = self.level + x.sum(0)\nreturn x * self.level", "graph-attribute-write"),
        (
            "return x\ndef hook(layer, inputs):\n    layer.weight = layer.weight * 2\n"
            "nn.ReLU().register_forward_pre_hook(hook)",
            "graph-attribute-write",
        ),
        ("with torch.enable_grad():\n    y = x * 2\nreturn y", "graph-with"),
    ],
)
def test_what_cannot_be_mended_is_marked(text, name):
    assert [finding.name for finding in convert(module_source(text), "graph").findings] == [name]
    assert not convert(module_source(text)).findings


def test_code_that_was_converted_for_pynative_can_be_converted_again(graph_mode):
    source = module_source(MODELS["write to zeros"])
    first = convert(source).code
    assert [(p.name, p.fixed_by) for p in check_source(first, mode="graph")] == [
        ("graph-shared-write", "graph-writes")
    ]
    compare(source, load_converted(first, "graph")[0])


def test_a_layer_whose_bias_is_taken_away(graph_mode):
    source = module_source("return self.layer(x)").replace(
        "self.off = False",
        "self.layer = nn.Linear(3, 2); nn.init.ones_(self.layer.weight)\n        self.layer.bias = None",
    )
    x = randn(2, 3)
    got = load_converted(source, "graph")[0].Net()(mindspore.Tensor(x))
    assert_close(load(source).Net()(torch.from_numpy(x)), got)
