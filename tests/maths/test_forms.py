"""Common calls stay plain MindSpore, and the awkward cases are exact."""

import mindspore
import numpy as np
import pytest
from harness import assert_same, ms_compat, randn

PLAIN = """
torch.exp(x), torch.log(x.abs()), torch.sigmoid(x), torch.sqrt(i.abs()), x.sin(), torch.rsqrt(input=x * x)
x.mean(dim=1, keepdim=True), torch.mean(x, [0, 1]), x.sum(-1), torch.sum(m), x.prod(1), torch.sum(x, axis=0)
torch.matmul(x, y.T), torch.bmm(B, B), x.mm(y.T), torch.mv(x, v), v.dot(v), torch.outer(v, v), v.ger(v)
torch.addmm(A, x, y.T), torch.baddbmm(B, B, B), A.addmm(A, A), B.baddbmm(B, B), x.inner(y)
x.max(), torch.min(i), torch.max(x, 1)[0], x.min(dim=0, keepdim=True)[1], torch.max(x, y), x.min(y)
x.max(1).values, torch.min(x, dim=1).indices, x.amax(dim=(0, 1), keepdim=True), torch.amin(x, 1)
x.argmax(1), torch.argmax(x), torch.argmax(x, dim=-1, keepdim=True), (x > 0).any(), torch.all(x > 0, 1)
x.clamp(min=0), torch.clamp(x, -0.5, 0.5), i.clamp(max=1.5)
x.clamp_min(0), torch.clamp_max(x, 1), x.clip(0, 1)
torch.where(x > 0, x, 0.0), torch.where(m, 1, 0), x.gt(0), torch.eq(i, 2), torch.logical_and(m, x > 0)
x.pow(2), torch.pow(2, x), torch.add(x, y, alpha=2), x.sub(1), torch.div(i, 2), x.mul(y), torch.abs(x)
torch.div(i, 2, rounding_mode="floor"), i.div(2, rounding_mode="floor"), i.floor_divide(2), i.remainder(2)
torch.unique_consecutive(k, return_counts=True), k.unique_consecutive(), torch.matrix_power(A, 2)
torch.fft.irfft(torch.fft.rfft(x), 4), torch.fft.irfft2(torch.fft.rfft2(t, norm="ortho"), s=(3, 4))
x * torch.pi, x * torch.e, x.clamp(-torch.inf, 0)
torch.randn(2, 3).shape, torch.rand((2, 3), device="cpu").shape
torch.randn(x.shape, dtype=torch.float16).dtype,
"""
EXACT = """
x[x > 9].sum(), x[x > 9].mean(), x[x[:, 0] > 9].sum(0), x[x > 9].prod(), torch.mean(x[x > 9] * 2)
(x[x > 9] > 0).any(), (x[x > 9] > 0).all(), torch.norm(x[x > 9])
x[x > 9].var(), torch.dot(x[x > 9], y[x > 9])
x[x > 9].sum() + x[x > 0].sum(), torch.max(x[x[:, 0] > 9], v), torch.equal(x[x > 9], y[x > 9])
x.var(), x.std(1), x.var(dim=1, unbiased=False), x.std(False), torch.var(x, (0, 1), correction=2)
zeros.std(1), zeros.var(), zeros.norm(dim=1), zeros.norm(1), zeros.norm(3), torch.cdist(x, x)
x.norm(), x.norm(2), x.norm(p=1), t.norm(2), torch.norm(t, dim=(1, 2)), x.norm(math.inf), x.norm("nuc")
x.median(), x.median(1), x.sort(descending=True), x.topk(2, 0, False), x.argsort(), x.argmin(), k.bincount()
x.sort().values, torch.topk(x, 2).indices, x.median(0).values, x.kthvalue(2).indices, k.mode().values
[part.values for part in (x.max(1), x.cummax(0))], torch.aminmax(x).max, torch.linalg.slogdet(A).logabsdet
holes.max(), holes.min(1), holes.argmax(1), holes.clamp(0, 1), holes.sort(), holes.topk(2), torch.nan
holes.median(), holes.nanmedian(1), holes.quantile(0.5, 1), torch.maximum(holes, zeros), holes.isnan()
torch.tanh(x + 5), torch.log(1 - torch.tanh(x * 0.1 + 5).double() ** 2).detach().round()
torch.log2(2.0 ** torch.arange(40)).floor(), torch.log10(10.0 ** torch.arange(9).double()).floor()
torch.log1p(tiny) * 1e20, torch.expm1(tiny) * 1e20
torch.erfinv(1 - 0.1 ** torch.arange(1, 8)), torch.erfinv(zeros)
torch.div(big, 2, rounding_mode="trunc") % 4, big.fmod(2), (big >> 1) % 8, (~big) % 8
~i, ~m, ~u, i << 2, 1 << k, i >> 1, ~3, 5 << 2, 64 >> 3, (x.long() << 1) * x
[zeros.pow(gamma) for gamma in (0, 0.0, 2)], torch.pow(zeros, 0), torch.pow(zeros, zeros.detach())
torch.logsumexp(zeros.detach().log(), 1), torch.cumprod(zeros, 1), m.cumsum(1)
i.int().cumsum(0), m.max(), m.max(1)
torch.exp(i), torch.log(k + 1), torch.floor(i), m.sum().clamp(min=1e-6), torch.log(m.sum()), i[:1, 2:].any()
torch.where(m), torch.where(m.byte(), x, y), v.clamp(min=x), torch.clamp(v, None, x), v.clip(max=x)
torch.fft.fft(x).abs(), torch.abs(torch.fft.rfft(zeros))
torch.fft.fft(x).angle()[:, 1], torch.fft.fft(x).real
torch.view_as_real(torch.fft.fft(x) * y), (torch.fft.fft(x) * c).imag
(torch.fft.fft(x) / c).real, (1j * x).imag
(torch.fft.fft(B) @ torch.fft.fft(B)).imag, (torch.fft.fft(x) ** 2).imag, torch.fft.fft(x).mean(1).imag
torch.exp(1j * x).real, torch.fft.fft(x).conj().imag, torch.inverse(torch.fft.fft(A)).imag, c.sgn().real
torch.istft(torch.stft(signal, 8, 2, 4, v, return_complex=True), 8, 2, 4, v, length=40)
torch.stft(signal, 8, 3, 6, torch.hamming_window(6), True, "constant", True, return_complex=True).abs()
[f(n, p) for f in (torch.hann_window, torch.hamming_window) for n in (0, 1, 5) for p in (True, False)]
torch.blackman_window(6), torch.bartlett_window(5)
torch.kaiser_window(6, False, 3.0), torch.fft.fftfreq(5, 0.5)
torch.einsum("ii", A), torch.einsum("...ii->...i", B)
torch.einsum("ij,kj,k", [x, y, A[0]]), torch.einsum("...j,j", t, v)
torch.einsum(x, [0, 1], y, [2, 1], [2, 0]), torch.einsum(B, [..., 0, 0])
torch.einsum("i j, i j -> j", x, y[:1]),
torch.sparse.mm(A, x), torch.spmm(A, x)
torch.tensordot(x, y, dims=([0], [0])), torch.chain_matmul(A, x, y.T), torch.vander(k, 3, True)
x.exp2(), x.polygamma(1)
torch.topk(x, np.int64(2)), x.cumsum(np.int64(1)), torch.sort(x, axis=0), x.var(axis=1, keepdims=True)
torch.linalg.inv_ex(torch.stack([S, S * 0])).info != 0, torch.linalg.solve_ex(S, x).result
torch.dist(x, y), torch.linalg.matrix_rank(x), torch.linalg.cholesky_ex(-S).info, torch.lu_unpack(*A.lu())
"""
COMPILED = """
torch.tanh(x), torch.log2(x.abs()), x.pow(y.abs().round()), torch.lerp(x, y, 0.3), torch.erfinv(torch.tanh(x))
x.max(1)[0], x.max(1).indices, x.sort(1, True)[0], x.topk(2)[1]
x.argmin(1), x.median(), x.cumsum(1), x.cumprod(1)
x.var(1), x.std(), x.norm(dim=1), x.logsumexp(1), x[x > 0].sum(), x[x > 9].mean(), torch.quantile(x, 0.3, 1)
torch.einsum("...ij,kj->...ik", t, x), torch.einsum("ii,ij,jk", A, x, y.T)
torch.tensordot(x, y.T, 1), torch.cdist(x, y)
torch.inverse(A), torch.det(A), torch.linalg.svdvals(x), torch.linalg.eigvalsh(S), torch.linalg.cholesky(S)
torch.fft.rfft(x).abs(), torch.stft(signal, 8, window=torch.hann_window(8), return_complex=True).abs()
torch.fft.irfftn(torch.fft.rfftn(t, (3, 4)), (3, 4)), torch.fft.fftshift(x)
torch.unique(k), torch.bucketize(x, v.sort()[0]), torch.where(m)[1], ~i
x.clamp(min=y), x.amax(1), (x > 0).any(1)
"""


def lines(text):
    return text.strip().split("\n")


@pytest.mark.parametrize("code", lines(PLAIN))
def test_common_calls_stay_plain(code, inputs_of):
    assert "ms_compat" not in assert_same(code, **inputs_of(code)).partition("return")[2]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("code", lines(EXACT))
def test_awkward_calls_are_exact(code, inputs_of):
    assert_same(code, grad="holes" not in code, **inputs_of(code))


@pytest.mark.parametrize("code", lines(COMPILED))
def test_graph_mode(code, inputs_of):
    assert_same(code, graph=True, **inputs_of(code))


def test_compiled_ranking_keeps_its_gradient():
    """A named tuple in the graph would make it zero."""
    top = ms_compat.topk

    def best(x):
        return top(x, 1)[0].sum()

    gradient = mindspore.jit(mindspore.grad(best))(mindspore.Tensor([1.0, 3.0, 2.0]))
    assert gradient.tolist() == [0, 1, 0]


@pytest.mark.parametrize("calls", lines(COMPILED))
def test_gradients_on_the_training_tape(calls, inputs_of):
    assert ms_compat.backward  # Importing it starts the recording, as importing ms_compat.py does.
    inputs = inputs_of(calls)
    floats = [name for name, array in inputs.items() if array.dtype.kind == "f"]
    code = f"""
        leaves = [leaf.requires_grad_() for leaf in ({", ".join(floats)},)]
        loss = sum(leaf.sum() for leaf in leaves)
        for result in ({calls}):
            loss = loss + result.float().sin().sum()
        loss.backward()
        [leaf.grad for leaf in leaves]
    """
    assert_same(code, grad=False, **inputs)


def test_long_running_sums_do_not_drift():
    assert_same("x.cumsum(0)[-1]", x=np.full(100_000, 0.1, np.float32), grad=False)


def test_a_dimension_given_by_keyword_stays_plain():
    assert "ms_compat" not in assert_same("torch.max(x, dim=d)[0], x.min(dim=d)[1]", x=randn(2, 3), d=1)


def test_operators_leave_other_operands_alone(inputs_of):
    code = "[0] * len(c), 2j * 3, np.ones(2) @ np.ones(2), (c * np.arange(4.0)).imag"
    assert_same(code, **inputs_of(code))


def test_other_receivers_keep_their_own_methods():
    code = """
        array = holder[0]
        array.std(), array.max(axis=1), array.clip(0, 1), array.argsort(), array.dot(array.T), array.real
    """
    assert_same(code, holder=[randn(2, 3)])


@pytest.mark.parametrize("call", ["cholesky(-S)", "inv(S * 0)", "solve(S * 0, S)"])
def test_bad_matrices_raise_what_pytorch_raises(call, inputs_of):
    code = f"""
        try:
            result = torch.linalg.{call}
        except torch.linalg.LinAlgError as error:
            result = isinstance(error, RuntimeError)
        result
    """
    assert_same(code, **inputs_of(call))


@pytest.mark.parametrize("equation", ["ij,jk", "ij->ii", "ij->k", "i", "i1", "ii"])
def test_einsum_refuses_a_bad_equation(equation):
    with pytest.raises(RuntimeError, match="einsum"):
        ms_compat.einsum(equation, mindspore.Tensor(randn(2, 3)))


@pytest.mark.parametrize(
    "code",
    [
        pytest.param("holes.max()", id="NaN in a file that never mentions it"),
        pytest.param("torch.matmul(x[None], t[None].swapaxes(-1, -2))", id="gradient of rank 3 times rank 4"),
        pytest.param("torch.fft.fft(x)[:0].real", id="empty complex tensor"),
        pytest.param("torch.einsum('i->', u[:1])", id="dtype of a sum over one narrow integer"),
        pytest.param("empty.unique_consecutive(dim=0)", id="shape of no runs along an axis"),
        pytest.param("torch.det(c[:, :3]).real", id="complex decompositions"),
    ],
)
@pytest.mark.xfail(strict=True)
def test_known_gaps(code, inputs_of):
    assert_same(code, **inputs_of(code))
