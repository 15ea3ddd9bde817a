"""Optimizers against PyTorch's: the weights, the state and its layout."""

import mindspore
import numpy as np
import pytest
import torch
from harness import assert_close, assert_differs, assert_same, ms_compat, randn

from pt2ms.runtime.training import arrays

OPTIMIZERS = [
    "SGD(groups)",
    "SGD(groups, 0.1, 0.9, weight_decay=0.01, nesterov=True)",
    "SGD(groups, lr=0.1, momentum=0.8, dampening=0.3, maximize=True)",
    "Adam(groups, 0.1)",
    "Adam(groups, 0.1, (0.5, 0.9), 1e-3, 0.1, True, maximize=True)",
    "Adam(groups, torch.tensor(0.1), weight_decay=0.1, decoupled_weight_decay=True)",
    "AdamW(groups, np.float64(0.1), amsgrad=True)",
    "RMSprop(groups)",
    "RMSprop(groups, 0.01, 0.9, 1e-4, 0.1, 0.5, True)",
    "Adagrad(groups, 0.1, 0.1, 0.1, 0.1)",
    "Adadelta(groups, weight_decay=0.1)",
    "Adamax(groups, 0.1, weight_decay=0.1)",
    "NAdam(groups, 0.1, weight_decay=0.1)",
    "NAdam(groups, 0.1, weight_decay=0.1, momentum_decay=0.1, decoupled_weight_decay=True)",
    "RAdam(groups, 0.1, weight_decay=0.1)",
    "RAdam(groups, 0.1, betas=(0.8, 0.9), weight_decay=0.1, decoupled_weight_decay=True)",
    "ASGD(groups, 0.1, 0.01, t0=3, weight_decay=0.1)",
    "Rprop(groups, 0.1, step_sizes=(0.03, 0.15))",
]
# `late` is unused at first, `tiny` has gradients near epsilon, and `frozen` has none.
TRAINING = """
first, late, tiny, frozen = (nn.Parameter(t.clone()) for t in (x, x[0], x[0, 0], x))
frozen.requires_grad = False
groups = [{{"params": [first, tiny, frozen]}}, {{"params": late, "lr": 0.05}}]
optimizer = torch.optim.{}
for step in range(10):
    optimizer.zero_grad()
    loss = (first.sin() * frozen).sum() * math.cos(step) + tiny * 1e-7
    if step > 3:
        loss = loss + (late * late).sum()
    loss.backward()
    optimizer.step()
    if step == 6:
        optimizer.param_groups[1]["lr"] *= 0.5
saved = optimizer.state_dict()
(
    [p.detach() for p in (first, late, tiny, frozen)],
    first.grad,
    {{key: dict(sorted(state.items())) for key, state in saved["state"].items()}},
    [dict(sorted(group.items())) for group in saved["param_groups"]],
)
"""


@pytest.mark.parametrize("library", ["numpy", "mindspore"])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_same_as_pytorch(optimizer, library, monkeypatch):
    monkeypatch.setattr(arrays, "_on_cpu", lambda: library == "numpy")
    assert_same(TRAINING.format(optimizer), grad=False, x=randn(2, 3))


def test_mindspores_adam_differs():
    assert_differs(
        "p = nn.Parameter(torch.ones(1))\np.grad = torch.full((1,), 1e-7)\n"
        "torch.optim.Adam([p], 1).step()\np.data",
        "from mindspore.experimental import optim\np = mindspore.Parameter(ops.ones(1))\n"
        "optim.Adam([p], 1.0)((ops.ones(1) * 1e-7,))\np.data",
    )


@pytest.mark.parametrize("name", sorted({text.partition("(")[0] for text in OPTIMIZERS}))
def test_continues_from_a_pytorch_file(name, tmp_path):
    options = {"momentum": 0.9} if name == "SGD" else {}
    theirs = torch.nn.Parameter(torch.from_numpy(randn(4)))
    original = getattr(torch.optim, name)([theirs], lr=0.1, **options)
    for step in range(8):
        if step == 4:
            torch.save({"weight": theirs.detach(), "optimizer": original.state_dict()}, tmp_path / "run.pth")
        theirs.grad = torch.from_numpy(randn(4, seed=step))
        original.step()
    saved = ms_compat.load(tmp_path / "run.pth")
    ours = mindspore.Parameter(saved["weight"])
    resumed = getattr(ms_compat, name)([ours], lr=7)
    resumed.load_state_dict(saved["optimizer"])
    for step in range(4, 8):
        ms_compat.set_grad(ours, mindspore.Tensor(randn(4, seed=step)))
        resumed.step()
    assert_close(theirs, ours)


USES = {
    "own optimizer": """
        from torch.optim.optimizer import Optimizer, required
        class Lion(Optimizer):
            def __init__(self, params, lr=required):
                super().__init__(params, dict(lr=lr))
            @torch.no_grad()
            def step(self, closure=None):
                for group in self.param_groups:
                    for p in group["params"]:
                        if p.grad is None:
                            continue
                        state = self.state[p]
                        if len(state) == 0:
                            state["step"] = 0
                            state["exp_avg"] = torch.zeros_like(p)
                        state["step"] += 1
                        exp_avg = state["exp_avg"]
                        p.mul_(0.99).add_(exp_avg.lerp(p.grad, 0.1).sign_(), alpha=-group["lr"])
                        exp_avg.mul_(0.9).addcmul_(p.grad, p.grad, value=0.1)
        optimizer = Lion([a], 0.1)
        for _ in range(3):
            optimizer.zero_grad()
            (a * a).sum().backward()
            optimizer.step()
        a.data, optimizer.state_dict(), isinstance(optimizer, torch.optim.Optimizer)
    """,
    "extended Adam": """
        class Twice(torch.optim.Adam):
            def step(self):
                super().step()
                super().step()
            def zero_grad(self):
                super().zero_grad(set_to_none=False)
        optimizer = Twice([a], lr=0.1)
        a.sum().backward()
        optimizer.step()
        optimizer.zero_grad()
        a.data, a.grad
    """,
    "closure": """
        optimizer = torch.optim.SGD([a], 0.1)
        def closure():
            optimizer.zero_grad()
            loss = (a * a).sum()
            loss.backward()
            return loss
        with torch.no_grad():
            losses = [optimizer.step(closure).item() for _ in range(2)]
        losses
    """,
    "by name, with a later group": """
        name, b = "Adam", x.clone().requires_grad_()
        optimizer = getattr(torch.optim, name)([("a", a)], lr=0.1)
        optimizer.add_param_group({"params": [("b", b)], "lr": 0.5})
        (a * b).sum().backward()
        optimizer.step()
        a.data, b.data, optimizer.param_groups[1]["param_names"], repr(optimizer)
    """,
    "hooks": """
        optimizer, seen = torch.optim.SGD([a], 0.1), []
        handle = optimizer.register_step_pre_hook(lambda o, args, kwargs: seen.append(a.sum().item()))
        optimizer.register_step_post_hook(lambda o, args, kwargs: seen.append(a.sum().item()))
        a.sum().backward()
        optimizer.step()
        handle.remove()
        optimizer.step()
        seen
    """,
    "copied state": """
        import copy
        one, other = torch.optim.Adam([a], 0.1), torch.optim.Adam([a], 0.1)
        a.sum().backward()
        one.step()
        saved = copy.deepcopy(one.state_dict())
        one.step()
        other.load_state_dict(saved)
        other.step()
        a.data, other.state[a]["step"], one.state[a]["exp_avg"]
    """,
    "transposed and float64 weights": """
        b, c = x.clone().t().requires_grad_(), nn.Parameter(x.double())
        optimizer = torch.optim.Adam([b, c], 0.1)
        (b.t() * c).sum().backward()
        optimizer.step()
        b.detach(), c.detach()
    """,
    "loss scaling": """
        optimizer, scales = torch.optim.SGD([a], 0.1), []
        scaler = torch.amp.GradScaler("cpu", 1024.0, growth_interval=2)
        for step in range(6):
            optimizer.zero_grad()
            scaler.scale((a * a).sum() * (math.inf if step == 2 else 1)).backward()
            if step % 2:
                scaler.unscale_(optimizer)
                nn.utils.clip_grad_norm_([a], 1.0)
            scaler.step(optimizer)
            scaler.update()
            scales.append(scaler.get_scale())
        a.data, scales, scaler.state_dict()
    """,
    "mixed precision for an absent GPU": """
        optimizer, scaler = torch.optim.SGD([a], 0.1), torch.cuda.amp.GradScaler(enabled=True)
        @torch.cuda.amp.autocast(enabled=False)
        def square(t):
            return t @ t.t()
        with torch.cuda.amp.autocast(), torch.autocast("cuda", torch.float16):
            loss, active = square(a).sum(), torch.is_autocast_enabled()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        a.data, active, scaler.get_scale(), scaler.state_dict()
    """,
    **{
        f"averaged model {options}": f"""
        from torch.optim import swa_utils
        model = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3))
        averaged = swa_utils.AveragedModel(model, {options})
        for step in range(3):
            for p in model.parameters():
                p.data.fill_(step + 1)
            averaged.update_parameters(model)
        swa_utils.update_bn([x, (x * 2, None)], averaged)
        averaged.state_dict()
    """
        for options in ("", "multi_avg_fn=swa_utils.get_ema_multi_avg_fn(0.9)")
    },
}


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*CUDA is not available")
@pytest.mark.parametrize("name", USES)
def test_use(name):
    assert_same("\n        a = nn.Parameter(x.clone())" + USES[name], grad=False, x=randn(2, 3))


def test_autocast_on_the_cpu_says_that_it_keeps_full_precision():
    with pytest.warns(UserWarning, match="does not lower"), ms_compat.autocast("cpu", mindspore.bfloat16):
        assert (mindspore.ops.eye(2) @ mindspore.ops.eye(2)).dtype == mindspore.float32


def test_a_compiled_function_sees_the_step():
    layer, x = mindspore.nn.Linear(2, 1), mindspore.ops.ones((1, 2))

    @mindspore.jit
    def compiled(given):
        return layer(given)

    optimizer = ms_compat.SGD(layer.get_parameters(), 1.0)
    before = compiled(x)
    ms_compat.backward(before.sum())
    optimizer.step()
    np.testing.assert_allclose(compiled(x).asnumpy(), before.asnumpy() - 3, rtol=1e-5)


@pytest.mark.parametrize(
    ("build", "error"),
    [
        (lambda p: ms_compat.Adam([]), ValueError),
        (lambda p: ms_compat.Adam(p), TypeError),
        (lambda p: ms_compat.Adam([p * 2]), ValueError),
        (lambda p: ms_compat.Adam([{"params": p}, {"params": p}]), ValueError),
        (lambda p: ms_compat.Adam([p], lr=-1), ValueError),
        (lambda p: ms_compat.Adam([p], betas=(1, 0.9)), ValueError),
        (lambda p: ms_compat.Adam([p], differentiable=True), NotImplementedError),
        (lambda p: ms_compat.SGD([p], nesterov=True), ValueError),
        (lambda p: ms_compat.SGD([p]).load_state_dict({"state": {}, "param_groups": []}), ValueError),
    ],
)
def test_bad_arguments(build, error):
    with pytest.raises(error):
        build(mindspore.Parameter(mindspore.ops.ones(2)))


@pytest.mark.parametrize(
    "options",
    [
        "0.1, max_iter=4",
        "0.5, history_size=2, max_iter=5",
        "max_iter=6, line_search_fn='strong_wolfe'",
        "0.001, max_iter=5, max_eval=30, line_search_fn='strong_wolfe'",
        "50, line_search_fn='strong_wolfe'",
    ],
)
def test_lbfgs(options):
    code = f"""
        a, b, losses = nn.Parameter(x.double()), nn.Parameter(x[0].double()), []
        optimizer = torch.optim.LBFGS([a, b], {options})
        def closure():
            optimizer.zero_grad()
            loss = (10 * (b - a * a) ** 2 + (1 - a) ** 2).sum()
            loss.backward()
            losses.append(loss.item())
            return loss
        [optimizer.step(closure).item() for _ in range(2)], losses, a.data, b.data
    """
    assert_same(code, grad=False, x=randn(2, 3))
