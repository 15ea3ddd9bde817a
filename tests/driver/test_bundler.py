import pytest

from pt2ms import SourceError
from pt2ms.support.bundler import bundle
from pt2ms.support.catalogue import helper_reason
from pt2ms.support.header import render_imports
from pt2ms.support.names import Import

pytestmark = pytest.mark.usefixtures("toy_rows")


def run(code):
    namespace = {}
    exec(code, namespace)
    return namespace


def test_takes_only_what_is_used():
    code = bundle(["double"]).code
    assert run(code)["double"]([1, 2]) == 6
    assert "def half" not in code and "Fraction" not in code and "tick" not in code
    assert "import math\nfrom collections.abc import Sequence\n\n\ndef double" in code


def test_dependencies_come_first_with_their_comments():
    code = bundle(["Clock"]).code
    assert run(code)["Clock"].tick() == 1
    assert "# One counter for the whole program.\n_TICKS" in code
    assert "pt2ms.runtime" not in code


def test_the_order_asked_in_does_not_matter():
    assert bundle(["half", "tick", "double"]).code == bundle(["double", "half", "tick"]).code


def test_a_later_run_adds_what_is_missing_and_keeps_edits():
    edited = bundle(["tick"]).code.replace("count(1)", "count(100)") + "\n\ndef mine():\n    return 7\n"
    later = bundle(["Clock", "half", "tick", "mine"], existing=edited)
    assert (later.added, later.unknown) == (("Clock", "half"), ())
    assert [line for line in edited.split("\n") if line not in later.code.split("\n")] == []
    assert run(later.code)["Clock"].tick() == 100
    assert run(later.code)["half"](1) == 0.5
    assert bundle(["Clock", "half"], existing=later.code).code == later.code


@pytest.mark.parametrize(
    "existing",
    ["x = 1", "# A comment only", '"""Mine."""\r\nimport os\r\n\r\nx = 1\r\n', "import os; x = 1\n"],
)
def test_extends_a_file_written_by_hand(existing):
    code = bundle(["double"], existing=existing).code
    assert run(code)["double"]([1]) == 2
    assert code.count("\r\n") in (0, code.count("\n"))


def test_a_broken_file_is_refused():
    with pytest.raises(SourceError, match="line 2"):
        bundle(["tick"], existing="x = 1\ndef (\n")


def test_unknown_names_are_reported():
    assert bundle(["tick", "nonesuch"]).unknown == ("nonesuch",)


def test_namespaces_are_built_and_extended():
    first = bundle(["by_name"], {"by_name": {"Half": "ms_compat.half", "pi": "math.pi"}}).code
    assert run(first)["by_name"].Half(3) == 1.5
    entries = {"by_name": {"Half": "ms_compat.half", "Tick": "ms_compat.tick"}}
    second = bundle(["by_name"], entries, first).code
    assert sorted(vars(run(second)["by_name"])) == ["Half", "Tick", "pi"]
    assert bundle(["by_name"], entries, second).code == second


def test_the_reason_is_the_first_paragraph():
    assert helper_reason("tick") == "Counts its calls."


def test_imports_are_laid_out_as_isort_would():
    imports = [Import("numpy", alias="np"), Import("mindspore"), Import("typing", "cast"), Import("os")]
    imports += [Import("mindspore", name) for name in ("ops", "Tensor", "nn")] + [Import("typing", "Any")]
    assert render_imports(imports) == (
        "import os\nfrom typing import Any, cast\n\n"
        "import mindspore\nimport numpy as np\nfrom mindspore import Tensor, nn, ops"
    )
