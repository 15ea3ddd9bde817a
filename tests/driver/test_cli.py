import os
import subprocess
import sys

import pytest

LEFTOVER = "import torch\n\ngraph = torch.fx.symbolic_trace(len)\n"


def test_the_diff_goes_to_stdout_and_nothing_is_written(workspace, model):
    workspace.add({"src/net.py": model})
    result = workspace.run("convert", "src")
    assert result.exit_code == 0
    assert result.stdout.startswith("--- a/src/net.py\n+++ b/src/net.py\n@@ ")
    assert "+class Net(nn.Cell):\n" in result.stdout
    assert "1 file would change" in result.stderr and "\x1b" not in result.output
    assert workspace.contents() == {"src/net.py": model.encode()}


def test_check_says_whether_anything_would_change(workspace, model):
    workspace.add({"net.py": model})
    result = workspace.run("convert", ".", "--check")
    assert (result.exit_code, result.stdout) == (1, "") and "would change net.py" in result.stderr
    assert workspace.run("convert", ".", "--write").stdout == ""
    assert workspace.run("convert", ".", "--check").exit_code == 0
    workspace.add({"bad.py": "def (", "more.py": model})
    assert workspace.run("convert", ".", "--check").exit_code == 3


def test_the_summary_names_what_is_left_and_its_line(workspace):
    workspace.add({"trace.py": LEFTOVER})
    result = workspace.run("convert", ".", "--output", "out")
    lines = workspace.contents()["out/trace.py"].decode().split("\n")
    (number,) = [number for number, line in enumerate(lines, 1) if "graph =" in line]
    assert result.exit_code == 0
    assert "torch.fx.symbolic_trace (1)" in result.stderr and f" out/trace.py:{number}\n" in result.stderr


@pytest.mark.parametrize(
    ("options", "has_cell", "has_construct"),
    [
        ("--select forward-to-construct", False, True),
        ("--ignore forward-to-construct", True, False),
        ("--select module-to-cell,forward-to-construct", True, True),
    ],
)
def test_select_and_ignore(workspace, model, options, has_cell, has_construct):
    code = workspace.run("convert", "-", *options.split(), stdin=model).stdout
    assert ("Cell" in code, "construct" in code) == (has_cell, has_construct)


def test_standard_input_comes_back_converted_in_its_encoding(workspace, model):
    source = f"# coding: gbk\n# 模型\n{model}".replace("\n", "\r\n").encode("gbk")
    result = workspace.run("convert", "-", stdin=source)
    assert result.stdout_bytes.startswith(source[:23]) and b"construct(self, x):\r\n" in result.stdout_bytes
    assert workspace.run("convert", "-", "--check", stdin=source).exit_code == 1
    result = workspace.run("convert", "-", stdin="x = (\n")
    assert (result.exit_code, result.stdout) == (3, "") and "<stdin>:1: " in result.stderr


def test_helpers_for_standard_input_are_written_on_request(workspace):
    assert "add --output DIR" in workspace.run("convert", "-", stdin=LEFTOVER).stderr
    assert workspace.contents() == {}
    assert "ms_compat" in workspace.run("convert", "-", "--output", "lib", stdin=LEFTOVER).stdout
    assert list(workspace.contents()) == ["lib/ms_compat.py"]


def test_settings_come_from_pyproject_and_options_overrule_them(workspace, model):
    config = '[tool.pt2ms]\nignore = ["forward-to-construct"]\nexclude = ["src/old"]\njobs = 1\n'
    workspace.add({"p/pyproject.toml": config, "p/src/net.py": model, "p/src/old/net.py": model})
    diff = workspace.run("convert", "p/src").stdout
    assert "Cell" in diff and "construct" not in diff and "old/" not in diff
    assert "construct" in workspace.run("convert", "p/src", "--select", "forward-to-construct").stdout


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ("exlude = []", "no setting 'exlude'"),
        ("exclude = 'old'", "must be a list of strings"),
        ("mode = 'eager'", 'must be "pynative" or "graph"'),
        ("select = ['nope']", "no codemod 'nope'"),
        ("select = [", "pyproject.toml: "),
    ],
)
def test_bad_settings_are_usage_errors(workspace, config, complaint):
    workspace.add({"pyproject.toml": f"[tool.pt2ms]\n{config}\n"})
    result = workspace.run("convert", ".")
    assert result.exit_code == 2 and complaint in result.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "Missing argument"),
        ("nowhere", "does not exist"),
        (". --write --check", "only one of"),
        ("- .", "cannot be combined"),
        ("- --write", "cannot be changed in place"),
        (". --output .", "use --write"),
        ("net.py . --output out", "one path at a time"),
        (". --select modul-to-cell", "Did you mean 'module-to-cell'?"),
        (". --report report.pdf", "must end in one of"),
        (". --jobs 0", "--jobs"),
    ],
)
def test_usage_errors(workspace, model, arguments, complaint):
    workspace.add({"net.py": model})
    result = workspace.run("convert", *arguments.split())
    assert result.exit_code == 2 and complaint in result.stderr
    assert workspace.contents() == {"net.py": model.encode()}


def test_converting_loads_no_framework_and_nothing_slow(workspace, model):
    workspace.add({"net.py": model + "\nraise SystemExit('the code was run')\n"})
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pt2ms", "convert", "net.py"],
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "construct" in done.stdout
    assert not loaded & {
        "torch",
        "mindspore",
        "numpy",
        "libcst.codemod",
        "libcst.matchers",
        "multiprocessing",
    }


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_and_a_progress_bar(workspace, model, no_color):
    workspace.add({"net.py": model})
    ours, theirs = os.openpty()
    environment = os.environ | {"NO_COLOR": no_color}
    subprocess.run(
        [sys.executable, "-m", "pt2ms", "convert", "."], stdout=theirs, stderr=theirs, env=environment
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        shown = terminal.read(100_000)
    assert b"100%" in shown
    assert (b"\x1b[32m+class Net(nn.Cell):" in shown) == (not no_color)
