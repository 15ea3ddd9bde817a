import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import pt2ms
from pt2ms.checks import RULES
from pt2ms.cli import main

BAD = """\
from mindspore import nn, ops


class Net(nn.Cell):
    def construct(self, é):
        del é
        return "é", ops.softmax(é, dim=1)
"""
ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my net.py").write_text(BAD, encoding="utf-8")


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def names(*arguments):
    return [
        item["name"] for item in json.loads(run("check", ".", "--format=json", *arguments).stdout)["findings"]
    ]


def test_text():
    result = run("check", ".")
    assert result.exit_code == 1
    assert result.stdout == (
        "my net.py:7:36: error: `ops.softmax` has no `dim=` [torch-keyword]\n"
        '    return "é", ops.softmax(é, dim=1)\n'
        "                               ^\n"
        "    MindSpore: TypeError: got an unexpected keyword argument 'dim'\n"
        "    Remedy: write `axis=`\n"
        "    `pt2ms convert` fixes this (mindspore-keywords).\n"
    )
    assert result.stderr == "Checked 1 file: 1 finding, of which `pt2ms convert` fixes 1.\n"


def test_converting_leaves_nothing_to_find():
    assert run("convert", ".", "--write", "--mode", "graph").exit_code == 0
    result = run("check", ".", "--mode", "graph")
    assert (result.exit_code, result.stdout) == (0, "")


def test_json():
    report = json.loads(run("check", ".", "--format", "json").stdout)
    assert (report["version"], report["files"], report["failures"]) == (1, 1, [])
    [finding] = report["findings"]
    assert finding == finding | {"path": "my net.py", "cell": None, "line": 7, "column": 36}
    page = (ROOT / "docs" / "check.md").read_text(encoding="utf-8")
    assert all(f"`{field}`" in page for field in (*finding, *report))


def test_sarif():
    Path("broken.py").write_text("def")
    report = json.loads(run("check", ".", "--format", "sarif").stdout)
    [found] = report["runs"]
    [result] = found["results"]
    assert report["version"] == "2.1.0"
    assert result["ruleId"] in [rule["id"] for rule in found["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20net.py"},
        "region": {"startLine": 7, "startColumn": 36},
    }
    assert found["invocations"][0]["executionSuccessful"] is False


def test_choosing_findings():
    assert names("--mode=graph") == ["graph-statement", "torch-keyword"]
    assert names("--mode=graph", "--ignore=torch-keyword,todo-mark") == ["graph-statement"]
    assert names("--mode=graph", "--select=torch-keyword") == ["torch-keyword"]
    assert names("--exclude=my*") == []
    Path("pyproject.toml").write_text('[tool.pt2ms]\nmode = "graph"\nignore = ["direct-iteration"]')
    assert names() == ["graph-statement", "torch-keyword"]


def test_bad_arguments():
    result = run("check", ".", "--select", "call-dept")
    assert result.exit_code == 2
    assert "Did you mean 'call-depth'?" in result.stderr
    assert run("check", "missing.py").exit_code == 2
    with pytest.raises(pt2ms.UsageError):
        pt2ms.check_source("", mode="jit")
    with pytest.raises(pt2ms.SourceError):
        pt2ms.check_source("def")


def test_a_broken_file_spares_the_others():
    Path("broken.py").write_text("def")
    result = run("check", ".")
    assert result.exit_code == 3
    assert "torch-keyword" in result.stdout
    assert "broken.py" in result.stderr


def test_control_characters_stay_out_of_the_terminal():
    Path("my net.py").write_text("import torch  # \x1b[2J\n")
    assert "\x1b" not in run("check", ".").stdout


def test_notebook():
    cells = [{"cell_type": "markdown", "source": ""}, {"cell_type": "code", "source": "%ls\nimport torch"}]
    Path("book.ipynb").write_text(json.dumps({"cells": cells}))
    assert run("check", "book.ipynb").stdout.startswith("book.ipynb:cell 2:2:1: error: `torch` is imported")


def test_workers_find_the_same():
    for number in range(3):
        Path(f"net{number}.py").write_text(BAD + "#" * 100_000, encoding="utf-8")
    assert pt2ms.check_paths(".", mode="graph", jobs=2) == pt2ms.check_paths(["."], mode="graph")


def test_explain():
    assert "Exceed function call depth" in run("explain", "call-depth").stdout
    assert all(rule.name in run("explain").stdout for rule in RULES[:2])
    assert not {rule.name for rule in RULES} & {codemod.name for codemod in pt2ms.CODEMODS}


@pytest.mark.parametrize("page", ["check.md", "errors.md"])
def test_the_docs_name_every_finding(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert set(re.findall(r"`([a-z-]+)`", text)) >= {rule.name for rule in RULES}


def test_the_hook_runs_the_command():
    entries = re.findall(r"entry: pt2ms (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    assert [run(*entry.split(), "my net.py").exit_code for entry in entries] == [1]
