import mindspore
import numpy as np
import pytest
from harness import assert_same, assert_same_module, ms_compat, randn
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore:LSTM with projections")

RNN = "from torch.nn.utils import rnn\n"
WRAPPER = """
from torch.nn.utils import rnn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = {layer}
    def forward(self, x, h, c):
        {body}
Net()
"""


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(
    kind=st.sampled_from(
        ["LSTM(3, 4", "LSTM(3, 4, proj_size=2", "GRU(3, 4", "RNN(3, 4, nonlinearity='relu'"]
    ),
    options=st.fixed_dictionaries(
        {"num_layers": st.integers(1, 2)}
        | dict.fromkeys(("bias", "batch_first", "bidirectional"), st.booleans())
    ),
    shape=st.sampled_from([(3, 2, 3), (1, 1, 3), (2, 3)]),
)
def test_options(kind, options, shape):
    assert_same_module(f"nn.{kind}, **{options})", randn(*shape))


@pytest.mark.parametrize(
    ("layer", "body"),
    [
        (
            "nn.LSTM(3, 4, 2, True, False, 0, True)",
            "self.layer.flatten_parameters(); return self.layer(x, (h, c))",
        ),
        ("nn.GRU(input_size=3, hidden_size=4, num_layers=4)", "return self.layer(input=x, hx=h)"),
        ("nn.RNN(3, 4, 4, 'tanh', False)", "return self.layer(x[:, 0], h[:, 0])"),
        ("nn.LSTM(3, 4, 4, dropout=1)", "return self.layer(x, [h, c])"),
        ("nn.LSTM(3, 4, dtype=torch.float64)", "return self.layer(x.double())"),
        ("nn.LSTMCell(3, 4)", "return self.layer(x[0], (h[0], c[0])), self.layer(x[0]), self.layer(x[0, 0])"),
        ("nn.GRUCell(3, 4, bias=False)", "return self.layer(x[0], h[0]), self.layer(x[0, 0], h[0, 0])"),
        ("nn.RNNCell(3, 4, True, 'relu')", "return self.layer(x[0], hx=h[0]), self.layer(x[0])"),
        (
            "nn.LSTM(3, 4, 2, bidirectional=True)",
            "y, last = self.layer(rnn.pack_padded_sequence(x, [1, 3], enforce_sorted=False), (h, c));"
            "return y.data, rnn.pad_packed_sequence(y), last",
        ),
        (
            "nn.GRU(3, 4, batch_first=True)",
            "y, last = self.layer(rnn.pack_padded_sequence(x, torch.tensor([2, 2, 1]), True));"
            "return rnn.pad_packed_sequence(y, True, total_length=3), last",
        ),
    ],
)
def test_states(layer, body):
    assert_same_module(
        WRAPPER.format(layer=layer, body=body), randn(3, 2, 3), randn(4, 2, 4), randn(4, 2, 4, seed=1)
    )


@pytest.mark.parametrize(
    "layer", ["nn.LSTM(3, 4, bidirectional=True)", "nn.GRU(3, 4, 2)", "nn.LSTMCell(3, 4)"]
)
def test_layers_compile(layer):
    assert_same_module(layer, randn(2, 3), graph=True, train=False)


def test_attributes():
    assert_same(
        """
        m = nn.LSTM(3, 4, 2, bidirectional=True, proj_size=2)
        sizes = m.input_size, m.hidden_size, m.num_layers, m.bias, m.batch_first, m.dropout
        shapes = [[w.shape for w in ws] for ws in m.all_weights]
        sizes, m.mode, m.training, m._all_weights, shapes, isinstance(m, nn.RNNBase)
        """
    )


def test_initial_weights_are_uniform():
    values = np.concatenate([w.asnumpy().ravel() for w in ms_compat.GRU(16, 16).get_parameters()])
    assert 0.24 < -values.min() <= 0.25
    assert 0.24 < values.max() <= 0.25


@pytest.mark.parametrize(
    "code",
    [
        "tuple(rnn.pack_padded_sequence(x, [2, 4, 2], enforce_sorted=False))",
        "tuple(rnn.pack_padded_sequence(x, np.array([3, 2, 1, 1]), batch_first=True))",
        "p = rnn.pack_sequence([x[:1, 0], x[:, 1]], False)\n"
        "rnn.pad_packed_sequence(p, padding_value=-1), rnn.unpack_sequence(p)",
        "p = rnn.pack_sequence([x[:, 0], x[:2, 1]]).to('cpu').double()\n"
        "rnn.pad_packed_sequence(rnn.PackedSequence(p.data * 2, p.batch_sizes)), isinstance(p, "
        "rnn.PackedSequence)",
        "rnn.pad_sequence([x[:2], x]), rnn.pad_sequence((x[:2], x), True, 7.0, 'left')",
        "rnn.pad_sequence([torch.arange(3), torch.arange(0)], padding_value=-100)",
        "rnn.unpad_sequence(x * 1, torch.tensor([1, 4, 2]))",
    ],
)
def test_packing(code):
    assert_same(RNN + code, x=randn(4, 3, 2))


@pytest.mark.parametrize("lengths", [[1, 2], [2, 0], [3, 1], [2]])
def test_bad_lengths_are_refused(lengths):
    with pytest.raises(RuntimeError, match="lengths"):
        ms_compat.pack_padded_sequence(mindspore.ops.zeros((2, 2, 1)), lengths)
