import os

import pytest

from pt2ms import SourceError, UsageError, convert_paths, convert_source
from pt2ms.sources.discovery import discover
from pt2ms.sources.reading import MAX_CODE_BYTES


@pytest.fixture
def found(workspace):
    return lambda *paths, **options: workspace.names(discover(paths or ["."], **options).files)


def empty(names):
    return dict.fromkeys(names.split(), "")


def test_environments_and_caches_are_skipped(workspace, found):
    workspace.add(
        empty("a.py b.IPYNB c.txt build/d.py env/pyvenv.cfg env/e.py .git/f.py x/conda-meta/h x/g.py")
    )
    assert found() == ["a.py", "b.IPYNB", "build/d.py"]


def test_finding_nothing_is_said(workspace):
    result = workspace.run("convert", ".")
    assert result.exit_code == 0 and "No Python file or notebook was found" in result.stderr


def test_gitignore_files_nest(workspace, found):
    workspace.add(
        empty(".git/HEAD a.py gen_a.py out/b.py sub/gen_b.py sub/gen_keep.py sub/local.py local.py")
    )
    workspace.add({".gitignore": "gen_*.py\r\nout/\r\n!\r\n", "sub/.gitignore": "!gen_keep.py\n/local.py\n"})
    assert found() == ["a.py", "local.py", "sub/gen_keep.py"]
    assert found("sub") == ["sub/gen_keep.py"]
    assert found("out", "gen_a.py") == ["gen_a.py", "out/b.py"], "what is asked for by name is converted"


@pytest.mark.parametrize("pattern", ["old", "old/", "src/old", "./src/old", "old/*.py", "**/old/**", "b.py"])
def test_exclude(workspace, found, pattern):
    workspace.add(empty("src/a.py src/old/b.py"))
    assert found("src", exclude=[pattern]) == ["src/a.py"]


def test_exclude_covers_files_given_by_name(workspace, found):
    workspace.add(empty("a.py old/b.py"))
    assert found("a.py", "old/b.py", "./a.py", exclude=["old"]) == ["a.py"]


def test_links_out_of_the_tree_are_not_followed(workspace, model):
    workspace.add({"../elsewhere/net.py": model, "real.py": model})
    os.symlink("../elsewhere/net.py", "file.py")
    os.symlink("../elsewhere", "folder")
    os.symlink("real.py", "alias.py")
    os.symlink("loop.py", "loop.py")
    for paths in (["."], ["file.py", "alias.py"]):
        result = workspace.run("convert", *paths, "--write")
        assert result.exit_code == 0 and "not followed: file.py" in result.stderr
    assert workspace.contents("../elsewhere") == {"net.py": model.encode()}
    assert os.readlink("alias.py") == "real.py" and b"construct" in workspace.contents()["real.py"]


def test_a_missing_path_is_a_usage_error(workspace):
    with pytest.raises(UsageError, match="nowhere does not exist"):
        convert_paths("nowhere")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"import torch\nprint 'x'\n", "bad.py:2: "),
        ("import torch\n\n# 模型\n".encode("gbk"), "bad.py:3: not valid utf-8"),
        (b"# coding: nonesuch\n", "bad.py:1: unknown encoding"),
        ("import torch\n".encode("utf-16"), "bad.py:1: "),
        (b"import torch\n\0\n", "bad.py"),
        (b"import torch\ntorch.relu(" + b" or ".join([b"a"] * 9000) + b").view(-1)\n" + b"(" * 300, "bad.py"),
        (b"#" * (MAX_CODE_BYTES + 1), "bad.py: larger than the limit of 10 MB"),
    ],
    ids=["syntax", "undeclared-gbk", "unknown-codec", "utf-16", "nul", "deep", "large"],
)
def test_a_bad_file_is_named_and_the_rest_are_converted(workspace, model, content, complaint):
    workspace.add({"bad.py": content, "good.py": model})
    result = workspace.run("convert", ".", "--write")
    assert result.exit_code == 3 and f"error: {complaint}" in result.stderr
    assert workspace.contents()["bad.py"] == content and b"construct" in workspace.contents()["good.py"]


def test_text_that_would_not_encode_back_is_refused(model):
    with pytest.raises(SourceError, match="save it as UTF-8"):
        convert_source(b"# coding: cp932\n# \x87\x90\n" + model.encode())


def test_dependencies_on_pytorch_are_pointed_out(workspace):
    workspace.add(
        {
            "requirements.txt": "numpy\n# torch\nTorch>=2  # ours\ntorchvision\ntorchmetrics\n",
            "requirements/dev.txt": "torch[opt]==2.1; python_version > '3'\r\n",
            "environment.yml": "channels:\n  - defaults\ndependencies:\n  - pytorch=2.1\n",
            "setup.py": "setup(\n  keywords=['torch'],\n  install_requires=[\n    'torch >= 1.7',\n  ],\n)\n",
            "pyproject.toml": """\
                [project]
                keywords = ["pytorch"]
                dependencies = ["numpy", "torch", "torchvision>=0.1"]
                [tool.poetry.dependencies]
                torch = "^2"
                [tool.isort]
                known_third_party = ["torch"]
            """,
        }
    )
    assert [(*workspace.names([r.path]), r.line, r.name) for r in convert_paths(".").requirements] == [
        ("environment.yml", 4, "pytorch"),
        ("pyproject.toml", 3, "torch"),
        ("pyproject.toml", 3, "torchvision"),
        ("pyproject.toml", 5, "torch"),
        ("requirements/dev.txt", 1, "torch"),
        ("requirements.txt", 3, "torch"),
        ("requirements.txt", 4, "torchvision"),
        ("setup.py", 4, "torch"),
    ]
    summary = workspace.run("convert", ".").stderr
    assert "requirements.txt:3 (torch)" in summary and "mindspore>=2.10" in summary and "numpy<2" in summary
