"""Training steps that are outlined under `value_and_grad`, and the reasons why others are not."""

import textwrap

import mindspore
import numpy as np
import pytest
import torch
from harness import TORCH_PRELUDE, assert_close, convert, copy_weights, load, load_converted, randn

TRAINING = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(1, 2, 3, bias=False)
        self.norm = nn.BatchNorm2d(2)
        self.unused = nn.Linear(2, 2)
        self.head = nn.Linear(8, 3)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.norm(self.conv(x))), 2)
        return F.log_softmax(self.head(torch.flatten(x, 1)), dim=1)


def train(model, batches, device="cpu"):
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.05, weight_decay=0.5)
    model.train()
    history = []
    for number, (data, target) in enumerate(batches):
        data, target = data.to(device), target.to(device)
        output = model(data)
        loss = F.nll_loss(output, target)
        loss /= 2
        loss.backward()
        if number % 2:
            nn.utils.clip_grad_norm_(model.parameters(), 0.5)
            optimizer.step()
            optimizer.zero_grad()
        history.append((loss.item(), output.argmax(1)))
    return history
"""


@pytest.mark.parametrize("mode", [mindspore.PYNATIVE_MODE, mindspore.GRAPH_MODE], ids=["jit", "GRAPH_MODE"])
def test_trains_as_pytorch_does(mode):
    source = TORCH_PRELUDE + TRAINING
    original, (module, code) = load(source), load_converted(source, "graph")
    assert "(loss, output), gradients = grad_fn(data, target)" in code
    assert convert(code, "graph").code == code
    torch.manual_seed(0)
    model, cell = original.Net(), module.Net()
    copy_weights(model, cell)
    batches = [(randn(4, 1, 6, 6, seed=seed), np.arange(4) % 3) for seed in range(6)]
    want = original.train(model, [map(torch.from_numpy, batch) for batch in batches])
    mindspore.set_context(mode=mode)
    try:
        got = module.train(cell, [map(mindspore.Tensor, batch) for batch in batches])
    finally:
        mindspore.set_context(mode=mindspore.PYNATIVE_MODE)
    assert_close(want, got)
    # GRAPH_MODE keeps no history to show that a layer was unused, so there it decays.
    keys = [key for key in model.state_dict() if mode != mindspore.GRAPH_MODE or "unused" not in key]
    assert_close(*([net.state_dict()[key] for key in keys] for net in (model, cell)))


def converted_loop(body, before=""):
    loop = f"{before}\nfor step, (x, y) in enumerate(batches):\n{textwrap.indent(body, '    ')}"
    source = f"{TORCH_PRELUDE}def train(model, criterion, batches):\n{textwrap.indent(loop, '    ')}\n"
    return convert(source, "graph").code


def test_every_model_in_the_step_is_trained():
    code = converted_loop("z = model(x)\nmodel.zero_grad()\nloss = criterion(z, y)\nloss.backward()")
    assert "weights = ms_compat.trainable(model, criterion)" in code
    assert code.index("zero_grad") < code.index("loss, gradients = grad_fn(x, y)")


@pytest.mark.parametrize(
    ("body", "before", "reason"),
    [
        ("loss = model(x)\nloss.backward()\nloss = model(y)\nloss.backward()", "", "several backward passes"),
        ("loss = model(x)\nloss.backward(retain_graph=True)", "", "not a plain `loss.backward()`"),
        ("loss = model(x)\nif step:\n    loss.backward()", "", "directly in a loop"),
        ("loss = model(x) * step\nloss.backward()", "", "`step` changes from step to step"),
        ("loss = model(x['image'])\nloss.backward()", "", "`x` changes from step to step"),
        ("loss, state = model(x, state)\nloss.backward()", "state = None", "`state` changes"),
        ("loss = model(x) * y.item()\nloss.backward()", "", "calls `item`"),
        ("loss = model(x) * np.random.rand()\nloss.backward()", "", "calls `rand`"),
        (
            "z = model(x)\nif step:\n    z = z * 2\nloss = z.sum()\nloss.backward()",
            "",
            "not a plain assignment",
        ),
        ("loss = model(x * w)\nloss.backward()", "w = torch.ones(1, requires_grad=True)", "reads `w`"),
        ("model.scale = step\nloss = model(x)\nloss.backward()", "", "changes `model.scale`"),
        ("loss = model(x)\nloss.backward()\nmodel.eval()", "", "the model's mode"),
        ("loss = torch.odd(model(x))\nloss.backward()", "", "left to do by hand"),
        (
            "loss = model(x)\nloss.backward()",
            "class Net(nn.Module):\n    def forward(self, x):\n        return x * np.random.rand()",
            "a graph finding, at snippet.py:9",
        ),
    ],
)
def test_any_other_step_says_why_it_stays(body, before, reason):
    code = converted_loop(body, before)
    assert "value_and_grad" not in code
    assert "ms_compat.backward(loss" in code
    assert reason in code.partition("# pt2ms: this step needs PyNative mode: ")[2].partition("\n")[0]
