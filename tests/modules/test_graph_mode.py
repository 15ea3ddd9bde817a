"""Outputs and gradients under GRAPH_MODE, after the weights have changed."""

import mindspore
import pytest
import torch
from harness import as_function, assert_close, load, load_converted, ms_compat, randn

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

SCALES = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scales = nn.ParameterList([torch.randn(3), torch.randn(3)])
        self.register_parameter("bias", None)
        self.heads = nn.ModuleDict({"a": nn.Linear(3, 3)})

    def forward(self, x):
        for name in self.heads:
            x = self.heads[name](x)
        for scale in self.scales:
            x = x * scale
        return x + self.scales[0]
Net()
"""


@pytest.fixture
def graph_mode():
    mindspore.set_context(mode=mindspore.GRAPH_MODE)
    yield
    mindspore.set_context(mode=mindspore.PYNATIVE_MODE)


@pytest.mark.parametrize(
    "code",
    [
        SCALES,
        "nn.Sequential(nn.utils.weight_norm(nn.Linear(3, 2)))",
        "nn.Sequential(nn.utils.spectral_norm(nn.Linear(3, 2)))",
        "nn.Sequential(nn.utils.remove_weight_norm(nn.utils.weight_norm(nn.Linear(3, 2))))",
    ],
)
def test_training_step(code, graph_mode):
    source, x = as_function(code, {}), randn(2, 3)
    model, cell = load(source).run(), load_converted(source, "graph")[0].run().set_train()
    ms_compat.load_state_dict(
        cell, {key: mindspore.Tensor(v.numpy()) for key, v in model.state_dict().items()}
    )
    output = model(torch.tensor(x))
    want = output, torch.autograd.grad(output.sum(), list(model.parameters()))
    assert_close(want, mindspore.value_and_grad(cell, None, list(cell.get_parameters()))(mindspore.Tensor(x)))
    assert_close(model.state_dict(), cell.state_dict())


def test_a_hook_norm_refuses_to_compile_its_stale_weight():
    cell = ms_compat.Sequential(ms_compat.weight_norm(ms_compat.Linear(3, 2)))

    @mindspore.jit
    def compiled(x):
        return cell(x)

    with pytest.raises(RuntimeError, match="set GRAPH_MODE first"):
        compiled(mindspore.Tensor(randn(2, 3)))
