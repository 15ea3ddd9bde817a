"""Seeds repeat what they repeat in PyTorch. The numbers themselves differ."""

import mindspore
import pytest
import torch
from harness import assert_differs, assert_same, ms_compat

DRAW = """
dropout = nn.Dropout()
def draw():
    ones = torch.ones(40)
    return torch.cat([torch.rand(3), torch.randn(3), dropout(ones), torch.randperm(9).float()]).tolist()
"""
CASES = [
    "torch.manual_seed(0)\na, b = draw(), draw()\ntorch.manual_seed(0)\na == draw(), a == b",
    "torch.manual_seed(1)\na = draw()\ntorch.manual_seed(2)\na == draw()",
    "def weights(seed):\n    torch.manual_seed(seed)\n    return nn.Linear(2, 2).weight.tolist()\n"
    "weights(3) == weights(3), weights(3) == weights(4)",
    "[torch.manual_seed(seed).initial_seed() for seed in (2**63 + 5, -1, np.int64(7), '8')]",
    "np.random.seed(1)\ntorch.manual_seed(2)\ntorch.cuda.manual_seed_all(2)\nnp.random.rand()",
    "draw()\nstate = torch.get_rng_state()\na = draw()\ntorch.manual_seed(9)\ntorch.set_rng_state(state)\n"
    "a == draw(), state.dtype",
    "torch.manual_seed(1)\na = draw()\ntorch.manual_seed(1)\nwith torch.random.fork_rng():\n"
    "    torch.manual_seed(5)\n    draw()\na == draw(), torch.initial_seed()",
    "def draw_with(g):\n"
    "    return torch.randn(3, generator=g).tolist() + torch.rand(2, generator=g).tolist()\n"
    "a, b = draw_with(torch.manual_seed(4)), draw_with(torch.default_generator)\n"
    "a == draw_with(torch.manual_seed(4)), a == b",
    "torch.seed() == torch.initial_seed()",
]


@pytest.mark.parametrize("code", CASES)
def test_same_as_pytorch(code):
    assert_same(DRAW + code)


def test_plain_spellings_differ():
    after_numpy = "np.random.seed(1)\n{}(2)\nnp.random.rand()"
    assert_differs(after_numpy.format("torch.manual_seed"), after_numpy.format("mindspore.set_seed"))
    replay = "state = {0}.get_rng_state()\na = {1}.rand(1)\n{0}.set_rng_state(state)\nbool(a == {1}.rand(1))"
    assert_differs(replay.format("torch", "torch"), replay.format("mindspore", "ops"))


def test_pytorchs_state_is_ignored_with_a_warning():
    with pytest.warns(UserWarning, match="saved by PyTorch"):
        ms_compat.set_rng_state(mindspore.Tensor(torch.get_rng_state().numpy()))
