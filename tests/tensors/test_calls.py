"""Creation, dtypes, devices, shapes and scripting, as people write them."""

# ruff: noqa: E501 (a line of cases is a topic)
import sys

import numpy as np
import pytest
from harness import assert_same, assert_same_module, convert, ms_compat, randn

INPUTS = {"x": randn(2, 3), "y": randn(2, 3, 4), "i": np.array([1, 0]), "n": 2}

CREATION = [
    "torch.zeros(n, 3), torch.ones((n,), dtype=torch.long, device=x.device), torch.zeros(*x.shape)",
    "torch.zeros(()), torch.ones([]), torch.ones([], dtype=torch.long), torch.zeros(size=(2, 1))",
    "torch.zeros(np.prod([2, 1])), torch.ones(i[0], 2), torch.zeros(2, dtype=bool), torch.ones(2, dtype=float)",
    "torch.zeros(x.size(), dtype=int), torch.empty(n, 3).shape, torch.empty(0), torch.empty(()).shape",
    "options = {'device': None, 'dtype': None}\ntorch.zeros(2, 3, **options), torch.ones((), **options)",
    "torch.full((2,), 0.5), torch.full([n], 3), torch.full((1,), True), torch.full((2,), 1, dtype=torch.half)",
    "torch.full_like(i, 2.5), torch.zeros_like(x, dtype=torch.bool), torch.ones_like(x, device='cpu') * x",
    "torch.eye(n), torch.eye(2, 3, dtype=torch.long), torch.eye(2, device=x.device)",
    "torch.arange(n), torch.arange(x.size(1), dtype=x.dtype), torch.arange(0, 1, 0.1), torch.arange(5, 0, -2)",
    "torch.arange(np.int64(3)), torch.arange(i[0] + 2), torch.arange(start=1, end=3), torch.range(1, 3)",
    "torch.linspace(0, 7, 50)[-1] == 7, torch.linspace(0, 1, steps=n), torch.logspace(0, 2, 3, base=2.5)",
    "torch.tensor([1, 2]), torch.tensor(0.5), torch.tensor([[1.0, 2]], dtype=torch.long), torch.tensor([])",
    "torch.tensor([np.float64(1)]), torch.tensor(range(3)), torch.tensor([x[0, :1], x[1, :1]]), torch.tensor(1j)",
    "torch.tensor([np.ones(2), np.ones(2)]), torch.tensor(np.int32(1)), torch.tensor([n, 0.5]), torch.tensor(x.shape)",
    "t = torch.tensor(x)\nt.add_(1)\nt * x",
    "torch.as_tensor(x), torch.as_tensor(x, dtype=torch.long), torch.as_tensor(np.ones(2)), torch.as_tensor([n])",
    "torch.from_numpy(np.arange(6).reshape(2, 3).T), torch.frombuffer(bytearray(b'ab'), dtype=torch.uint8)",
    "torch.asarray([1, 2], dtype=torch.float32), torch.tril_indices(3, 2), torch.triu_indices(2, 3, 1)",
    "x.new_zeros(n, 1), x.new_ones((2,), dtype=torch.long), i.new_full((2,), 3.5), i.new_tensor([1.5])",
    "x.new_zeros(size=[1], device='cpu'), x.new_zeros([]), x.new_empty(n, 2).shape, x.new_ones(x.size())",
    "x.new(2, 3).zero_(), x.new(x.size()).fill_(1), i.new([4, 5]), x.new(), i.new((1, 2)), x.new(n).shape",
    "torch.Tensor(2, 3).shape, torch.Tensor(n).shape, torch.Tensor([1, 2]), torch.Tensor((1, 2)), torch.Tensor()",
    "torch.Tensor(x.size()).shape, torch.Tensor(np.ones(2)), torch.Tensor([n]), torch.Tensor(*x.shape).shape",
    "def make(size):\n    return torch.FloatTensor(size).zero_()\nmake(x.size()), make(3), make([0.5])",
    "torch.LongTensor([1.5]), torch.ByteTensor(2).zero_(), torch.BoolTensor([1, 0]), torch.DoubleTensor([n])",
    "make = torch.cuda.FloatTensor if x.is_cuda else torch.FloatTensor\nmake([1]), x.type(make), i.type(make)",
    "[isinstance(v, k) for v in (x, i, 1) for k in (torch.Tensor, torch.FloatTensor, torch.LongTensor)]",
    "from torch.autograd import Variable\nVariable(torch.ones(2)), isinstance(x, Variable), Variable(x) * x",
    "torch.Size([2, 3]) == x.shape, isinstance(x.shape, torch.Size), x.shape.numel(), y.size()[1:].numel()",
    "torch.is_tensor(x), torch.is_tensor(n), list(map(torch.is_tensor, [x, n]))",
    "torch.zeros(2, requires_grad=True).requires_grad, torch.ones_like(x, requires_grad=True).is_leaf",
]
DTYPES = [
    "x.long().float() + x, x.int().float() + x, x.bool() * x, x.abs().byte().float() + x, x.short(), x.char(), (x > 0).long()",
    "[t.float() + x for t in (x.to(torch.long), x.type(torch.int32), x.type(torch.LongTensor))]",
    "x.to('cpu', torch.long).float() + x, x.to(dtype=torch.bool).float() + x",
    "x.to(i), x.to(dtype=torch.half), x.to(x.device, i.dtype), x.to(device='cpu', non_blocking=True), x.to(float)",
    "t = x.to(x.dtype, copy=True)\nt.zero_()\nx",
    "x.type(), i.type(), i.type(x.type()), x.type('torch.DoubleTensor'), i.type_as(x), i.type(torch.Tensor)",
    "x.half(), x.double(), x.bfloat16(), i.float(), x.cfloat().dtype, x.element_size(), x.dtype.itemsize",
    "[torch.half, torch.long, torch.bool, torch.double, torch.cfloat, torch.uint8, torch.get_default_dtype()]",
    "x.dtype == torch.float, isinstance(x.dtype, torch.dtype), i.dtype.is_floating_point, torch.is_complex(x)",
    "[(f.eps, f.max / 1e38, f.min < 0, f.tiny * 1e38, f.bits) for f in map(torch.finfo, [x.dtype, torch.bfloat16])]",
    "torch.finfo(torch.half).max, torch.finfo().eps * 1e7, torch.iinfo(i.dtype).max, torch.iinfo(torch.uint8).min",
    "torch.result_type(i, 0.5), torch.promote_types(torch.uint8, torch.int8), torch.can_cast(x.dtype, i.dtype)",
    "x[0, 0].item(), i.tolist(), x.detach().cpu().numpy(), x.numpy(force=True), f'{x.sum():.3f}'",
    "x.contiguous(memory_format=torch.contiguous_format), y[None].to(memory_format=torch.channels_last)",
    "y[None].is_contiguous(memory_format=torch.channels_last), x.t().is_contiguous(), x.layout == torch.strided",
    "torch.set_default_dtype(torch.float32)\nx.is_sparse, x.to_dense(), x.stride(), x.stride(0)",
]
DEVICES = [
    "device = torch.device('cuda' if torch.cuda.is_available() else 'cpu')\nx.to(device), str(device), device.type",
    "d = torch.device('cuda:1')\nd.type, d.index, repr(d), d == torch.device('cuda', 1), d != x.device",
    "x.device == torch.device('cpu'), x.device != torch.device('cpu'), x.device.type, x.device.index, x.is_cuda",
    "def kind(device):\n    return device.type\nkind(x.device), isinstance(torch.device('cpu'), torch.device)",
    "x.cpu(), x.get_device(), x.is_cpu, x.is_meta, torch.get_default_device().type, torch.cuda.device_count()",
    "with torch.device('cpu'):\n    t = torch.zeros(1)\nt, torch.accelerator.is_available()",
    "torch.cuda.empty_cache()\ntorch.backends.mps.is_available()",
    "torch.set_num_threads(1)\ntorch.cpu.synchronize()\ntorch.version.cuda is None or True",
]
SHAPES = [
    "x.size(), x.size(-1), x.size(dim=0), x.dim(), x.numel(), torch.numel(x), x.ndim, x.T, y.mT, x.nelement()",
    "x.view(n, -1), x.view(size=(3, 2)), x.view_as(x.t()), x.reshape(-1), x.view(torch.int32), x.resize(3, 2)",
    "y.transpose(1, 2), y.permute(2, 0, 1), y.flatten(1), torch.flatten(y, start_dim=1), y.unflatten(2, (-1, 2))",
    "x[None].squeeze(dim=0), x[None, None].squeeze(0, 1), torch.squeeze(x[None]), x.squeeze(1), x.unsqueeze(dim=-1)",
    "x.expand(n, -1, -1), x.expand(size=(1, 2, 3)), x[0].expand_as(x), x.repeat(n, 1), x.repeat([1, 2]), i.repeat(n)",
    "torch.cat([x, x], dim=-1), torch.cat((x, x > 0)), torch.cat([x, i[:, None]], 1), torch.stack([x, x > 0], dim=1)",
    "t = torch.tensor([])\nfor _ in range(2):\n    t = torch.cat([t, x])\nt",
    "y.split(n, dim=2), y.split([1, 2], 1), torch.split(y, [i[0], np.int64(2)], 1), y.chunk(2, -1), y.unbind(1)",
    "x.narrow(1, -2, 2), x.select(1, 0), y.select(2, n), x.flip(0, 1), x.flip([1]), x.roll(1), y.roll((1, -1), (1, 2))",
    "y.unfold(2, 2, 1), x.diag(), x[0].diag(1), y.diagonal(dim1=1, dim2=2), x.clone(), x.detach() * x",
    "torch.meshgrid(i, i), torch.meshgrid([i, i], indexing='xy'), x.repeat_interleave(n, dim=1), (x > 0).repeat_interleave(2)",
    "x.masked_fill(x > 0, float('-inf')).exp(), x.masked_fill(x > 0, i[0]), i.masked_fill(i > 0, 2**40 + 1) % 2",
    "(x > 0).nonzero(), (x > 0).nonzero(as_tuple=True), torch.nonzero(x > 9, as_tuple=True), x.masked_select(x > 0)",
    "x.scatter(1, i[:, None], 1), x.scatter(1, i[:, None], y.data[:, :, 0]), x.scatter_add(0, i[None], x[:1, :2])",
    "x.detach().scatter(1, i[:, None], 2.0, reduce='multiply'), x.slice_scatter(x[:, :2], 1, step=2)",
    "x.index_add(0, i, x), x.index_fill(1, i, 2), x.index_select(1, i), x.gather(1, i[:, None])",
    "x.is_same_size(y), x.resolve_conj(), x.resolve_neg(), i[0].is_nonzero(), x.clone().swapaxes_(0, 1)",
]
SCRIPTING = [
    "torch.jit.is_scripting(), torch.jit.is_tracing(), torch.onnx.is_in_onnx_export(), torch.compiler.is_compiling()",
    "from typing import List\ntorch.jit.annotate(List[int], [1]), torch.jit.isinstance([x], List[torch.Tensor])",
    "@torch.jit.ignore()\ndef f(t):\n    return t * 2\n@torch.jit.unused\ndef g(t):\n    return t\nf(g(x))",
    "torch.compile(torch.abs, backend='eager', disable=True)(x), torch.overrides.has_torch_function((x,))",
    "torch._assert(x.ndim == 2, 'rank')\ntorch.__version__ >= '2.2', int(torch.__version__.split('.')[0])",
    "torch.onnx.operators.shape_as_tensor(x), torch.jit._unwrap_optional(x)",
]


@pytest.mark.parametrize("code", CREATION + DTYPES + DEVICES + SHAPES + SCRIPTING)
@pytest.mark.filterwarnings("ignore")
def test_same(code):
    assert_same(code, **INPUTS)


@pytest.mark.parametrize(
    "code",
    [
        "x.view(n, -1), x.size(0), x.unsqueeze(1), y.permute(0, 2, 1), y.transpose(1, 2), x.expand(n, -1, -1)",
        "x.repeat(n, 1), torch.cat([x, x], dim=1), torch.stack([x, x]), torch.zeros(n, n), torch.ones(n)",
        "x.to(y.device), x.cpu(), x.float(), x.long(), x.clone(), x.detach(), x.contiguous(), x.squeeze(0)",
        "torch.arange(x.size(0)), torch.Tensor(n, n).shape, x.masked_fill(x > 0, -1e9), y.chunk(2, dim=-1)",
    ],
)
def test_common_calls_stay_plain(code):
    assert "ms_compat" not in assert_same(code, **INPUTS).partition("return")[2]


@pytest.mark.parametrize(
    "code",
    [
        "y.transpose(1, 2), x.expand(2, -1, -1), x.repeat(2, 1), y.split(2, dim=2), y.chunk(2, -1), x.squeeze(0)",
        "x.long(), x.to(y.device), x.clone(), x.size(0), y.unbind(1), x.new_zeros(2, 1), torch.empty(2, 2).shape",
        "torch.arange(0, 1, 0.25), torch.linspace(0, 1, 3), torch.full((2,), 0.5), x * torch.finfo(x.dtype).eps",
        "torch.tensor([x.size(0), 1]), x.new_tensor([1, 2]), x.new(2, 1).zero_(), x.type(i.type()), x.to(float)",
        "y.roll(1, 1), y.unfold(2, 2, 1), y.unflatten(2, (2, -1)), y.narrow(1, 1, 2), y.select(2, 1), x.diag()",
        "x.scatter(1, i[:, None], 1), x.scatter_add(0, i[None], x), x.index_add(0, i, x), x.masked_fill(x > 0, i[0])",
        "x[i - 1], y[:, ::2], y[..., ::2, :], torch.cat([x, x > 0]), x.repeat_interleave(2, 1), x[0].diag()",
        "t = x * 2\nheld = t\nt += 1\nt.mul_(2).clamp_(max=1)\nt[0] = 3\nheld",
    ],
)
def test_graph_mode(code, monkeypatch):
    monkeypatch.setitem(sys.modules, "ms_compat", ms_compat)  # The compiler looks it up by name.
    assert_same(code, graph=True, grad=False, x=INPUTS["x"], y=INPUTS["y"], i=INPUTS["i"])


@pytest.mark.parametrize(
    "cast", ["double()", "to(torch.float64)", "to('cpu', dtype=torch.float64)", "type(torch.DoubleTensor)"]
)
def test_cells_are_cast_whether_or_not_the_source_shows_a_cell(cast):
    for model in ("nn.Linear(3, 2)", "{'model': nn.Linear(3, 2)}.popitem()[1]"):
        if "popitem" in model and cast == "double()":
            continue  # On an unknown receiver this is taken for a tensor's.
        assert_same_module(f"model = {model}\nmodel.cpu().to('cpu').{cast}", randn(2, 3).astype(np.float64))


def test_an_overridden_cast_is_called_and_reaches_the_cells_own():
    code = """
        class Model(nn.Linear):
            def to(self, *args, **kwargs):
                self.scale = 3
                return super().to(*args, **kwargs)

            def forward(self, x):
                return super().forward(x) * self.scale

        Model(3, 2).to(torch.float64)
    """
    assert_same_module(code, randn(2, 3).astype(np.float64))


def test_accelerator_calls_drop_out():
    source = """
        import torch
        def run(x: torch.Tensor, model: torch.nn.Module):
            model.cuda()
            torch.backends.cudnn.benchmark = True
            torch.cuda.set_device(0)
            with torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream()):
                return model(x.pin_memory().cuda(non_blocking=True))
    """
    result = convert(source)
    assert not result.findings and "cuda" not in result.code and "pin_memory" not in result.code


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("torch.fx.symbolic_trace(x)", "forward hooks"),
        ("torch.onnx.export(x)", "mindspore.export"),
        ("torch.sparse_coo_tensor(x)", "dense"),
        ("torch.set_default_dtype(torch.float64)", "by hand"),
    ],
)
def test_what_cannot_be_converted_is_marked(call, advice):
    assert advice in convert(f"import torch\ndef run(x):\n    {call}\n").code


@pytest.mark.parametrize(
    "code",
    [
        "n = x.shape[1]\nfirst, rest = x[:, :n], x[:, n:]\ntorch.cat([first * 2, rest], 1)",
        "flat = torch._utils._flatten_dense_tensors([x, x[0]])\ntorch._utils._unflatten_dense_tensors(flat, [x, x[0]])",
    ],
)
def test_joining_and_parting(code):
    assert_same(code, x=randn(2, 3))
