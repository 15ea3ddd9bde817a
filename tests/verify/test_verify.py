"""`pt2ms verify`. Most tests share one pair of interpreters, since starting them takes seconds."""

import json
import re
import shutil
import site
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from pt2ms import UsageError
from pt2ms.cli import main
from pt2ms.verify import Verifier, VerifyError, verify

ORIGINAL, PORTED = Path(__file__).parent / "original", Path(__file__).parent / "ported"
NET = ("net:Net()", ["4,3,2,2"])
CLASSIC = ("net:Classic()", ["8,5:int:0..10"])


@pytest.fixture(scope="module")
def verifier():
    with Verifier() as shared:
        yield shared


def convert(source, output, *options):
    result = CliRunner().invoke(main, ["convert", str(source), "--output", str(output), *options])
    assert result.exit_code == 0, result.output
    return output


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    return convert(ORIGINAL, tmp_path_factory.mktemp("verify") / "converted 模型")


def edited(tree, folder, old, new):
    """A copy of a tree with one change to its model."""
    shutil.copytree(tree, folder, ignore=shutil.ignore_patterns("__pycache__"))
    [file] = (path for path in folder.glob("*.py") if path.name != "ms_compat.py")
    text = file.read_text()
    assert text.count(old) == 1
    file.write_text(text.replace(old, new))
    return folder


def statuses(result):
    return {check.name: check.status for check in result.checks}


def codes(place):
    for line in place.lines:
        assert Path(line.file).read_text().splitlines()[line.line - 1].strip() == line.code
    return "\n".join(line.code for line in place.lines)


def test_a_converted_model_passes_every_check(verifier, converted):
    result = verifier.verify(ORIGINAL, converted, *NET)
    assert result, str(result)
    rows = ["weights", "eval outputs", "train outputs", "gradients", "running statistics", "dropout rates"]
    assert statuses(result) == dict.fromkeys(rows, "same")
    assert sorted(path.name for path in converted.iterdir()) == ["ms_compat.py", "net.py"]


# The change, the check that fails, the kind of place and its module, and words of the line in both trees.
FAULTS = {
    "epsilon": ("eps=1e-5", "eps=1e-2", "eval outputs", "layer", "attention.norm", "LayerNorm"),
    "padding": (
        "padding=1",
        "padding=1, padding_mode='reflect'",
        "eval outputs",
        "layer",
        "blocks.0.conv",
        "padding",
    ),
    "swapped axis": ("flatten(2).transpose(1, 2)", "flatten(2)", "eval outputs", "step", "", "tokens = "),
    "dropped bias": ("bias=True", "bias=False", "weights", "layer", "attention.value", "bias="),
    "scaled input": ("image * 0.5", "image", "eval outputs", "step", "", "self.stem(image"),
    "lost gradient": ("out += x", "out += x.detach()", "gradients", "step", "blocks.1", "out += "),
    "lost gradient of a variable": (
        "= weights @",
        "= weights.detach() @",
        "gradients",
        "step",
        "attention",
        "mixed = ",
    ),
    "lost gradient of a parameter": (
        "* self.gain",
        "* self.gain.data",
        "gradients",
        "step",
        "attention",
        "self.gain",
    ),
    "softmax axis": ("softmax(-1)", "softmax(1)", "eval outputs", "step", "attention", "weights = "),
    "slope": (
        "LeakyReLU(0.1)",
        "LeakyReLU(0.2)",
        "eval outputs",
        "layer",
        "blocks.0.activation",
        "LeakyReLU",
    ),
    "momentum": ("momentum=0.1", "momentum=0.9", "running statistics", "layer", "blocks.0.norm", "momentum"),
    "dropout rate": ("Dropout(0.2)", "Dropout(0.8)", "dropout rates", "layer", "attention.drop", "Dropout"),
    "in-place sign": ("out += x", "out -= x", "eval outputs", "step", "blocks.0", "= x"),
    "computed buffer": ("(width) / 10", "(width) / 11", "eval outputs", "step", "attention", "self.ramp"),
    "reduction": (".mean(1)", ".sum(1)", "eval outputs", "step", "", "pooled = "),
    "layer of another size": (
        "Linear(width, 3)",
        "Linear(width, 5)",
        "weights",
        "layer",
        "head",
        "self.head",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found_and_placed(verifier, tmp_path, name):
    old, new, check, kind, module, words = FAULTS[name]
    faulty = convert(edited(ORIGINAL, tmp_path / "faulty", old, new), tmp_path / "converted")
    result = verifier.verify(ORIGINAL, faulty, *NET)
    assert not result and statuses(result)[check] == "differs", str(result)
    found = result.divergence
    assert (found.kind, found.original.module, found.converted.module) == (kind, module, module), str(result)
    assert words in codes(found.original) and words in codes(found.converted), str(result)
    assert all(line.file.startswith(str(faulty)) for line in found.converted.lines)


def test_a_port_with_mindspores_own_layers_and_other_names(verifier, tmp_path):
    result = verifier.verify(ORIGINAL, PORTED, *CLASSIC, converted_model="port.py:Port()")
    assert result and statuses(result)["running statistics"] == "same", str(result)
    for old, new, module in [("1e-5", "1e-2", "norm"), ("p=0.1", "0.1", "dropout")]:
        faulty = edited(PORTED, tmp_path / module, old, new)
        result = verifier.verify(ORIGINAL, faulty, *CLASSIC, converted_model="port:Port()")
        assert result.divergence.converted.module == module and new in codes(result.divergence.converted), (
            str(result)
        )


def test_several_inputs_dropout_and_noise(verifier, converted, tmp_path):
    result = verifier.verify(
        ORIGINAL, converted, "net:Noisy()", ["3,2:int:0..10", "():1..2", "mask=3,2,4:bool"]
    )
    assert set(statuses(result).values()) == {"same"} and "dropout rates" in statuses(result), str(result)
    np.savez(
        tmp_path / "batch.npz", mask=np.eye(1, 4, dtype=bool), ids=np.array([[1], [2]]), scale=np.float32(2)
    )
    for inputs in (
        [tmp_path / "batch.npz"],
        [f"{tmp_path}/batch.npz:ids", (4,), np.zeros(4, bool)],
    ):
        assert verifier.verify(ORIGINAL, converted, "net:Noisy()", inputs, train=False)


def test_a_draw_that_cannot_be_fixed_is_skipped_not_passed(verifier, converted):
    result = verifier.verify(ORIGINAL, converted, "net:Shuffled(2, 2)", ["5,2"])
    assert statuses(result) == {"weights": "same", "eval outputs": "same", "train outputs": "skipped"}
    assert "in what could be compared" in str(result)


def test_given_weights_are_used_unchanged(verifier, tmp_path):
    faulty = convert(
        edited(ORIGINAL, tmp_path / "faulty", "* self.gain", "* self.gain**2"), tmp_path / "converted"
    )
    scope = {}
    exec((ORIGINAL / "net.py").read_text(), scope)
    torch.save({"net": torch.nn.DataParallel(scope["Net"]()).state_dict(), "epoch": 1}, tmp_path / "a.pth")
    assert not verifier.verify(ORIGINAL, faulty, *NET, train=False)
    assert verifier.verify(ORIGINAL, faulty, *NET, train=False, weights=tmp_path / "a.pth")  # A gain of 1.
    with pytest.raises(VerifyError, match=r"(?s)weights were loaded.*Missing key"):
        verifier.verify(ORIGINAL, faulty, *CLASSIC, weights=tmp_path / "a.pth")


def test_an_early_fault_in_a_deep_network_shows_in_evaluation_mode(verifier, tmp_path):
    faulty = convert(edited(ORIGINAL, tmp_path / "faulty", "x * 2", "x * 2.1"), tmp_path / "converted")
    assert not verifier.verify(ORIGINAL, faulty, "net:Deep()", ["16,8"], train=False)


def test_tolerances(verifier, converted, tmp_path):
    slightly_off = edited(converted, tmp_path / "off", "image * 0.5", "image * 0.505")
    assert not verifier.verify(ORIGINAL, slightly_off, *NET)
    assert verifier.verify(ORIGINAL, slightly_off, *NET, rtol=0.1, grad_rtol=0.2)
    assert verifier.verify(ORIGINAL, slightly_off, *NET, atol=0.1, train=False)


def test_graph_mode(verifier, tmp_path):
    options = {"converted_model": "port:Port()", "mode": "graph"}
    result = verifier.verify(ORIGINAL, PORTED, *CLASSIC, **options)
    assert result and statuses(result)["gradients"] == "same", str(result)
    faulty = edited(
        PORTED, tmp_path / "a", "ops.amax(features, 2)", "features.max(2)[0].broadcast_to((8, 6))"
    )
    result = verifier.verify(ORIGINAL, faulty, *CLASSIC, train=False, **options)
    assert "not when it is compiled" in result.divergence.what, str(result)
    refused = edited(PORTED, tmp_path / "b", "        return", "        del ids\n        return")
    assert (
        verifier.verify(ORIGINAL, refused, *CLASSIC, train=False, **options).crash.lines[-1].code == "del ids"
    )
    assert [path.name for path in refused.iterdir()] == ["port.py"]


def test_graph_mode_with_keywords_noise_and_a_nested_result(verifier, tmp_path):
    converted = convert(ORIGINAL, tmp_path / "graph", "--mode", "graph")
    result = verifier.verify(ORIGINAL, converted, "net:Masked()", ["2,3", "mask=2,3:bool"], mode="graph")
    assert result and statuses(result)["gradients"] == "same", str(result)


def test_a_crash_shows_the_users_line_and_its_earlier_cause(verifier, tmp_path):
    faulty = edited(PORTED, tmp_path / "faulty", "ops.amax(features, 2)", "ops.amax(features, 1)")
    result = verifier.verify(ORIGINAL, faulty, *CLASSIC, converted_model="port:Port()")
    assert not result and result.crash.lines[-1].code.startswith("features = self.bn("), str(result)
    assert "C++" not in str(result) and ".cc:" not in str(result)
    assert "shape (8, 3) instead of (8, 6)" in result.divergence.what


def test_a_process_that_dies_or_hangs_is_placed_and_replaced(tmp_path, verifier):
    ending = edited(
        PORTED, tmp_path / "a", "        return", "        __import__('os').abort()\n        return"
    )
    result = verifier.verify(ORIGINAL, ending, *CLASSIC, converted_model="port:Port()")
    assert "signal" in result.crash.message and "abort" in result.crash.lines[-1].code
    hanging = edited(
        ORIGINAL,
        tmp_path / "b",
        "        return self.head",
        "        while True: pass\n        return self.head",
    )
    with pytest.raises(VerifyError, match=r"time limit ran out at .*net.py:\d+ \(while True"):
        verifier.verify(hanging, PORTED, *NET, converted_model="port:Port()", timeout=2)


def test_the_command_with_an_interpreter_that_lacks_pt2ms(converted, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    faulty = edited(converted, tmp_path / "faulty", "eps=1e-5", "eps=1e-2")
    arguments = [
        "verify",
        str(ORIGINAL),
        str(faulty),
        "--model",
        NET[0],
        "--input",
        *NET[1],
        "--format",
        "json",
    ]
    arguments += ["--original-python", str(python), "--converted-python", str(python)]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 3 and f"{python} -m pip install torch" in result.stderr

    packages = Path(sysconfig.get_path("purelib", vars={"base": tmp_path / "env"}))
    for entry in Path(site.getsitepackages()[0]).iterdir():
        if not re.search("pt2ms|libcst|click", entry.name):
            (packages / entry.name).symlink_to(entry)
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 1 and "Running the code" in result.stderr, result.output
    report = json.loads(result.stdout)
    assert (report["version"], report["same"], report["crash"]) == (1, False, None)
    assert report["divergence"]["converted"]["module"] == "attention.norm"


@pytest.mark.parametrize(
    ("model", "inputs", "options", "message"),
    [
        ("Net()", ["1"], {}, "module:Expression"),
        ("net:Net(", ["1"], {}, "not a Python expression"),
        ("nets:Net()", ["1"], {}, "no module nets"),
        ("net:Net()", ["2x3"], {}, "An input is written as"),
        ("net:Net()", ["2,3:int"], {}, "needs a range"),
        ("net:Net()", ["2:int:5..5"], {}, "is empty"),
        ("net:Net()", ["2:text"], {}, "type of an input"),
        ("net:Net()", ["none.npz"], {}, "does not exist"),
        ("net:Net()", ["1"], {"rtol": float("nan")}, "Tolerances"),
    ],
)
def test_bad_arguments_are_refused_before_anything_runs(model, inputs, options, message):
    with pytest.raises(UsageError, match=message):
        verify(ORIGINAL, ORIGINAL, model, inputs, original_python="/nonexistent", **options)
