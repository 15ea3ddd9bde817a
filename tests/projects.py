"""Converts a whole project with the command line, and runs programs in processes of their own."""

import os
import subprocess

from click.testing import CliRunner

from pt2ms.cli import main


def convert_project(source, scratch):
    """The converted folder, which has no leftovers, and the variables under which PyTorch cannot load."""
    project, blocker = scratch / "converted", scratch / "blocker"
    result = CliRunner().invoke(main, ["convert", str(source), "--output", str(project)])
    assert result.exit_code == 0, result.output
    for path in project.rglob("*.py"):
        assert path.name == "ms_compat.py" or "TODO(pt2ms)" not in path.read_text(), path.read_text()
    blocker.mkdir()
    for package in ("torch", "pt2ms"):
        (blocker / f"{package}.py").write_text("raise ImportError('converted code must not need this')\n")
    return project, {"PYTHONPATH": str(blocker)}


def run_program(command, folder, variables=None):
    """What the command printed."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | (variables or {})
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
