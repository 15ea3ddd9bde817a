import numpy as np
import pytest
from harness import assert_same, assert_same_module, ms_compat, randn

SETUP = "from collections import OrderedDict\ndef layer():\n    return nn.Linear(2, 2)\n"


@pytest.mark.parametrize(
    "code",
    [
        "nn.Sequential()",
        "nn.Sequential(layer())",
        "nn.Sequential(OrderedDict(first=layer(), cells=nn.Tanh(), phase=layer()))",
        "s = nn.Sequential(layer())\ns.add_module('with space', layer())\ns.more = layer()\ns",
        "s = nn.Sequential(OrderedDict(a=layer(), b=layer()))\ns.a = nn.Tanh()\ns[-1] = layer()\ns",
        "s = nn.Sequential(layer(), nn.Tanh(), layer())\ndel s[1]\ns.insert(0, nn.ReLU()).append(layer())",
        "s = nn.Sequential(layer(), nn.Tanh(), layer())\ns.extend([s.pop(0)])\ndel s[:1]\ns",
        "nn.Sequential(layer(), nn.Tanh(), layer())[1:]",
        "s = nn.Sequential(layer()) + 2 * nn.Sequential(nn.Tanh(), layer())\ns += nn.Sequential(layer())\n"
        "s *= 2\ns",
        "s = nn.Sequential(layer(), layer())\nnn.Sequential(s[np.int64(1)], *reversed(s), *s.children())",
        "class Residual(nn.Sequential):\n    def forward(self, x):\n        return x + super().forward(x)\n"
        "Residual(layer(), nn.Tanh())",
        "class Scaled(nn.Sequential):\n    def __init__(self):\n        super().__init__()\n"
        "        self.scale = nn.Parameter(torch.ones(2))\n"
        "    def forward(self, x):\n        return x * self.scale\nScaled()",
        "s = nn.Sequential(layer())\ns.forward = lambda x: s[0](x) * 2\ns",
        "class Chain(nn.ModuleList):\n    def forward(self, x):\n        for f in self:\n"
        "            x = f(x)\n"
        "        return x\nChain(layer() for _ in range(2))",
    ],
)
def test_sequences(code):
    assert_same_module(SETUP + code, randn(3, 2))


@pytest.mark.parametrize(
    "code",
    [
        "bool(nn.Sequential()), bool(nn.ModuleDict()), bool(nn.ParameterList()), len(nn.Sequential(layer()))",
        "d = nn.ModuleDict({'b': nn.Sequential(layer()), 'a': None, 'phase': layer()})\n"
        "d.update([('c', nn.ModuleList([layer()]))])\n"
        "list(d), 'a' in d, d['a'], len(d), list(d.state_dict()), d['phase'].in_features, "
        "d.pop('c')[0].in_features, list(d.keys())",
        "d = nn.ModuleDict(nn.ModuleDict({'a': layer()}))\nd.b = layer()\ndel d['a']\nkeys = list(d)\n"
        "d.clear()\nkeys, len(d)",
        "p = nn.ParameterList([torch.ones(1), None])\np.append(nn.Parameter(torch.zeros(2)))\n"
        "p += [torch.ones(3)]\n"
        "p[1] = torch.ones(4)\np.state_dict(), len(p), len(p[1:]), p[-1].requires_grad, [v * 1 for v in p]",
        "p = nn.ParameterDict({'b': torch.ones(1), 'a': torch.zeros(2), 'phase': torch.ones(3)})\n"
        "p.setdefault('none')\np['c'] = torch.ones(4)\n"
        "list(p), p.state_dict(), p['phase'] * 1, p.get('x'), p.popitem()[0], p.pop('a') * 1, "
        "list(p | {'z': None}), list(reversed(p))",
        "kind = nn.ModuleList\nm = kind([layer(), None]) + kind((layer(),))\nm.insert(0, layer())\nm.pop(1)\n"
        "list(m.state_dict()), len(m[1:]), m[np.int64(0)].in_features",
    ],
)
def test_protocols(code):
    assert_same(SETUP + code)


def test_containers_compile():
    assert_same_module(
        """
        def doubled(module, inputs, output):
            return output * 2

        class Residual(nn.Sequential):
            def forward(self, x):
                for layer in self:
                    x = x + layer(x)
                return x

        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.body = nn.Sequential(nn.Linear(2, 2), nn.Sequential(), Residual(nn.Linear(2, 2)))
                self.body.add_module("phase", nn.Tanh())
                self.body[0].register_forward_hook(doubled)
                self.heads = nn.ModuleDict({"a": nn.Linear(2, 2), "b": nn.Sequential(nn.Linear(2, 2))})
                self.scales = nn.ParameterList([torch.randn(2), torch.randn(2)])
                self.shifts = nn.ParameterDict({"a": torch.randn(2), "b": torch.randn(2)})

            def forward(self, x):
                x = self.body(x) + self.body[2](x) + self.body[2:](x) * len(self.body)
                for name, head in self.heads.items():
                    x = head(x) + self.shifts[name]
                for scale in self.scales:
                    x = x * scale
                return self.heads["b"](x) * self.scales[-1]
        Net()
        """,
        randn(3, 2),
        graph=True,
    )


def test_a_slice_leaves_the_parameters_names():
    body = ms_compat.Sequential(*[ms_compat.RNNCell(1, 1, False) for _ in range(3)])
    names = [weight.name for weight in body.get_parameters()]
    assert len(body[1:]) == 2
    assert [weight.name for weight in body.get_parameters()] == names == list(body.state_dict())


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        (lambda: ms_compat.Sequential([]), TypeError),
        (lambda: ms_compat.Sequential()[0], IndexError),
        (lambda: ms_compat.ModuleDict({"a.b": None}), KeyError),
        (lambda: ms_compat.ParameterList()[0], IndexError),
        (lambda: ms_compat.parameter(np.zeros(1)), TypeError),
    ],
)
def test_bad_input_is_refused(attempt, error):
    with pytest.raises(error):
        attempt()
