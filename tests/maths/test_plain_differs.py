"""Each helper is needed: the plain MindSpore spelling fails, or gives something else."""

import re

import pytest
from harness import assert_differs

from pt2ms.mappings.tables import comparisons, elementwise, linear_algebra, reductions, sampling, signals

# The plain spelling is the same call on `ops`, unless one is given after `->`.
ARGUMENTS = {
    "(i)": """
        exp log rsqrt sigmoid sin cos tan sinh cosh asin acos atan asinh acosh atanh arcsin arccos
        arctan arcsinh arccosh arctanh erf erfc floor ceil deg2rad rad2deg lgamma digamma i0 logit
        nan_to_num isinf isposinf isneginf special.i0e special.i1 special.i1e""",
    "(m)": "sgn sinc sign square conj conj_physical count_nonzero",
    "(c)": "abs absolute isnan isfinite",
    "(x)": """
        angle var std var_mean std_mean median nanmedian mode unique corrcoef fix argmin pinverse
        special.entr special.erfcx special.ndtr special.ndtri special.log_ndtr""",
    "(holes)": "max min amax amin argmax sort argsort msort aminmax",
    "(S)": """
        svd qr lu cholesky matrix_exp linalg.svd linalg.svdvals linalg.qr linalg.lu linalg.lu_factor
        linalg.eigh linalg.eigvalsh linalg.eig linalg.eigvals linalg.cholesky_ex linalg.matrix_rank""",
    "(x, y)": "rsub special.xlog1py equal isin",
    "(i, i)": "atan2 arctan2 xlogy",
    "(u, u)": "gcd lcm fmax",
    "(holes, zeros)": "maximum minimum fmin",
    "(x, 1)": "kthvalue cummax cummin clamp_min clamp_max",
    "(x, 0.3)": "quantile nanquantile",
    "(c, x)": "mul multiply",
    "(x, 1j)": "add sub subtract",
    "(x, dim=0)": """
        fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2 fft.hfft2 fft.fftn fft.ifftn fft.rfftn fft.irfftn
        fft.hfftn""",
    "(m, 4)": "fft.fft fft.ifft fft.rfft fft.irfft fft.hfft",
    "(4, device='cpu')": "fft.fftfreq fft.rfftfreq hamming_window",
    "(4)": "hann_window blackman_window bartlett_window kaiser_window",
}
CALLS = """
torch.tanh(x + 5) * 1e4
torch.fft.ihfft(x).imag -> ops.imag(ops.ihfft(x))
torch.fft.ihfft2(x).imag -> ops.imag(ops.ihfft2(x))
torch.fft.ihfftn(x).imag -> ops.imag(ops.ihfftn(x))
[torch.fft.fftshift(A) for _ in range(4)]
[torch.fft.ifftshift(A) for _ in range(4)]
torch.expm1(tiny) * 1e20
torch.log1p(tiny) * 1e20
torch.log2(x * 0 + 8).floor()
torch.log10(x * 0 + 1000).floor()
torch.erfinv(x * 0 + 0.999)
x.exp2()
x.polygamma(1)
torch.polygamma(1, x)
torch.mvlgamma(k + 3, 2)
torch.round(x, decimals=1)
torch.div(big, 2, rounding_mode='trunc') % 4
torch.divide(big, 2, rounding_mode='trunc') % 4
torch.true_divide(torch.fft.fft(x), 1j)
x.floor_divide(2)
torch.fmod(big, 2)
torch.pow(zeros, 0)
d.float_power(1j)
torch.ldexp(h, i)
torch.addcmul(x, c, y)
torch.addcdiv(x, c, y)
torch.lerp(d, d * 2, 0.3)
torch.hypot(h, h)
torch.logaddexp(zeros.log(), zeros.log())
torch.logaddexp2(zeros.log(), zeros.log())
torch.signbit(-zeros)
torch.copysign(x, d)
torch.heaviside(m, m)
torch.complex(x, v) -> ops.Complex()(x, v)
torch.polar(x, v)
torch.view_as_complex(x[:, :2].contiguous())
torch.real(u)
c.imag
torch.bitwise_not(i) -> ~i
torch.bitwise_left_shift(i, 2) -> i << 2
torch.bitwise_right_shift(i, 2) -> i >> 2
torch.isclose(c, c)
torch.allclose(c, c) -> mint.allclose(c, c)
torch.where(m)
x.where(m.byte(), y)
torch.clamp(holes, 0, 1)
holes.clip(0, 1)
torch.mean(torch.fft.fft(x)).imag -> ops.imag(ops.mean(ops.fft(x)))
torch.sum(x[:0])
torch.prod(x[:0], 0)
torch.nansum(u)
torch.nanmean(x[:0], 0)
torch.any(i[:1, 2:])
torch.all(u)
torch.logsumexp(zeros.log(), 1)
torch.cumsum(m, 1)
torch.cumprod(zeros, 1)
torch.logcumsumexp(zeros.log(), 1)
torch.diff(x, 2)
torch.trapezoid(t, x) -> ops.trapz(t, x)
torch.cumulative_trapezoid(x)
torch.topk(x, 2)
torch.bincount(k)
torch.histc(d, 4)
torch.histogram(x.detach(), 4)
torch.searchsorted(k[:3], 2)
torch.bucketize(x, k[:3])
torch.norm(x, 2)
torch.linalg.norm(zeros)
torch.linalg.vector_norm(zeros)
torch.linalg.matrix_norm(zeros)
torch.linalg.cond(x)
torch.dist(x, y, 1.5)
torch.renorm(x, 1.5, 0, 1.0)
torch.cdist(t, x, 2)
torch.matmul(x[None], t[None].swapaxes(-1, -2))
torch.mm(x[:0].T, x[:0])
torch.bmm(torch.fft.fft(B), torch.fft.fft(B)).imag -> ops.imag(mint.bmm(ops.fft(B), ops.fft(B)))
torch.mv(x[:0].T, x[:0][:, 0])
torch.dot(v, v)
torch.vdot(v, v)
torch.linalg.vecdot(torch.fft.fft(x), c).real -> ops.real(ops.vecdot(ops.fft(x), c))
torch.outer(c[0], v)
torch.ger(c[0], v)
torch.inner(torch.fft.fft(v), c[0, 0]).imag -> ops.imag(ops.inner(ops.fft(v), c[0, 0]))
torch.kron(c, x)
torch.addmm(A * math.nan, A, A, beta=0)
torch.addmv(A[0] * math.nan, A, A[0], beta=0)
torch.addr(A * math.nan, A[0], A[0], beta=0)
torch.baddbmm(B * math.nan, B, B, beta=0)
torch.addbmm(A * math.nan, B, B, beta=0)
torch.linalg.multi_dot([A, A, x])
torch.chain_matmul(A, A, x)
torch.cross(B, A[None], -1)
torch.linalg.cross(B, A[None]) -> mint.cross(B, A[None], -1)
torch.einsum('ij,kj->ik', x, y)
torch.tensordot(x, y[:1], ([0], [0])) -> ops.tensor_dot(x, y[:1], ([0], [0]))
torch.inverse(torch.fft.fft(A)).real -> ops.real(ops.inverse(ops.fft(A)))
torch.linalg.inv(torch.fft.fft(A)).real -> ops.real(ops.inverse(ops.fft(A)))
torch.linalg.inv_ex(A)
torch.linalg.solve_ex(A, x)
torch.linalg.solve(A, A[0]) -> ops.matrix_solve(A, A[0])
torch.linalg.solve_triangular(A, x, upper=True)
torch.triangular_solve(x, A)
torch.cholesky_solve(B, S)
torch.cholesky_inverse(S)
torch.linalg.tensorinv(A, 1)
torch.linalg.tensorsolve(A, A[0])
torch.det(A[:1, :1])
torch.slogdet(A[:1, :1])
torch.logdet(S * 1e20)
torch.linalg.pinv(zeros)
torch.linalg.lstsq(A, x)
torch.linalg.vander(x)
torch.vander(k, increasing=True)
torch.lu_unpack(A, k[:3].int() * 0 + 3).P
torch.lu_solve(d, d[:, :3], k[:3].int() + 3 - k[:3].int())
torch.linalg.lu_solve(A, k[:3].int() * 0 + 3, x.T, left=False)
torch.stft(signal, 8, return_complex=False)
torch.istft(c, 4)
issubclass(torch.linalg.LinAlgError, RuntimeError)
torch.rand(2, generator=torch.Generator()).shape -> ops.rand(2, generator=mindspore.Generator()).shape
torch.rand(1, generator=torch.Generator()) -> mint.rand(1, generator=mindspore.Generator())
torch.randn(size=(2,)).shape
torch.rand_like(v, generator=None).shape
torch.randn_like(d).dtype
torch.randint(5, (2,)).shape
torch.randint_like(x, 5).dtype
bool((torch.randperm(50) == torch.randperm(50)).all())
torch.normal(x, 0.0)
torch.bernoulli(x * 0)
torch.multinomial(x * 0 + 1, 4).sum(1)
torch.poisson(zeros)
"""


def _cases():
    calls = [f"torch.{name}{given}" for given, names in ARGUMENTS.items() for name in names.split()]
    for line in calls + CALLS.strip().split("\n"):
        original, _, plain = line.partition(" -> ")
        yield original, plain or re.sub(r"torch\.(linalg\.|special\.|fft\.)?", "ops.", original)


CASES = dict(_cases())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("original", CASES)
def test_plain_spelling_differs(original, inputs_of):
    assert_differs(original, CASES[original], **inputs_of(original))


def test_every_helper_has_a_case():
    shown = set(re.findall(r"(?<=torch\.)[\w.]+|(?<=\.)\w+", " ".join(CASES)))
    names = {}
    for table in (comparisons, elementwise, linear_algebra, reductions, sampling, signals):
        for key, row in table.ROWS.items():
            names.setdefault(row.helper, set()).update(name.partition(".")[2] for name in key.split())
    assert [helper for helper, spellings in names.items() if helper and not spellings & shown] == []
