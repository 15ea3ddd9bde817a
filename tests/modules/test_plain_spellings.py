"""Why the helpers exist: MindSpore's own spelling fails or differs."""

import mindspore
import pytest
from harness import assert_differs, randn
from mindspore import mint, nn, ops

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    ("original", "plain"),
    [
        (
            "len(list(nn.Sequential(nn.Sequential()).modules()))",
            "len(list(nn.SequentialCell(nn.SequentialCell()).cells_and_names()))",
        ),
        ("next(nn.Sequential(nn.ReLU()).children())(x)", "next(nn.SequentialCell(nn.ReLU()).cells())(x)"),
        (
            "nn.Linear(1, 1).state_dict()['bias'].requires_grad",
            "nn.Linear(1, 1).state_dict()['bias'].requires_grad",
        ),
        (
            "nn.ReLU().register_forward_hook(hook=print) and 1",
            "nn.ReLU().register_forward_hook(hook=print) and 1",
        ),
        ("nn.Parameter(x * 2) * x", "mindspore.Parameter(x * 2) * x"),
        (
            "a = torch.zeros(1)\np = nn.Parameter(a)\na[0] = 1\np * 1",
            "a = ops.zeros(1)\np = mindspore.Parameter(a)\na[0] = 1\np * 1",
        ),
        (
            "import copy\na = torch.zeros(1)\ncopy.deepcopy(a)[0] = 1\na",
            "import copy\na = ops.zeros(1)\ncopy.deepcopy(a)[0] = 1\na",
        ),
        ("s = nn.Sequential()\ns.a = nn.ReLU()\ns(x)", "s = nn.SequentialCell()\ns.a = nn.ReLU()\ns(x)"),
        ("len(nn.ModuleList() + nn.ModuleList())", "len(nn.CellList() + nn.CellList())"),
        ("len(nn.ModuleDict({'a': nn.Sequential()}))", "len(nn.CellDict({'a': nn.SequentialCell()}))"),
        *[
            (f"nn.{name}(2, 2)(x)[0].shape", f"nn.{name}(2, 2)(x)[0].shape")
            for name in ("RNN", "GRU", "LSTM", "RNNCell", "GRUCell", "LSTMCell")
        ],
        ("len(nn.MultiheadAttention(2, 1)(x, x, x, need_weights=False))",) * 2,
        *[
            (f"list(nn.Transformer(2, 1, 1, 1, 2){part}.state_dict())",) * 2
            for part in ("", ".encoder", ".decoder", ".encoder.layers[0]", ".decoder.layers[0]")
        ],
        (
            "torch.distributions.Normal(x, 1).mean",
            "nn.probability.distribution.Normal(x, 1.0).mean",
        ),
    ],
)
def test_differs(original, plain):
    assert_differs(original, plain, x=randn(3, 2))


ABSENT = {
    nn.Cell: """train eval parameters named_parameters named_children named_modules add_module register_module
        register_parameter get_submodule set_submodule get_parameter float half double type
        register_full_backward_hook register_full_backward_pre_hook _register_load_state_dict_pre_hook
        _register_state_dict_hook""",
    nn: """init Buffer ParameterList ParameterDict RNNBase RNNCellBase FrozenBatchNorm2d StochasticDepth
        DeformConv2d""",
    nn.utils: "rnn weight_norm spectral_norm parametrize parametrizations parameters_to_vector skip_init",
    ops: "scaled_dot_product_attention multi_head_attention_forward box_iou roi_align roi_pool batched_nms",
    mint: "distributions",
    mindspore: "models",
}


@pytest.mark.parametrize("owner", ABSENT, ids=lambda owner: owner.__name__)
def test_absent(owner):
    assert [name for name in ABSENT[owner].split() if hasattr(owner, name)] == []
