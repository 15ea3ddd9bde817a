"""Random tensors: their shapes and dtypes, their distributions, and their seeds."""

import mindspore
import numpy as np
import pytest
from harness import as_function, assert_same, load_converted, ms_compat
from scipy import stats

SHAPED = """
torch.rand(2, 3), torch.rand([2]), torch.rand(()), torch.rand(size=(0, 2)), torch.rand(np.int64(2), 3)
torch.rand(2, dtype=torch.float64), torch.rand(2, dtype=torch.half)
torch.randn(*x.shape), torch.randn(x.size())
torch.randn(2, dtype=torch.complex64), torch.rand(2, dtype=torch.complex64)
torch.randn(2, requires_grad=True),
torch.rand_like(d), torch.randn_like(h)
torch.rand_like(i, dtype=torch.float32), torch.randn_like(x, device="cpu")
torch.randint(5, (2,)), torch.randint(-2, 5, [2, 3])
torch.randint(high=5, size=()), torch.randint(2**40, size=(1,))
torch.randint(low=1, high=3, size=(2,), dtype=torch.int32), torch.randint_like(x, 5)
torch.randint_like(i, 2, 5),
torch.randperm(5), torch.randperm(0), torch.randperm(np.int64(3), dtype=torch.int32, device="cpu")
torch.normal(x, y.abs()), torch.normal(0, 1, (2, 3)), torch.normal(d)
torch.normal(1.0, x.abs()), torch.normal(mean=x, std=2)
torch.bernoulli(d.sigmoid()), x.bernoulli(0.5)
torch.poisson(x.abs()), torch.poisson(d.abs(), torch.Generator())
torch.multinomial(x.abs(), 2), v.abs().multinomial(9, True), torch.multinomial(h.abs(), num_samples=1)
"""
WEIGHTS = "torch.tensor([1.0, 0.0, 3.0, 6.0]).repeat(4000, 1)"
CONTINUOUS = {
    "torch.rand(4000)": stats.uniform(),
    "torch.rand_like(torch.ones(4000).double())": stats.uniform(),
    "torch.randn_like(torch.ones(4000))": stats.norm(),
    "torch.normal(torch.full((4000,), 2.0), 3)": stats.norm(2, 3),
    "torch.randn(4000, dtype=torch.complex64).imag": stats.norm(0, 0.5**0.5),
}
DISCRETE = {
    "torch.randint(1, 4, (4000,))": [0, 1 / 3, 1 / 3, 1 / 3],
    "torch.bernoulli(torch.full((4000,), 0.2))": [0.8, 0.2],
    "torch.poisson(torch.ones(4000)).clamp(max=2)": [1 / np.e, 1 / np.e, 1 - 2 / np.e],
    "torch.randperm(4000)[:2000] // 2000": [0.5, 0.5],
    f"torch.multinomial({WEIGHTS}, 1)": [0.1, 0, 0.3, 0.6],
    f"torch.multinomial({WEIGHTS}, 2, True)": [0.1, 0, 0.3, 0.6],
    f"torch.multinomial({WEIGHTS}, 2)[:, 0]": [0.1, 0, 0.3, 0.6],
    f"torch.multinomial({WEIGHTS}, 2)[:, 1]": [
        0.3 / 7 + 0.6 / 4,
        0,
        0.1 / 3 + 0.6 * 0.75,
        0.1 * 2 / 3 + 0.3 * 6 / 7,
    ],
}


def converted(code, mode="pynative"):
    return load_converted(as_function(code, {}), mode)[0].run


@pytest.mark.parametrize("calls", SHAPED.strip().split("\n"))
def test_shapes_and_dtypes(calls, inputs_of):
    assert_same(f"[(tuple(drawn.shape), drawn.dtype) for drawn in ({calls})]", **inputs_of(calls))


@pytest.mark.parametrize("code", CONTINUOUS)
def test_continuous_distributions(code):
    mindspore.set_seed(0)
    assert stats.kstest(converted(code)().asnumpy(), CONTINUOUS[code].cdf).pvalue > 1e-3


@pytest.mark.parametrize("code", DISCRETE)
def test_discrete_distributions(code):
    mindspore.set_seed(0)
    drawn = converted(code)().asnumpy().astype(int).ravel()
    shares = np.bincount(drawn) / drawn.size
    np.testing.assert_allclose(shares, DISCRETE[code], atol=0.03)
    assert list(shares == 0) == [share == 0 for share in DISCRETE[code]]


@pytest.mark.parametrize("code", [*CONTINUOUS, *DISCRETE, "torch.randint(2**40, (9,))"])
def test_calls_differ_and_follow_the_seed(code):
    draw = converted(code)
    runs = []
    for seed in (1, 1, 2):
        mindspore.set_seed(seed)
        runs.append([draw().tolist(), draw().tolist()])
    assert runs[0] == runs[1] != runs[2]
    assert runs[0][0] != runs[0][1]


@pytest.mark.parametrize("name", ["rand", "randn"])
def test_like_forms_do_not_repeat_the_plain_ones(name):
    mindspore.set_seed(0)
    assert not converted(f"x = torch.{name}(8)\n(x == torch.{name}_like(x)).any()")()


def test_samples_without_replacement_are_distinct():
    assert_same("torch.randperm(9).sort()[0], torch.multinomial(torch.rand(3, 6) + 1, 6).sort()[0]")


def test_half_precision_stays_below_one():
    assert_same("bool(torch.rand(100_000, dtype=torch.half).max() < 1)")


def test_normal_has_no_gradient(inputs_of):
    assert_same("torch.normal(x, y * 0)", **inputs_of("x y"))


@pytest.mark.parametrize("weights", [[0.0, 0.0], [1.0, -0.5], [1.0, np.nan]])
def test_multinomial_refuses_bad_probabilities(weights):
    with pytest.raises(RuntimeError, match="probabilities"):
        ms_compat.multinomial(mindspore.Tensor(weights), 1)


def test_a_generator_draws_pytorchs_numbers():
    assert_same("""
        g = torch.Generator(device="cpu").manual_seed(2**40 + 7)
        drawn = [torch.rand(2, 3, generator=g), torch.randperm(9, generator=g)]
        drawn += [torch.randint(3, 50, (7,), generator=g), torch.randint(2**40, (3,), generator=g) % 1000]
        drawn += [torch.randn(n, generator=g) for n in (3, 16, 2, 37)]
        drawn += [torch.rand(3, generator=g, dtype=torch.float64), torch.normal(1, 2, (20,), generator=g)]
        drawn, g.initial_seed(), torch.rand(2, generator=torch.Generator())
    """)


def test_a_generators_state_can_be_restored():
    assert_same("""
        g = torch.Generator().manual_seed(3)
        torch.randn(3, generator=g)
        state = g.get_state()
        other = torch.Generator()
        other.set_state(state)
        torch.randn(3, generator=other), torch.rand(700, generator=other), other.initial_seed(), state.dtype
    """)


def test_compiled_draws_differ_between_calls():
    code = """
        x = torch.ones(40)
        integers = torch.randperm(40), torch.multinomial(x, 9), torch.randint(9, (40,))
        torch.randn_like(x), torch.bernoulli(x / 2), *integers
    """
    draw = converted(code, "graph")
    draw()  # Looks the helpers up.
    draw = mindspore.jit(draw)
    first, second = ([part.tolist() for part in draw()] for _ in range(2))
    assert all(one != other for one, other in zip(first, second, strict=True))
