"""Seeded searches over shapes and arguments. Axes of size 0 and 1 are where MindSpore's kernels go wrong."""

import pytest
from harness import assert_same, randn
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, mutually_broadcastable_shapes
from op_samples import DEPTH

searched = settings(max_examples=15 * DEPTH, derandomize=True, deadline=None, database=None)
pytestmark = pytest.mark.filterwarnings("ignore")


def axes_of(shape):
    return st.integers(-len(shape), len(shape) - 1)


@searched
@given(array_shapes(min_dims=1, max_dims=4, max_side=3), st.booleans(), st.data())
def test_reductions(shape, keepdim, data):
    dims = data.draw(st.lists(axes_of(shape), min_size=1, unique_by=lambda axis: axis % len(shape)))
    calls = [f"x.{name}(dim={dims}, keepdim={keepdim})" for name in ("sum", "mean", "amax", "logsumexp")]
    assert_same(
        f"{', '.join(calls)}, x.std({dims}, False, {keepdim}), x.norm(2, {dims}, {keepdim})", x=randn(*shape)
    )


@searched
@given(array_shapes(min_dims=1, max_dims=3, max_side=4), st.booleans(), st.data())
def test_ranking(shape, flag, data):
    dim = data.draw(axes_of(shape))
    k = data.draw(st.integers(1, shape[dim]))
    calls = [
        f"x.{name}({dim}, {flag})" for name in ("max", "min", "argmax", "argmin", "sort", "median", "prod")
    ]
    calls += [f"x.topk({k}, {dim}, {flag})", f"x.kthvalue({k}, {dim}, {flag})", f"x.max({dim}, {flag})[0]"]
    assert_same(", ".join([*calls, f"x.cumsum({dim})", f"x.quantile(0.4, {dim}, {flag})"]), x=randn(*shape))


@searched
@given(mutually_broadcastable_shapes(num_shapes=2, max_dims=4, max_side=3))
def test_broadcasting(shapes):
    x, y = (randn(*shape, seed=seed) for seed, shape in enumerate(shapes.input_shapes))
    calls = [
        f"torch.{name}(x, y)"
        for name in ("add", "div", "maximum", "min", "atan2", "remainder", "lt", "hypot")
    ]
    assert_same(", ".join([*calls, "torch.where(x > 0, x, y)", "x.clamp(max=y)", "x.abs().pow(y)"]), x=x, y=y)


@searched
@given(mutually_broadcastable_shapes(signature="(m?,k),(k,n?)->(m?,n?)", max_dims=2, min_side=0, max_side=3))
def test_matmul_helper(shapes):
    x, y = (randn(*shape, seed=seed) for seed, shape in enumerate(shapes.input_shapes))
    assert_same("torch.matmul(*[x, y])", x=x, y=y, grad=bool(x.size and y.size))


@searched
@given(st.lists(st.text("abcd", max_size=4), min_size=1, max_size=4), st.data())
def test_einsum(terms, data):
    sizes = {label: data.draw(st.integers(1, 3)) for label in "abcd"}
    batch = data.draw(st.sampled_from(["", "..."]))
    operands = {}
    for place, term in enumerate(terms):
        front = data.draw(st.sampled_from([(), (2,), (1,), (3, 2)])) if batch else ()
        broadcast = data.draw(st.sampled_from(["", "a"]))
        shape = [1 if label == broadcast else sizes[label] for label in term]
        operands[f"x{place}"] = randn(*front, *shape, seed=place)
    kept = data.draw(st.permutations(sorted(set("".join(terms)))))[: data.draw(st.integers(0, 4))]
    output = data.draw(st.sampled_from(["", f"->{''.join(kept)}", f"->{''.join(kept)}{batch}"]))
    equation = ",".join(batch + term for term in terms) + output
    assert_same(f"torch.einsum('{equation}', {', '.join(operands)})", **operands)
