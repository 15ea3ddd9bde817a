"""Subscripts of every kind, against PyTorch."""

import random

import mindspore
import numpy as np
import pytest
import torch
from harness import assert_close, assert_same, ms_compat, randn

X = randn(2, 4, 3, 4)


def random_index(rng, shape):
    """Entries for the first few axes, with arrays standing for tensors."""
    entries, axis = [], 0
    while axis < len(shape) and (not entries or rng.random() < 0.75):
        n = shape[axis]
        choices = [
            *(rng.randrange(-n, n), None, slice(None), slice(None, None, 2), slice(-1, 9), slice(n, None)),
            *([rng.randrange(-n, n)], np.array([-1, 0]), np.array(n - 1), np.array([[0], [-n]])),
            *(np.zeros(0, np.int64), np.zeros(n, bool), np.arange(n) % 2 == 0),
            np.random.RandomState(n).rand(*shape[axis : axis + 2]) < 0.6,
        ]
        entries.append(entry := rng.choice(choices))
        axis += 0 if entry is None else entry.ndim if getattr(entry, "dtype", None) == np.bool_ else 1
    if rng.random() < 0.3:
        entries.append(...)
    return entries


@pytest.mark.parametrize("seed", range(6))
def test_random_indices(seed):
    rng, checked = random.Random(seed), 0
    while checked < 30:
        shape = [rng.randint(1, 4) for _ in range(rng.randint(1, 4))]
        entries, array = random_index(rng, shape), randn(*shape)
        theirs, ours = (
            tuple(make(e) if isinstance(e, np.ndarray) else e for e in entries)
            for make in (torch.tensor, mindspore.Tensor)
        )
        x = torch.tensor(array, requires_grad=True)
        try:
            selected = x[theirs]
        except IndexError:
            continue
        checked += 1
        weights = randn(*selected.shape, seed=1)
        assert_close(selected, ms_compat.getitem(mindspore.Tensor(array), ours))
        if selected.numel():
            want = torch.autograd.grad(selected, x, torch.tensor(weights))[0]
            read = lambda x: (ms_compat.getitem(x, ours) * mindspore.Tensor(weights)).sum()  # noqa: B023, E731
            assert_close(want, mindspore.grad(read)(mindspore.Tensor(array)))
        if selected.unique().numel() == selected.numel():  # Which of two writes wins is not defined.
            want, got = torch.tensor(array), mindspore.Tensor(array)
            want[theirs] = torch.tensor(weights)
            ms_compat.setitem(got, ours, mindspore.Tensor(weights))
            assert_close(want, got)


@pytest.mark.parametrize(
    "code",
    [
        "x[torch.tensor([-1, 0, -1])]",
        "x[:, :, ::2, ::2], x[:, 1::2], x[..., ::2], x[..., ::2, :], x[::2]",
        "x[0, :, torch.tensor([2, 0])], x[0, :, [2, 0]]",
        "x[x[:, :, 0, 0] > 0, 1:], x[:, x[0, :, 0, 0] > 9]",
        "x[np.array([1, 0])], x[np.int64(1)], x[range(2)], x[:, np.arange(2)], x[range(2), range(2)]",
        "x[(x[:, 0, 0, 0] > 0).byte()]",
        "torch.cat([x[torch.zeros(0, dtype=torch.long)], x])",
        "held = [x]\nx[:, 1::2] = x[:, ::2] * 2\nheld",
        "held = [x]\nx[x > 0] = x[x > 0] * 2\nheld",
        "held = [x]\nx[0, :, torch.tensor([2, 0])] = x[1, :, :2].clone()\nheld",
        "held = [x]\nx[np.array([1])] = 3\nx[0, 0], x[1, 1] = 1, 2\nheld",
        "y = torch.zeros(3, 4)\ny[:, 0::2] = x[0, 0, :, :2]\ny[1] += x[0, 0, 0]\ny",
        "y = x.clone()\ny[y < 0] = 0\ny[:, 0] = x[:, 1]\ny",
        "y = x > 0\nheld = [y]\ny[torch.tensor([0]), 1] = True\nheld",
    ],
)
@pytest.mark.filterwarnings("ignore:indexing with dtype")
def test_subscripts(code):
    assert_same(code, x=X)


@pytest.mark.parametrize(
    "index", [np.array([2]), np.array([-3]), (0, 4), np.ones(3, bool), np.ones(2), (0,) * 5]
)
def test_a_bad_index_is_refused(index):
    x = mindspore.Tensor(X)
    with pytest.raises(IndexError):
        ms_compat.getitem(x, index)
    with pytest.raises(IndexError):
        ms_compat.setitem(x, index, 0)
    np.testing.assert_array_equal(x.asnumpy(), X)


def test_other_containers_are_indexed_as_pytorch_would():
    one, two = mindspore.Tensor(1), mindspore.Tensor([1, 0])
    assert ms_compat.getitem(["a", "b"], one) == "b"
    assert ms_compat.getitem({one: "a"}, one) == "a"
    assert ms_compat.getitem(np.array([5, 6]), two).tolist() == [6, 5]
    assert type(ms_compat.number(np.float32(2))) is float and ms_compat.number(one) is one
