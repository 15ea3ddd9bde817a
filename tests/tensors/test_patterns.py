import mindspore
import pytest
from harness import assert_differs, assert_same, assert_same_module, ms_compat, randn

X = randn(2, 6, 4)


@pytest.mark.parametrize(
    "call",
    [
        "rearrange(x, 'b (h w) c -> b c h w', h=2)",
        "rearrange(x, '... c -> c (...)')",
        "rearrange(x[:, :1], 'b 1 c -> c () b')",
        "rearrange([x, x * 2], 'n b ... -> b ... n')",
        "rearrange(np.ones((2, 3)) if x.ndim else x, 'a b -> b a')",
        "repeat(x, 'b n c -> (b 2) n r c', r=np.int64(3))",
        "reduce(x, 'b (h 2) c -> b h', 'max')",
        "reduce(x, 'b n c -> b 1 c', 'mean')",
        "reduce(x, 'b n c -> c', 'prod')",
        "reduce(x, '... ->', 'sum')",
        "einsum(x, x, 'batch one width, batch two width -> batch one two')",
        "pack([x, x[:, 0], x.view(2, 2, 3, 4)], 'b * c')",
        "unpack(x, [(), (2, -1), (1,)], 'b * c')",
    ],
)
def test_einops(call):
    assert "einops import" not in assert_same(f"from einops import {call.partition('(')[0]}\n{call}", x=X)


def test_layers():
    layers = "Rearrange('b (h w) c -> b h (w c)', h=3), Reduce('b h c -> b c', 'sum')"
    assert_same_module(
        f"from einops.layers.torch import Rearrange, Reduce\nnn.Sequential({layers})", X, graph=True
    )


def test_einops_itself_refuses_mindspore():
    code = "import einops\neinops.rearrange(x, 'a b c -> c b a')"
    assert_differs(code, code, x=X)


@pytest.mark.parametrize(
    "pattern", ["a b -> b a", "a b c -> a b", "a (b d) c -> a b d c", "a (b 4) c -> a b c"]
)
def test_a_pattern_that_does_not_fit_is_refused(pattern):
    with pytest.raises(ValueError):
        ms_compat.rearrange(mindspore.Tensor(X), pattern)
