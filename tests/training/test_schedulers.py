"""Schedulers against PyTorch's: rates, momenta, state dicts and resuming."""

import pytest
from harness import assert_same, ms_compat

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SCHEDULERS = [
    "LambdaLR(o, [lambda e: 0.9**e, lambda e: 1 / (e + 1)]{})",
    "MultiplicativeLR(o, lambda e: 0.9{})",
    "StepLR(o, 3, 0.5{})",
    "MultiStepLR(o, [2, 5, 5, 9]{})",
    "ConstantLR(o{})",
    "LinearLR(o, 0.1, 0.8, 7{})",
    "ExponentialLR(o, 0.9{})",
    "PolynomialLR(o, 9, 2{})",
    "CosineAnnealingLR(o, 4, 0.01{})",
    "CosineAnnealingWarmRestarts(o, 3{})",
    "CosineAnnealingWarmRestarts(o, 2, 2, 0.01{})",
    "CyclicLR(o, 0.01, [0.1, 0.3], 2, 3{})",
    "CyclicLR(o, 0.01, 0.1, 2, mode='triangular2', cycle_momentum=False{})",
    "CyclicLR(o, 0.01, 0.1, 3, mode='exp_range', gamma=0.9{})",
    "CyclicLR(o, 0.01, 0.1, 3, scale_fn=lambda c: 1 / c{})",
    "OneCycleLR(o, [1, 2], 22{})",
    "OneCycleLR(o, 1, epochs=2, steps_per_epoch=11, anneal_strategy='linear', three_phase=True{})",
]
COMBINED = [
    "SequentialLR(o, [s.LinearLR(o, 0.1, total_iters=3), s.CosineAnnealingLR(o, 5), s.StepLR(o, 2)], [3, 8])",
    "SequentialLR(o, [s.ConstantLR(o), s.CosineAnnealingWarmRestarts(o, 3)], [4])",
    "SequentialLR(o, [s.ChainedScheduler([s.ConstantLR(o), s.StepLR(o, 2)]), s.ExponentialLR(o, 0.5)], [4])",
    "ChainedScheduler([s.ConstantLR(o, 0.1, 2), s.ExponentialLR(o, 0.9)])",
]
SETUP = """
from torch.optim import lr_scheduler as s
def optimizer():
    groups = [{{"params": nn.Parameter(torch.ones(1))}}, {{"params": nn.Parameter(torch.ones(1)), "lr": 0.5}}]
    return torch.optim.{}
def advance(o, scheduler, steps, *given):
    for step in range(steps):
        o.step()
        scheduler.step(*[values[step] for values in given])
        seen.append([getattr(scheduler, "last_epoch", 0), scheduler.get_last_lr()])
        seen.append([g.get("momentum", g.get("betas")) for g in o.param_groups])
seen, o = [], optimizer()
"""
SGD, ADAM = SETUP.format("SGD(groups, 0.1, 0.9)"), SETUP.format("Adam(groups, 0.1)")


def check(code):
    assert_same(code + "\nseen", rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("scheduler", [text.format("") for text in SCHEDULERS] + COMBINED)
def test_steps_edits_and_state(scheduler):
    check(f"""{SGD}
first = s.{scheduler}
seen.append(first.get_last_lr())
advance(o, first, 7)
o.param_groups[0]["lr"] *= 0.5
advance(o, first, 3)
saved, state, o = o.state_dict(), first.state_dict(), optimizer()
seen.append(sorted(set(state) - {{"_get_lr_called_within_step"}}))
second = s.{scheduler}
o.load_state_dict(saved)
second.load_state_dict(state)
advance(o, second, 10)""")


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_resuming_by_last_epoch(scheduler):
    check(f"""{ADAM}
advance(o, s.{scheduler.format("")}, 3)
second = s.{scheduler.format(", last_epoch=3")}
seen.append(second.get_last_lr())
advance(o, second, 8)""")


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_given_epochs(scheduler):
    check(f"{SGD}advance(o, s.{scheduler.format('')}, 6, [0, 3, 6, 2.5, 14, None])")


@pytest.mark.parametrize(
    "options", ["patience=1", "'max', 0.5, 0, 0.1, 'abs', 2", "factor=0.1, patience=0, min_lr=[0.005, 0.2]"]
)
def test_plateau(options):
    check(f"""{SGD}
scheduler = s.ReduceLROnPlateau(o, {options})
advance(o, scheduler, 10, torch.tensor([5, 4, 4, 4.5, 4, 3, 3, 3, 6, 3]))
seen.append(dict(sorted(scheduler.state_dict().items())))""")


@pytest.mark.parametrize("options", ["0.05", "[0.01, 0.2], 4, 'linear'", "0.05, 0"])
def test_swa(options):
    check(f"{SGD}advance(o, torch.optim.swa_utils.SWALR(o, {options}), 12)")


def test_own_scheduler():
    check(f"""{SGD}
class Warmup(s._LRScheduler):
    def __init__(self, optimizer, length, last_epoch=-1):
        self.length = length
        super().__init__(optimizer, last_epoch)
    def get_lr(self):
        return [base * min(self._step_count / self.length, 1) for base in self.base_lrs]
scheduler = Warmup(o, 4)
advance(o, scheduler, 6)
seen.append(isinstance(scheduler, s.LRScheduler))""")


@pytest.mark.parametrize("scheduler", [text.format("") for text in SCHEDULERS] + COMBINED)
def test_continues_from_a_pytorch_file(scheduler, tmp_path):
    start, path = f"{SGD}scheduler = s.{scheduler}\n", str(tmp_path / "run.pth")
    scope = {}
    exec(f"import torch\nfrom torch import nn\n{start}advance(o, scheduler, 5)", scope)
    scope["torch"].save([scope["o"].state_dict(), scope["scheduler"].state_dict()], path)
    check(f"""{start}saved = torch.load({path!r}, weights_only=False)
o.load_state_dict(saved[0])
scheduler.load_state_dict(saved[1])
advance(o, scheduler, 9)""")


def test_needs_an_optimizer():
    with pytest.raises(TypeError, match="list is not an Optimizer"):
        ms_compat.StepLR([], 1)
