"""Small whole programs, each with one kind of fault. `NAME.json` is what `NAME.py` prints on PyTorch."""

import json
import sys
from pathlib import Path

from harness import assert_close
from projects import convert_project, run_program

CASES = Path(__file__).with_name("cases")
NAMES = sorted(path.stem for path in CASES.glob("*.py"))
TOLERANCE = {"rtol": 2e-4, "atol": 2e-4}  # What the programs were recorded for; one prints GELU times 100.
# One interpreter for all, since importing MindSpore takes longer than any of them.
RUN_ALL = "import runpy, sys; [runpy.run_path(name + '.py', run_name='__main__') for name in sys.argv[1:]]"


def test_converted_programs_print_what_pytorch_printed(tmp_path):
    project, variables = convert_project(CASES, tmp_path)
    printed = run_program([sys.executable, "-c", RUN_ALL, *NAMES], project, variables).splitlines()
    got = dict(zip(NAMES, map(json.loads, printed), strict=True))
    assert_close({name: json.loads((CASES / f"{name}.json").read_text()) for name in NAMES}, got, **TOLERANCE)
