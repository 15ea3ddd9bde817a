"""Methods of a module, on a receiver that the converter knows and on one that it does not."""

import sys

import pytest
from harness import assert_same, assert_same_module, ms_compat, randn

NET = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(2))
        self.body = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Sequential())
        self.head = nn.Linear(2, 2, bias=False)
        self.head.weight = self.body[0].weight
        self.extras = nn.ModuleList([None, nn.ReLU()])
        self.register_buffer("shift", torch.ones(2))
        self.register_buffer("steps", torch.tensor(3), persistent=False)
        self.register_buffer("absent", None)
        self.register_parameter("missing", None)
        for weight in (self.body[0].weight, self.body[0].bias):
            nn.init.constant_(weight, 0.5)

    def forward(self, x):
        return self.head(self.body(x)) * self.scale + self.shift
"""
RECEIVERS = {"known": "net = Net()\n", "unknown": "import itertools\nnet = next(itertools.repeat(Net()))\n"}

USES = [
    "[m.training for m in (net.eval(), net.body[1])], net.train().body[1].training, "
    "net.train(mode=False).training",
    "[p.shape for p in net.parameters()], len(list(net.parameters(recurse=False))), "
    "next(net.parameters()) * 1",
    "[name for name, _ in net.named_parameters()]",
    "[name for name, _ in net.named_parameters(prefix='top', recurse=False)]",
    "[name for name, _ in net.named_parameters(remove_duplicate=False)]",
    "[b * 1 for b in net.buffers()], [name for name, _ in net.named_buffers('top')]",
    "len(list(net.children())), len(next(net.children())), len(list(net.extras.children()))",
    "[name for name, _ in net.named_children()], [name for name, _ in net.extras.named_children()]",
    "len(list(net.modules())), [name for name, _ in net.named_modules(prefix='top')]",
    "net.again = net.head\n[name for name, _ in net.named_modules(remove_duplicate=False)]",
    "net.add_module('more', nn.Linear(1, 1))\nnet.register_module(name='none', module=None)\n"
    "list(net.state_dict())",
    "net.register_parameter(name='more', param=nn.Parameter(torch.ones(1)))\nnet.state_dict()",
    "net.register_buffer('more', nn.Parameter(torch.ones(1)))\n"
    "list(net.state_dict()), len(list(net.parameters()))",
    "net.get_submodule('body.1').eps, net.get_parameter('body.0.bias') * 1, "
    "net.get_buffer('body.1.running_var') * 1",
    "net.set_submodule('body.1', nn.ReLU())\nnet(x)",
    "seen = []\nnet.body.apply(lambda m: seen.append(type(m).__name__))\nseen, net._get_name()",
    "net.requires_grad_(False)\nnet.head.requires_grad_()\n[p.requires_grad for p in net.parameters()]",
    "net.to('cpu').cpu().to(torch.device('cpu'))(x)",
    "[t.dtype for t in net.double().state_dict().values()], net.steps.dtype",
    "[t.dtype for t in net.half().state_dict().values()]",
    "net.to(torch.float64)\nnet.float()(x), net.body[1].running_mean * 1",
    "net(x)\nnet.to(torch.float64)\nF.softplus(net.scale), net.head(x.double())",
    "weight = net.scale\nnet.to(device='cpu', dtype=torch.float16)\nweight is net.scale, weight.dtype",
    "net.to(x.double()).shift.dtype, net.type(torch.float16).steps.dtype",
    "list(net._modules), list(net._parameters), list(net._buffers), len(net._forward_hooks)",
    "net._modules['head'] = nn.ReLU()\nnet.body._modules['1'] = nn.Tanh()\nnet(x)",
    "list(net.state_dict(prefix='top.')), net.state_dict()",
    "state = net.state_dict()\nstate['scale'].mul_(3)\nnet.scale * 1, state['scale'].requires_grad",
    "net.state_dict(keep_vars=True)['scale'] is net.scale",
    "handle = net.head.register_forward_hook(lambda m, i, o: o * 2)\na = net(x)\nhandle.remove()\na, net(x)",
    "net.register_forward_hook(hook=lambda m, i, k, o: o + i[0], with_kwargs=True)\nnet(x)",
    "net.register_forward_pre_hook(lambda m, i: i[0] ** 2)\n"
    "net.register_forward_pre_hook(hook=lambda m, i: (i[0] + 1,), prepend=True)\nnet(x)",
    "net.head.register_full_backward_hook(lambda m, i, o: (i[0] * 2,))\n"
    "net.head.register_full_backward_hook(lambda m, i, o: (i[0] ** 2,), prepend=True)\nnet(x)",
    "net.head.register_full_backward_pre_hook(lambda m, o: (o[0] ** 2,))\nnet(x)",
    "net.extras[1].register_backward_hook(lambda m, i, o: (i[0] * 3,))\n"
    "y = x.detach().requires_grad_()\nnet.extras[1](y).sum().backward()\ny.grad",
    "net.head.register_full_backward_hook(lambda m, i, o: (i[0] * 2,)).remove()\nnet(x)",
]


@pytest.mark.parametrize("receiver", RECEIVERS)
@pytest.mark.parametrize("use", USES)
def test_method(use, receiver):
    assert_same(NET + RECEIVERS[receiver] + use, x=randn(5, 2), atol=1e-4)


def test_common_calls_are_plain():
    code = assert_same(
        """
        net = nn.Sequential(nn.Linear(2, 2))
        net.add_module("more", nn.Linear(2, 2))
        net.register_parameter("scale", nn.Parameter(torch.ones(2), False))
        net.eval()
        len(list(net.parameters())), [name for name, _ in net.named_parameters()]
        """
    )
    for plain in ("insert_child_to_cell(", "mindspore.Parameter(", "set_train(False)", "get_parameters()"):
        assert plain in code


def test_a_childs_own_train_is_called_once():
    assert_same(
        """
        class Frozen(nn.Module):
            def __init__(self):
                super().__init__()
                self.norm = nn.BatchNorm1d(2)
                self.calls = 0

            def train(self, mode=True):
                super().train(mode)
                self.norm.eval()
                self.calls += 1
                return self

        child = Frozen()
        net = nn.Sequential(nn.Sequential(child))
        before = child.calls
        net.eval().train()
        child.train()
        before, child.training, child.norm.training, child.calls
        """
    )


def test_a_class_keeps_its_own_methods():
    assert_same(
        """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.a, self.b = nn.Linear(1, 1), nn.Linear(2, 2)

            def parameters(self):
                return list(super().parameters())[2:]

            def state_dict(self, *args, **kwargs):
                return {"all": super().state_dict(*args, **kwargs)}

            def load_state_dict(self, state):
                return super().load_state_dict(state["all"])

        def use(model):
            return [p.shape for p in model.parameters()], tuple(model.load_state_dict(model.state_dict()))

        use(Net()), use(nn.Linear(1, 1))
        """
    )


@pytest.mark.parametrize(
    "code",
    [
        "nn.Parameter(x * 2) * x",
        "nn.Parameter(data=x.t(), requires_grad=False) * 1",
        "nn.Parameter(x, 0 > 1).requires_grad, nn.Parameter(x).requires_grad, nn.Parameter().shape",
        "data = torch.zeros(2)\nweight = nn.Parameter(data)\nnn.init.ones_(data)\nweight * 1",
        "weight = nn.Parameter(torch.zeros(4).view(2, 2))\nnn.init.eye_(weight)\nweight * 1",
        "nn.Parameter(torch.arange(3), requires_grad=False) * 1, nn.Parameter(x.sum()) * 1",
        "isinstance(nn.Parameter(x), nn.Parameter), isinstance(x, torch.nn.parameter.Parameter)",
        "[p * 1 for p in map(nn.Parameter, [x, x])]",
        "net = nn.Module()\nnet.table = nn.Buffer(torch.ones(2))\nnet.state_dict()",
        "net = nn.Linear(2, 2, False)\n"
        "net.register_parameter('bias', nn.Parameter(torch.ones(2)))\nnet(x * 0)",
        "net = nn.Linear(2, 2)\nnet._parameters = net._parameters.copy()\n"
        "net._parameters.update(weight=x * 2, bias=x[0])\nnet(x), list(net.parameters())",
        "net = nn.Linear(2, 2)\nnn.utils.vector_to_parameters(torch.arange(6.0), net.parameters())\n"
        "net(x), nn.utils.parameters_to_vector(net.parameters())",
        "nn.utils.skip_init(nn.Linear, 2, 3, device='cpu').weight.shape",
    ],
)
def test_parameter(code):
    assert_same(code, x=randn(2, 2))


@pytest.mark.xfail(reason="a Cell refuses a list of Parameters in which two have the same name")
def test_parameters_in_a_plain_list():
    assert_same("net = nn.Module()\nnet.held = [nn.Linear(1, 1).bias, nn.Linear(1, 1).bias]\nlen(net.held)")


@pytest.mark.xfail(reason="MindSpore cannot assign to a Parameter that is a view, so a view is copied")
def test_a_parameter_made_from_a_view_shares_memory():
    assert_same("data = torch.zeros(2, 3)\nweight = nn.Parameter(data.t())\nnn.init.ones_(data)\nweight * 1")


@pytest.mark.parametrize(
    "code",
    [
        "twin = copy.deepcopy(net)\ntwin(x)\ntwin.shift.fill_(4)\nnet.state_dict(), twin.state_dict()",
        "a = torch.ones(2, requires_grad=True)\nb = copy.deepcopy(a)\n"
        "(b * 2).sum().backward()\na.grad, b.grad",
        "twin = copy.deepcopy(net)\ntwin.head.weight is twin.body[0].weight, twin.training",
        "saved = copy.deepcopy(net.state_dict())\nnet(x)\nnn.init.zeros_(net.scale)\nsaved",
        "a = torch.zeros(2)\nb = copy.deepcopy({'a': [a, a], 'n': 1})\nb['a'][0][0] = 1\na, b",
        "a = torch.ones(2, 3).t().bfloat16()\n"
        "copy.deepcopy(a), copy.deepcopy(torch.zeros(0)), copy.deepcopy(x > 0)",
    ],
)
def test_deepcopy(code):
    assert_same("import copy\n" + NET + "net = Net()\n" + code, x=randn(5, 2), grad=False)


def test_methods_compile(monkeypatch):
    monkeypatch.setitem(sys.modules, "ms_compat", ms_compat)  # The compiler imports it by name.
    body = """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.a, self.b = nn.Linear(2, 2), nn.Linear(2, 2)

            def forward(self, x):
                for child in self.children():
                    x = child(x)
                for _, child in self.named_children():
                    x = child(x)
                for child in self._modules.values():
                    x = child(x)
                for weight in self.parameters():
                    x = x + weight.sum()
                return x
        Net()
    """
    assert_same_module(body, randn(3, 2), graph=True)
