import mindspore
import pytest
import torch
from harness import assert_close, assert_same, ms_compat, randn
from mindspore import nn, ops

SETUP = """
net = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2))
net.register_buffer("table", torch.zeros(2))
state = {key: torch.full_like(value, 2) for key, value in net.state_dict().items()}
"""


@pytest.mark.parametrize(
    "code",
    [
        "repr(net.load_state_dict(state)), net.state_dict()",
        "del state['0.bias']\nstate['0.extra'] = state['other.key'] = state['table']\n"
        "result = net.load_state_dict(state, strict=False)\n"
        "result.missing_keys, result.unexpected_keys, repr(result), net[1].state_dict()",
        "del state['1.num_batches_tracked']\nnet.load_state_dict(state_dict=state)\nnet.state_dict()",
        "state['1.num_batches_tracked'] = torch.tensor([7])\nnet.load_state_dict(state)\nnet.state_dict()",
        "net.load_state_dict({key: value.double() for key, value in state.items()})\nnet.state_dict()",
        "live = net.state_dict()\nnet.load_state_dict(state)\nlive",
        "net.load_state_dict(state)\nstate['table'].zero_()\nstate['0.bias'].zero_()\nnet.state_dict()",
        "net.load_state_dict(state)\nnet.load_state_dict(net.state_dict())\nnet.state_dict()",
        "net.bfloat16().load_state_dict(state)\nnet.state_dict()",
        "state['0.bias'] = state['0.bias'].double()\nnet.load_state_dict(state, assign=True)\n"
        "state['table'].zero_()\nstate['0.weight'].zero_()\nnet.state_dict(), net[0].bias.requires_grad",
        "state['old'] = state.pop('table')\n"
        "net._register_load_state_dict_pre_hook(lambda s, *rest: s.update(table=s.pop('old')))\n"
        "net.load_state_dict(state)\nnet.table",
        "del state['table']\nnet.register_load_state_dict_post_hook(lambda m, "
        "keys: keys.missing_keys.clear())\n"
        "tuple(net.load_state_dict(state))",
        "net._register_state_dict_hook(lambda m, s, *rest: {'only': s['table']})\nnet.state_dict()",
        "state = {'module.' + key: value for key, value in state.items()}\n"
        "nn.modules.utils.consume_prefix_in_state_dict_if_present(state, 'module.')\nlist(state)",
    ],
)
def test_load(code):
    assert_same(SETUP + code)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("del state['table']", 'Missing key(s) in state_dict: "table"'),
        ("state['extra'] = state['table']", 'Unexpected key(s) in state_dict: "extra"'),
        ("state['table'] = torch.zeros(3)", "size mismatch for table"),
        ("state['table'] = 3", 'parameter named "table"'),
    ],
)
def test_a_bad_state_is_named(change, words):
    attempt = "try:\n    net.load_state_dict(state)\nexcept RuntimeError as error:\n    said = str(error)\n"
    assert_same(f"{SETUP}{change}\n{attempt}assert {words!r} in said\nnet.table")


def test_an_override_of_the_loading_step_and_extra_state():
    assert_same(
        """
        class Old(nn.Module):
            def __init__(self):
                super().__init__()
                self.gamma = nn.Parameter(torch.zeros(2))

            def _load_from_state_dict(self, state, prefix, *rest):
                state[prefix + "gamma"] = state.pop(prefix + "g") * 2
                super()._load_from_state_dict(state, prefix, *rest)

            def set_extra_state(self, state):
                self.note = state

        net = nn.Sequential(Old())
        net.load_state_dict({"0.g": torch.ones(2), "0._extra_state": "kept"})
        net.state_dict(), net[0].note
        """
    )


def test_other_receivers_keep_their_method():
    class Averager:
        def load_state_dict(self, state):
            return state["n"]

    assert ms_compat.load_state_dict(Averager(), {"n": 3}) == 3


def _as_mindspore(state):
    return {key: mindspore.Tensor(value.numpy()) for key, value in state.items()}


@pytest.mark.parametrize(
    ("original", "ported", "x"),
    [
        (lambda: torch.nn.BatchNorm1d(3), lambda: nn.BatchNorm1d(3), randn(2, 3)),
        (
            lambda: torch.nn.BatchNorm2d(3, affine=False),
            lambda: nn.BatchNorm2d(3, affine=False),
            randn(2, 3, 2, 2),
        ),
        (lambda: torch.nn.BatchNorm3d(3), lambda: nn.BatchNorm3d(3), randn(2, 3, 2, 2, 2)),
        (lambda: torch.nn.LayerNorm(3), lambda: nn.LayerNorm((3,), epsilon=1e-5), randn(2, 3)),
        (lambda: torch.nn.GroupNorm(1, 3), lambda: nn.GroupNorm(1, 3), randn(2, 3, 2, 2)),
        (lambda: torch.nn.PReLU(), lambda: nn.PReLU(), randn(2, 3)),
        (lambda: torch.nn.Embedding(3, 2), lambda: nn.Embedding(3, 2), randn(4).argsort() % 3),
        (
            lambda: torch.nn.Conv1d(3, 2, 2),
            lambda: nn.Conv1d(3, 2, 2, 1, "valid", has_bias=True),
            randn(2, 3, 4),
        ),
        (
            lambda: torch.nn.TransformerEncoderLayer(4, 2, 8),
            lambda: nn.TransformerEncoderLayer(4, 2, 8),
            randn(3, 2, 4),
        ),
    ],
)
def test_pytorchs_keys_load_onto_mindspores_own_layers(original, ported, x):
    torch.manual_seed(0)
    model, cell = torch.nn.Sequential(original()).eval(), nn.SequentialCell(ported())
    for value in model.state_dict().values():
        value.copy_(torch.rand(value.shape) + 0.5)
    ms_compat.load_state_dict(cell, _as_mindspore(model.state_dict()))
    assert_close(model(torch.from_numpy(x)), cell(mindspore.Tensor(x)), atol=1e-4)
    ms_compat.load_state_dict(cell, cell.state_dict())  # Its own keys still load.
    missing = ms_compat.load_state_dict(cell, {}, strict=False).missing_keys
    assert sorted(missing) == sorted(model.load_state_dict({}, strict=False).missing_keys)


class Compiled(nn.Cell):
    def __init__(self):
        super().__init__()
        self.weight = mindspore.Parameter(ops.ones(2))
        self.register_buffer("table", ops.ones(2))

    @mindspore.jit
    def construct(self, x):
        return x * self.weight * self.table


@pytest.mark.parametrize("assign", [False, True])
@pytest.mark.parametrize("key", ["weight", "table"])
def test_a_load_takes_effect_after_a_compiled_call(key, assign):
    cell, x = Compiled(), ops.ones(2)
    assert cell(x).tolist() == [1, 1]
    ms_compat.load_state_dict(cell, {key: x * 5}, strict=False, assign=assign)
    assert cell(x).tolist() == [5, 5]
    ops.assign(cell.weight, cell.weight * 2)  # As an optimizer does.
    assert cell(x).tolist() == [10, 10]


def test_mindspores_own_load_is_lost_after_a_compiled_call():
    cell, x = Compiled(), ops.ones(2)
    cell(x)
    cell.load_state_dict({"weight": x * 5, "table": x * 5})
    assert cell(x).tolist() == [1, 1]


def test_save_checkpoint_takes_the_state_dict(tmp_path):
    mindspore.save_checkpoint(ms_compat.state_dict(Compiled()), str(tmp_path / "a.ckpt"))
    assert list(mindspore.load_checkpoint(str(tmp_path / "a.ckpt"))) == ["weight", "table"]
