"""The example pipeline and notebook, converted and run on MindSpore."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def ported(workspace, monkeypatch):
    monkeypatch.syspath_prepend(workspace.root / "ported")
    monkeypatch.delitem(sys.modules, "ms_compat", raising=False)
    yield workspace.root / "ported"
    sys.modules.pop("ms_compat", None)


def test_pipeline(ported, capsys):
    assert runpy.run_path(str(EXAMPLES / "pipeline/migrate.py"))["main"]("ported") == 0
    code = (ported / "model.py").read_text()
    assert code.startswith("# Ported to MindSpore.\n") and "import torch" not in code
    runpy.run_path(str(ported / "model.py"), run_name="__main__")
    assert capsys.readouterr().out == "[123.0] scorer.safetensors\n"


def test_notebook(workspace, ported):
    assert workspace.run("convert", str(EXAMPLES / "notebook"), "--output", "ported").exit_code == 0
    namespace = {"__name__": "__main__"}
    for cell in json.loads((ported / "fit.ipynb").read_text())["cells"][1:]:
        source = "".join(cell["source"])
        assert "import torch" not in source
        exec(re.sub(r"^%.*", "", source, flags=re.M), namespace)
    assert (namespace["slope"], namespace["intercept"]) == pytest.approx((3, 1), abs=1e-3)
