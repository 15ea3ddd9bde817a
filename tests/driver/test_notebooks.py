import json
import subprocess

import pytest

from pt2ms import SourceError, convert_source

IMPORTS = "import torch\nfrom torch import nn"
MODEL = "class Net(nn.Module):  # 模型 <b>\n    def forward(self, x):\n        return x"


def notebook(*sources, as_lines=True, **layout):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["Uses `nn.Module` and forward."]}]
    for source in sources:
        outputs = [{"output_type": "stream", "name": "stdout", "text": ['"source": nn.Module\n']}]
        lines = source.splitlines(keepends=True) if as_lines else source
        cells.append({"cell_type": "code", "metadata": {"source": 1.50}, "outputs": outputs, "source": lines})
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, **layout)


def convert(text):
    return convert_source(text.encode(), filename="book.ipynb")


def sources_of(result):
    return ["".join(cell["source"]) for cell in json.loads(result.after)["cells"][1:]]


@pytest.fixture(autouse=True)
def in_a_workspace(workspace):
    """So that no project is found around the notebook."""


@pytest.mark.parametrize(
    "layout",
    [{"indent": 1, "ensure_ascii": False}, {"indent": "\t"}, {"separators": (",", ":")}, {"as_lines": False}],
    ids=["jupyter", "tabs", "compact", "strings"],
)
def test_names_carry_across_cells_and_only_the_sources_change(layout):
    result = convert(notebook(IMPORTS, "", MODEL, **layout))
    first, empty, second = sources_of(result)
    assert "mindspore" in first and "torch" not in first and not first.endswith("\n") and empty == ""
    assert second.startswith("class Net(nn.Cell):  # 模型 <b>\n") and "def construct" in second
    assert result.after.decode() == notebook(first, empty, second, **layout)
    assert not convert(result.after.decode()).changed


@pytest.mark.parametrize(
    "cell",
    [
        "%matplotlib inline\n!echo it's (fine",
        "files = !ls *.py\nhere = %pwd",
        "for name in 'ab':\n    !echo {name}\n",
        "!echo one \\\n  two\nx = 1",
        "len?\n??len",
        "pip install numpy",
        "x = (7\n% 3)\ntext = '''\n!not a command\n'''\n%ls",
        "%%bash\necho nn.Module | wc",
        "%timeit -n 10 len('a')",
        "await something()",
    ],
)
def test_magics_and_shell_lines_stay(cell):
    result = convert(notebook(cell, IMPORTS, cell, MODEL))
    sources = sources_of(result)
    assert sources[0] == sources[2] == cell and "construct" in sources[3]
    assert result.findings == ()


@pytest.mark.parametrize("prefix", ["%%time\n", "%time ", "%timeit -n 3 -r 1 ", "y = %time "])
def test_timed_code_is_converted(prefix):
    result = convert(notebook(IMPORTS, MODEL, f"{prefix}Net().forward(1)"))
    assert sources_of(result)[2].startswith(f"{prefix}Net()") and "forward" not in sources_of(result)[2]


def test_what_is_left_is_placed_by_cell_and_line():
    cells = [
        "x = 1\n!pip install torch",
        IMPORTS,
        "%%time\nx = 1\ntorch.fx.Graph(x)",
        "%%writefile a.py\nimport torch",
        "def (",
    ]
    result = convert(notebook(*cells))
    assert [(finding.name, *result.place(finding)) for finding in result.findings] == [
        ("notebook magic", 2, 2),
        ("torch.fx.Graph", 4, 3),
        ("notebook magic", 5, 1),
        ("notebook cell", 6, 1),
    ]
    assert sources_of(result)[3:] == cells[3:]
    assert "!pip install torch" in result.code and "pt2ms_magic" not in result.code


def test_a_notebook_in_another_language_is_left_alone():
    text = notebook(IMPORTS, MODEL).replace(
        '"metadata": {}, "nbf', '"metadata": {"kernelspec": {"language": "R"}}, "nbf'
    )
    assert not convert(text).changed


@pytest.mark.parametrize("text", ["", "{", "[]", "7", '{"cells": [{}]}', '{"worksheets": []}', "[" * 100_000])
def test_other_json_is_refused(text):
    with pytest.raises(SourceError, match="notebook"):
        convert(text)


def test_a_notebook_converts_with_its_project_and_the_diff_applies(workspace, model):
    text = notebook("from net import Net", "class Mine(Net):\n    def forward(self, x): ...", indent=1)
    for folder in "ab":
        workspace.add({f"{folder}/net.py": model, f"{folder}/net.ipynb": text.replace("\n", "\r\n").encode()})
    workspace.run("convert", "a", "--write")
    subprocess.run(["git", "apply"], input=workspace.run("convert", "b").stdout_bytes, check=True)
    assert workspace.contents("a") == workspace.contents("b")
    converted = workspace.contents("a")["net.ipynb"]
    assert b"def construct" in converted and converted.count(b"\n") == converted.count(b"\r\n")
