"""The helpers compile, and a compiled training step gives PyTorch's gradients and statistics."""

import sys

import mindspore
import numpy as np
import pytest
import torch
from harness import as_function, assert_close, copy_weights, load, load_converted, ms_compat, randn

from pt2ms.runtime.internals import _switch_tape

IMAGE = randn(2, 4, 6, 6)
MODELS = {
    "convolution": """
        nn.Conv2d(4, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4, affine=False),
        nn.LeakyReLU(0.1), nn.MaxPool2d(3, 2, 1),
        nn.ConvTranspose2d(4, 4, 3, 2, 1), nn.BatchNorm2d(4, momentum=None), nn.ReLU6(), nn.AvgPool2d(2)
    """,
    "resampling": """
        nn.Upsample(scale_factor=2), nn.InstanceNorm2d(4, track_running_stats=True), nn.ReflectionPad2d(1),
        nn.Upsample(scale_factor=0.6, mode="bicubic"), nn.LayerNorm(8), nn.Flatten(2), nn.Conv1d(4, 2, 3)
    """,
}


@pytest.fixture
def _graph_mode(monkeypatch):
    monkeypatch.setitem(sys.modules, "ms_compat", ms_compat)  # The compiler imports it again.
    was_recording = _switch_tape(False)  # An earlier test may have called `backward`.
    mindspore.set_context(mode=mindspore.GRAPH_MODE)
    yield
    _switch_tape(was_recording)
    mindspore.set_context(mode=mindspore.PYNATIVE_MODE)


def build(code):
    source = as_function(code, {})
    return load(source).run(), load_converted(source, "graph")[0].run()


@pytest.mark.usefixtures("_graph_mode")
@pytest.mark.parametrize("name", MODELS)
def test_compiled_training(name):
    model, cell = build(f"nn.Sequential({' '.join(MODELS[name].split())}, nn.Tanh())")
    copy_weights(model, cell)
    step = mindspore.grad(cell.set_train())
    for batch in (IMAGE, IMAGE * 2):
        given = torch.tensor(batch, requires_grad=True)
        assert_close(torch.autograd.grad(model(given).sum(), given)[0], step(mindspore.Tensor(batch)))
    assert_close(model.state_dict(), cell.state_dict())
    assert_close(model.eval()(torch.tensor(IMAGE)), cell.set_train(False)(mindspore.Tensor(IMAGE)))


@pytest.mark.usefixtures("_graph_mode")
def test_compiled_dropout_draws_anew():
    _, cell = build("nn.Dropout(0.5)")
    first, second = (cell(mindspore.ops.ones(4000)).asnumpy() for _ in range(2))
    assert set(first) == {0, 2} and np.mean(first != second) == pytest.approx(0.5, abs=0.05)


@pytest.mark.usefixtures("_graph_mode")
def test_compiled_loss_over_flattened_tokens():
    model, cell = build(
        """
        class Head(nn.Module):
            def __init__(self):
                super().__init__()
                self.scores = nn.Linear(6, 5)

            def forward(self, x, labels):
                logits = self.scores(x)
                return F.cross_entropy(logits.view(-1, logits.shape[-1]), labels.view(-1), ignore_index=-1)

        Head()
        """
    )
    copy_weights(model, cell)
    labels, given = np.arange(24).reshape(4, 6) % 6 - 1, torch.tensor(IMAGE[0], requires_grad=True)
    want = torch.autograd.grad(model(given, torch.tensor(labels)), given)[0]
    assert_close(want, mindspore.grad(cell)(mindspore.Tensor(IMAGE[0]), mindspore.Tensor(labels)))
