import ast
import re
from pathlib import Path

import libcst as cst
import pytest
from libcst.codemod import CodemodContext, transform_module

import pt2ms
from pt2ms.mappings.row import call

ROOT = Path(__file__).parents[2]
CHILD = "from base import Net\n\n\nclass Child(Net):\n    def forward(self, x):\n        return x\n"


def test_results_are_returned_and_nothing_is_printed_or_written(workspace, model, capfd):
    workspace.add({"net.py": model + "\ntorch.fx.Graph('\\d')\n"})
    before = workspace.contents()
    conversion = pt2ms.convert_paths(workspace.root)
    ((path, finding),) = conversion.findings
    assert (path.name, finding.name) == ("net.py", "torch.fx.Graph")
    assert [change.path.name for change in conversion.changes] == ["net.py", "ms_compat.py"]
    assert workspace.contents() == before and capfd.readouterr() == ("", "")
    conversion.write()
    assert workspace.contents() == {change.path.name: change.after for change in conversion.changes}


def test_convert_source(model):
    result = pt2ms.convert_source(model)
    assert "class Net(nn.Cell):" in result.code and b"-class Net(nn.Module):" in result.diff
    assert result.findings == () and (result.support is None) == (not result.helpers)
    assert pt2ms.convert_source("\ufeff" + model).after == result.code.encode("utf-8-sig")
    assert not pt2ms.convert_source("x = 1\n").changed


def test_bad_arguments():
    with pytest.raises(pt2ms.SourceError, match="line 2"):
        pt2ms.convert_source("x = 1\ndef (\n")
    with pytest.raises(pt2ms.UsageError, match="no codemod 'nope'"):
        pt2ms.convert_source("", select=["nope"])
    with pytest.raises(pt2ms.UsageError, match="mode"):
        pt2ms.convert_source("", mode="eager")
    with pytest.raises(TypeError, match="selct"):
        pt2ms.convert_source("", selct=[])


def test_one_file_sees_its_base_class_in_the_project_but_not_beyond(workspace, model):
    workspace.add({"base.py": model, "child.py": CHILD, "inner/child.py": CHILD, "inner/.git/HEAD": ""})
    (file,) = pt2ms.convert_paths("child.py").files
    assert "construct" in file.code
    assert "construct" in pt2ms.convert_source(CHILD, filename="child.py").code
    assert not pt2ms.convert_source(CHILD).changed
    assert not pt2ms.convert_paths("inner").changes


def test_own_rows_codemods_and_transformers_reach_every_file(workspace):
    codemod = pt2ms.Codemod("shout", "Renames old.")

    @codemod.on(ast.Name, named="old")
    def rename(site):
        return cst.Name("new")

    class Doubler(cst.CSTTransformer):
        def leave_Integer(self, original, updated):
            return cst.Integer(str(2 * updated.evaluated_value))

    workspace.add({"a.py": "import torch\ny = torch.frobnicate(old)\n", "b.py": "print(old, 21)\n"})
    rows = {"torch.frobnicate": call("(input) -> ops.neg(input)")}
    first, second = pt2ms.convert_paths(".", rows=rows, codemods=[codemod], transformers=[Doubler]).files
    assert first.code == "from mindspore import ops\ny = ops.neg(new)\n"
    assert second.code == "print(new, 42)\n" and second.rewrites == {"shout": 1}


def test_a_helper_that_nobody_defines_is_reported():
    result = pt2ms.convert_source("import torch\ntorch.frob(1)\n", rows={"torch.frob": call(helper="frob")})
    assert result.helpers == {"frob"} and "frob" not in result.support


def test_as_a_libcst_codemod(model):
    command = pt2ms.ConvertCommand(CodemodContext())
    result = transform_module(command, model + "torch.fx.Graph(1)\n")
    expected = pt2ms.convert_source(model + "torch.fx.Graph(1)\n")
    assert (result.code, command.support()) == (expected.code, expected.support)
    assert "torch.fx.Graph" in result.warning_messages[0]


def test_the_exported_names_are_those_that_type_checkers_see():
    typed = re.findall(r"import (\w+) as \1", Path(pt2ms.__file__).read_text())
    assert sorted(typed) == pt2ms.__all__
    assert all(getattr(pt2ms, name) for name in typed)


def test_the_examples_in_the_manual_run(workspace, model):
    workspace.add({"src/net.py": model, "train.py": ""})
    namespace = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S):
        exec(block, namespace)
    assert "breakpoint" not in namespace["result"].code and "torch" not in namespace["code"]
    assert b"construct" in workspace.contents()["src/net.py"]
