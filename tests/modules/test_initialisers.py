import mindspore
import numpy as np
import pytest
import torch
from harness import as_function, assert_same, load, load_converted, ms_compat
from scipy.stats import ks_2samp

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


@pytest.mark.parametrize(
    "call",
    [
        "uniform_(w)",
        "uniform(w, -2, b=3)",
        "normal_(w)",
        "normal(tensor=w, mean=1, std=0.02)",
        "trunc_normal_(w, std=0.02)",
        "trunc_normal_(w, 1.0, 2.0, -0.5, 2)",
        "_no_grad_trunc_normal_(w, 0.0, 1.0, 3.0, 4.0)",
        "trunc_normal_(w, 0.0, 0.1, -2.0, -0.3)",
        "xavier_uniform_(w, gain=2)",
        "xavier_normal(w)",
        "kaiming_uniform_(w, a=math.sqrt(5))",
        "kaiming_uniform(w, mode='fan_out', nonlinearity='tanh')",
        "kaiming_normal_(w, 0, 'fan_out', 'relu')",
        "kaiming_normal(w.data)",
        "orthogonal_(w, 2)",
        "sparse_(w.data.view(60, 90), 0.3)",
        "normal_(w[:30], 5)",
        "uniform_(w.data[:, 3], generator=torch.Generator().manual_seed(1))",
    ],
)
def test_distribution(call):
    source = as_function(f"w = nn.Parameter(torch.zeros(60, 10, 3, 3))\nnn.init.{call}\nw", {})
    torch.manual_seed(0), mindspore.set_seed(0)
    want, got = load(source).run().detach().numpy(), load_converted(source)[0].run().asnumpy()
    assert ks_2samp(want[want != 0], got[got != 0]).pvalue > 0.001
    assert (want == 0).sum() == (got == 0).sum()


@pytest.mark.parametrize(
    "code",
    [
        "w = nn.Parameter(torch.zeros(2, 3))\nnn.init.constant_(w, val=np.float32(2)) is w, w * 1",
        "w = torch.zeros(4, dtype=torch.int64)\nnn.init.constant(w[1:], 3)\nnn.init.zeros_(w[2:3])\nw",
        "w = nn.Parameter(torch.zeros(2, 3))\nnn.init.ones_(w.data[:, 1])\nw * 1",
        "nn.init.eye_(torch.empty(2, 3).half()), nn.init.dirac_(torch.empty(6, 2, 3, 2), groups=2)",
        "nn.init.normal_(torch.empty(0, 2)), nn.init.kaiming_uniform_(torch.empty(2, 0)).shape",
        "nn.init.normal_(torch.tensor(0.0), 3, 0), nn.init.uniform_(torch.empty(2).double(), 1, 1)",
        "w = nn.init.orthogonal_(torch.empty(3, 5))\nv = nn.init.orthogonal_(torch.empty(5, 3), 2)\n"
        "w @ w.T, v.T @ v",
        "[nn.init.calculate_gain(name) for name in ('linear', 'conv2d', 'tanh', 'relu', 'selu', "
        "'leaky_relu')]",
        "nn.init.calculate_gain('leaky_relu', 0.2)",
        "w = torch.empty(4, 3, 2)\nnn.init._calculate_fan_in_and_fan_out(w), "
        "nn.init._calculate_correct_fan(w, 'fan_out')",
        "g = torch.Generator().manual_seed(3)\n"
        "nn.init.xavier_uniform_(torch.empty(3, 4), generator=g), nn.init.normal_(torch.empty(5, 4), 1, 2, "
        "g)",
        "getattr(nn.init, 'ones' + '_')(torch.empty(2))",
    ],
)
def test_values(code):
    assert_same(code)


def test_draws_follow_the_seed_and_leave_numpys_stream():
    def draw(seed):
        mindspore.set_seed(seed)
        return [ms_compat.init_normal_(mindspore.ops.zeros(2)).tolist() for _ in range(2)], np.random.rand()

    (first, second), after = draw(1)
    assert draw(1)[0] == [first, second] != draw(2)[0]
    assert first != second
    assert after == np.random.RandomState(1).rand()


@pytest.mark.parametrize("name", ["xavier_uniform_", "kaiming_normal_", "orthogonal_", "eye_", "dirac_"])
def test_a_vector_is_refused(name):
    with pytest.raises(ValueError, match="dimensions"):
        getattr(ms_compat, name)(mindspore.ops.zeros(2))
