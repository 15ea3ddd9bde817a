"""`pt2ms weights`."""

import subprocess
import sys

import mindspore
import pytest
import torch
from click.testing import CliRunner

from pt2ms.cli import main
from pt2ms.runtime.checkpoints import ckpt_format
from pt2ms.runtime.checkpoints.loading import load

STATE = {
    "module.weight": torch.arange(6.0).reshape(2, 3).T,
    "module.half": torch.tensor([1.5], dtype=torch.bfloat16),
    "module.steps": torch.tensor(4),
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def weights(*arguments):
    return CliRunner().invoke(main, ["weights", *arguments])


@pytest.mark.parametrize("ending", ["safetensors", "ckpt"])
def test_mindspore_reads_the_result(ending, monkeypatch):
    monkeypatch.setattr(ckpt_format, "_CKPT_SLICE_BYTES", 16)
    torch.save({"net": STATE, "epoch": 3, "loss": torch.tensor(1.0)}, "a.pth")
    result = weights("a.pth", "-o", f"b.{ending}", "--strip-prefix", "module.")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "3 tensors" in result.stderr and "Left out: 'epoch', 'loss'" in result.stderr
    for loaded in (mindspore.load_checkpoint(f"b.{ending}", format=ending), load(f"b.{ending}")):
        assert {
            f"module.{name}": value.asnumpy().astype("f4").tolist() for name, value in loaded.items()
        } == {name: value.tolist() for name, value in STATE.items()}
        assert loaded["half"].dtype == mindspore.bfloat16


def test_a_choice_between_state_dicts_is_the_users():
    torch.save({"model": STATE, "ema": {"w": torch.ones(1)}}, "a.pth")
    result = weights("a.pth", "-o", "b.ckpt")
    assert result.exit_code == 2 and "--key: 'model', 'ema'" in result.stderr
    assert weights("a.pth", "-o", "b.ckpt", "--key", "ema").exit_code == 0
    assert list(load("b.ckpt")) == ["w"]


@pytest.mark.parametrize(
    ("content", "arguments", "code", "message"),
    [
        (STATE, ["-o", "b.npz"], 2, "must end in"),
        (STATE, ["-o", "a.ckpt"], 2, "would replace"),
        (STATE, ["-o", "b.ckpt", "--key", "net"], 2, "no state dict under 'net'"),
        (STATE, ["-o", "missing/b.ckpt"], 3, "folder does not exist"),
        (
            dict.fromkeys(["w", "m.w"], torch.ones(1)),
            ["-o", "b.ckpt", "--strip-prefix", "m."],
            2,
            "same name",
        ),
        (dict.fromkeys(map(str, range(999)), torch.ones(2**17)), ["-o", "b.ckpt"], 3, "would expand"),
        ([1], ["-o", "b.ckpt"], 3, "no dictionary of tensors"),
        (torch.nn.ReLU(), ["-o", "b.ckpt"], 3, "whole pickled PyTorch model"),
    ],
)
def test_a_refusal_writes_nothing(content, arguments, code, message, tmp_path):
    torch.save(content, "a.ckpt")
    before = (tmp_path / "a.ckpt").read_bytes()
    result = weights("a.ckpt", *arguments)
    assert result.exit_code == code and message in result.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_missing_numpy_gets_the_install_line(monkeypatch):
    torch.save(STATE, "a.pth")
    monkeypatch.setitem(sys.modules, "numpy", None)
    result = weights("a.pth", "-o", "b.ckpt")
    assert result.exit_code == 3 and "pip install" in result.stderr


def test_it_needs_no_framework_and_little_more_memory_than_the_file():
    torch.save({"w": torch.zeros(2**22)}, "a.pth")
    program = """
import sys, tracemalloc
from pt2ms.weights import convert_weights
tracemalloc.start()
convert_weights("a.pth", "b.safetensors")
convert_weights("b.safetensors", "c.ckpt")
convert_weights("c.ckpt", "d.safetensors")
assert not {"torch", "mindspore"} & set(sys.modules)
print(tracemalloc.get_traced_memory()[1])
"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) < 1.25 * 2**24
