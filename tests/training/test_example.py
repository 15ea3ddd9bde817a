"""examples/training, converted: it continues a PyTorch run as PyTorch does, and trains from nothing."""

import re
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import convert
from projects import convert_project, run_program

EXAMPLE = Path(__file__).parents[2] / "examples/training"


def figures(output):
    return np.array(re.findall(r"epoch (\d+): loss (\S+), accuracy (\S+)", output), float)


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    return convert_project(EXAMPLE, tmp_path_factory.mktemp("example"))


def test_continues_a_pytorch_run(converted, tmp_path, monkeypatch, capsys):
    project, without_torch = converted
    monkeypatch.syspath_prepend(EXAMPLE)

    def on_pytorch(epochs):
        monkeypatch.setattr(
            sys, "argv", ["train.py", f"--epochs={epochs}", f"--checkpoint={tmp_path}/run.pth"]
        )
        runpy.run_path(str(EXAMPLE / "train.py"), run_name="__main__")
        del sys.modules["data"], sys.modules["model"]
        return figures(capsys.readouterr().out)

    on_pytorch(3)
    shutil.copy(tmp_path / "run.pth", project / "begun.pth")
    output = run_program([sys.executable, "train.py", "--checkpoint=begun.pth"], project, without_torch)
    assert list(figures(output)[:, 0]) == [3, 4, 5]
    np.testing.assert_allclose(figures(output), on_pytorch(6), atol=1e-3)


def test_trains_from_nothing(converted):
    project, without_torch = converted
    epochs = figures(run_program([sys.executable, "train.py"], project, without_torch))
    assert epochs[-1, 1] < epochs[0, 1] / 2 and epochs[-1, 2] > 0.8


def test_a_models_decode_is_not_taken_for_text():
    source = "import torch\ndef sample(model, z):\n    return model.decode(z).cpu(), model.read(z).detach()\n"
    code = convert(source).code
    assert ".cpu()" not in code and ".detach()" not in code
