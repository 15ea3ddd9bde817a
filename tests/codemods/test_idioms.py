"""PyTorch as people write it, where the facts decide whether the result is right."""

import textwrap

import pytest
from harness import assert_close, load, load_converted

# ruff: noqa: E501 (the cases are as people write them)

PRELUDE = """\
import collections, copy, dataclasses, functools, math
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
x = torch.tensor([[1.0, -2.0, 3.0], [-4.0, 5.0, 0.5]])
"""
SEPARATOR = "\n# "
CASES = """
# a function that writes to its argument
def bump(t):
    t += 1
def clear(t):
    t[0] = 0
bump(x[0]); clear(x[1])
result = x
# writes in a loop over a list
parts = [x * 1, x * 2]
for part in parts:
    part *= 3
result = parts
# an item of a list that has another name
levels = [x * 1, x * 2]
first = levels[0]
levels[0] += levels[1]
result = first
# an item of a dict that has another name
def accumulate(totals, value):
    totals["sum"] += value
start = torch.zeros(2, 3)
accumulate({"sum": start}, x)
result = start
# an accumulator that is kept along the way
total, history = 0, []
for row in x:
    total += row
    history.append(total)
result = history
# an attribute of a plain object
class Meter:
    def __init__(self, start):
        self.sum = start
    def add(self, value):
        self.sum += value
start = torch.zeros(3)
Meter(start).add(x[0])
result = start
# swapped rows and chained targets
x[0, 0], x[1, 0] = x[1, 0].clone(), x[0, 0].clone()
row = x[0]
row[1] = row[2] = 7
result = x
# a moving average of weights
a, b = nn.Linear(2, 1), nn.Linear(2, 1)
nn.init.ones_(a.weight); nn.init.zeros_(b.weight)
with torch.no_grad():
    for p, q in zip(b.parameters(), a.parameters()):
        p *= 0.5
        p += 0.5 * q
        p.data -= 0.1
    b.weight += 1
    b.weight[0, 0] = 9
result = b.weight.data
# an in-place activation that starts a branch
class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.LeakyReLU(0.5, True), nn.Softsign())
    def forward(self, x):
        return self.body(x) + x
result = Block()(x)
# features tapped ahead of an in-place activation
class Taps(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Softsign(), nn.ReLU(inplace=True))
    def forward(self, x):
        kept = []
        for layer in self.features:
            x = layer(x)
            kept.append(x)
        return kept
result = Taps()(x)
# a cooperative base without a constructor
class Twice(nn.Module):
    def forward(self, x):
        return super().forward(x) * 2
class Soft(Twice, nn.Softmax):
    pass
result = Soft(dim=1)(x)
# a class defined in a function, and a base through an alias
Base = nn.Module
def make():
    class Inner(Base):
        def forward(self, x):
            return x * (2 if self.training else 1)
    return Inner()
result = make()(x)
# a base whose name is bound more than once
Module = nn = None
from torch import nn
from torch.nn import Module
class First(nn.Module):
    def forward(self, x):
        return x + 1
class Second(Module):
    def forward(self, x):
        return x + 2
class Module:
    pass
result = First()(x), Second()(x)
# a class body that rebinds an imported name
from torch import device, sigmoid
class Holder:
    sigmoid = staticmethod(sigmoid)
    def device(self) -> device:
        return "mine"
result = Holder.sigmoid(x), Holder().device()
# a class on one line, and a dataclass
class Same(nn.Module): forward = lambda self, x: x * (2 if self.training else 1)
@dataclasses.dataclass(unsafe_hash=True)
class Scale(nn.Module):
    factor: float
    def __post_init__(self):
        super().__init__()
    def forward(self, x):
        return x * self.factor if self.training else x
result = Same()(x), Scale(3.0)(x)
# forward chosen in the constructor, and wrapped from outside
class Switch(nn.Module):
    def __init__(self):
        super().__init__()
        self.forward = self.fast
    def fast(self, x):
        return x + 1
net = Switch()
old = net.forward
net.forward = lambda x: old(x) * 2
result = net(x), hasattr(net, "forward")
# placeholders handed to a function in a list
def run(layers, x):
    for layer in layers:
        if layer is not None:
            x = x + layer(x)
    return x
layers = nn.ModuleList([None] * 2 + [nn.Identity()])
result = run(layers, x), len([m for m in layers if m is not None]), None in layers
# placeholders through zip, an attribute and a default
class Up(nn.Module):
    def __init__(self, skip=None):
        super().__init__()
        self.ups = nn.ModuleList([nn.Identity(), skip])
        self.last = self.ups[-1]
    def forward(self, x):
        for scale, up in zip([2, 3], self.ups):
            x = x * scale if up == None else x + up(x)
        return x if self.last is None else x + self.last(x)
result = Up()(x), list(dict(Up().named_children())), len(list(Up().modules()))
# placeholders filtered, tested in bulk and unpacked
layers = nn.ModuleList([nn.Identity(), None])
first, second = layers
result = [first is None, second is None, all(m is not None for m in layers), list(layers).count(None)]
result += [len(list(filter(None, layers))), isinstance(layers[1], nn.Module), isinstance(layers[1], nn.Identity)]
# a ModuleList that is summed, sliced and reversed
a = nn.ModuleList([nn.ReLU(), nn.Sigmoid()])
a += (nn.Softsign(),)
result = [m(x) for m in a[::-1]] + [m(x) for m in reversed(a)] + [a[np.int64(1)](x), a[torch.tensor(0)](x)]
# a loop index that is read after the loop
layers = nn.ModuleList([nn.ReLU(), nn.Sigmoid()])
for i in range(len(layers)):
    x = layers[i](x)
result = x, i
# a depth that is changed from outside
class Stack(nn.Module):
    def __init__(self, depth):
        super().__init__()
        self.depth = depth
        self.layers = nn.ModuleList(nn.Sigmoid() for _ in range(depth))
    def forward(self, x):
        for i in range(self.depth):
            x = self.layers[i](x)
        return x
net = Stack(3)
net.depth = 1
result = net(x)
# methods that a module overrides
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.PReLU(), nn.PReLU(2)
    def parameters(self, recurse=True):
        return [p for p in super().parameters() if p.numel() == 2]
    def get_parameters(self):
        return "mine"
    def train(self, data):
        return data + 1
def count(model):
    return len(list(model.parameters()))
net = Net()
result = count(net), count(net.a), net.get_parameters(), net.train(1), net.a(x)
# reserved names as strings, and on other objects
class Net(nn.Module):
    def __init__(self, options):
        super().__init__()
        self.phase = options.phase
        self.add_module("cells", nn.PReLU())
    def forward(self, x):
        return self.cells(x) if self.phase == "test" else x
Options = collections.namedtuple("Options", "phase")
net = Net(Options("test")).eval()
result = net(x), sorted(net.state_dict())
# a list of parameters with equal names
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.PReLU(), nn.PReLU()
        self.held = [self.a.weight, self.b.weight]
result = len(Net().held), list(Net().state_dict())
# buffers set in a tuple, under computed names and from outside
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        for name in "ab":
            self.register_buffer(name, torch.zeros(1))
        self.register_buffer("c", None)
    def forward(self, x):
        self.a, self.b = x[0], x[1]
        self.c = self.a = self.a * 2
net = Net()
net(x)
net.b = x[0]
result = net.state_dict()
# a model from a factory is cast, and its method is passed on
def build(make):
    return make(1)
model = build(nn.PReLU).to("cpu").double()
listed = nn.PReLU().parameters
result = [p.data for p in (*listed(), *model.parameters())]
# NumPy scalars as sizes and factors
width = np.prod(x.shape)
layer = nn.Linear(width, np.int64(1))
result = layer(x.view(-1, width)).shape, np.float32(2) * x, np.sqrt(width) / x, torch.zeros(width), x[np.argmax([0, 1])]
# named results kept in variables
best = torch.max(x, dim=1)
def top(t, k):
    return t.topk(k)
values, indices = best
result = best.values, best.indices, values, top(x, 2).indices, x.max(), torch.max(x, -x), x.sort(descending=True).values
# lookalikes of tensor methods
class Queue:
    def size(self): return 3
    def eval(self): return "queue"
    def to(self, where): return where
    def detach(self): return "detached"
def use(thing):
    return thing.size(), thing.detach()
def words(text, rows):
    return text.split(","), sorted(rows), rows.index(2), rows.count(1)
result = use(Queue()), use(x)[1], Queue().eval(), Queue().to("cuda"), words("a,b", [2, 1])
# the same function for arrays and tensors
def stats(v):
    return v.std(), v.var(0), v.max(0)[0], v.transpose(1, 0), v.argsort()
result = stats(x), [np.asarray(v) for v in stats(x.numpy())]
# functions and methods as values
acts = {"a": torch.sigmoid, "b": F.relu, "c": functools.partial(F.softmax, dim=0), "d": torch.Tensor.exp}
result = [f(x) for f in acts.values()] + list(map(torch.flatten, [x])) + [getattr(F, "gelu")(x), getattr(x, "std")()]
# functions looked up by a computed name
result = [getattr(torch, n)(x) for n in ("var", "abs")]
# spread arguments, out= and axis=
options, sizes, out = {"dim": 1, "keepdim": True}, (3, 2), torch.empty(0)
torch.add(x, 1, out=out)
result = x.sum(**options), x.view(*sizes), torch.cat([x, x], axis=1), out, torch.zeros(*sizes), x.mean(axis=0, keepdims=True)
# formats in a meter
class Meter:
    def __init__(self, value):
        self.value, self.form = value, ":.2f"
    def __str__(self):
        return ("{value" + self.form + "}").format(**self.__dict__)
result = str(Meter(x.mean())), "%.2f" % x.sum(), f"{x.sum() / 2:8.3e}", round(x.sum().item(), 1)
# shapes as values
shape = x.size()
result = shape[1:] + (1,), shape.numel(), x.shape[:1].numel(), len(shape), shape == torch.Size([2, 3]), x.new_zeros(shape)
# type checks
layer = nn.Linear(1, 1)
result = [isinstance(x, (torch.Tensor, int)), type(x) is torch.Tensor, isinstance(layer.weight, nn.Parameter)]
result += [type(layer) == nn.Linear, layer.__class__.__name__, isinstance(x, torch.FloatTensor), x.dtype == torch.float]
# initialising by class name
def initialise(m):
    if m.__class__.__name__.find("Norm") != -1 or type(m).__name__ in ("Linear", "PReLU"):
        m.weight.data.fill_(3)
net = nn.Sequential(nn.Linear(1, 1, bias=False), nn.GroupNorm(1, 1), nn.LayerNorm(1), nn.PReLU()).apply(initialise)
result = net.state_dict()
# a layer's mode and settings are read
net = nn.Sequential(nn.ReLU(), nn.Linear(3, 2), nn.Softmax(dim=1), nn.Flatten(), nn.GELU())
result = [m.training for m in net], net[1].out_features, net[0].inplace, net[2].dim
# a deep copy has its own buffers
norm = nn.BatchNorm1d(3)
twin = copy.deepcopy(norm)
norm(x)
result = twin.running_mean, norm.running_mean
# a selection of nothing, summed elsewhere
def total(values):
    return values.sum()
result = total(x[x > 9])
# a training step whose arguments have no types
def step(model, batch, optimizer, device):
    optimizer.zero_grad()
    model(batch.to(device)).sum().backward()
    optimizer.step()
layer = nn.PReLU()
step(layer, x, torch.optim.SGD(layer.parameters(), lr=0.1), "cpu")
result = layer.weight.data
# eval of a layer's name
result = eval("nn.Softsign")()(x), eval("F." + "relu")(x)
"""


@pytest.mark.parametrize("case", CASES.split(SEPARATOR)[1:], ids=lambda case: case.partition("\n")[0])
def test_idiom(case):
    source = PRELUDE + textwrap.dedent(case.partition("\n")[2]) + "\n"
    converted, code = load_converted(source)
    print(code)
    assert_close(load(source).result, converted.result)
