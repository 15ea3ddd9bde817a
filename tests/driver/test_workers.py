import ast
import os
import signal

import pytest

from pt2ms import Codemod, convert_paths
from pt2ms.pipeline import workers

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="the codemods here are closures")


@pytest.fixture(autouse=True)
def many_files(workspace, model, monkeypatch):
    monkeypatch.setattr(workers, "_CHARACTERS_PER_WORKER", 1)
    workspace.add({"m0.py": model})
    for n in range(1, 9):
        workspace.add(
            {f"m{n}.py": f"import m{n - 1}\nclass Net(m{n - 1}.Net):\n    def forward(self, x{n}): ...\n"}
        )


def on_meeting(argument, action):
    codemod = Codemod("trouble", "Misbehaves in one file.")

    @codemod.on(ast.FunctionDef)
    def misbehave(site):
        if site.node.args.args[-1].arg == argument:
            action()

    return [codemod]


def test_the_result_is_the_same_for_any_number_of_jobs():
    results = [convert_paths(".", jobs=jobs) for jobs in (1, 2, 5)]
    assert results[0] == results[1] == results[2]
    assert all("construct" in file.code for file in results[0].files)


def test_workers_that_are_spawned_give_the_same(monkeypatch):
    expected = convert_paths(".")
    monkeypatch.delattr(os, "fork", raising=False)
    assert convert_paths(".", jobs=2) == expected
    assert convert_paths(".", jobs=2, codemods=on_meeting("", print)) == expected, "closures stay in process"


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_internal_error_names_its_file_and_spares_the_others(jobs):
    conversion = convert_paths(".", jobs=jobs, codemods=on_meeting("x3", lambda: 1 / 0))
    (failure,) = conversion.failures
    assert str(failure).startswith("m3.py: internal error") and "ZeroDivisionError" in failure.message
    assert sum(file.changed for file in conversion.files) == 8


@needs_fork
def test_a_worker_that_is_killed_once_changes_nothing(tmp_path):
    def die_once():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    assert convert_paths(".", jobs=2, codemods=on_meeting("x3", die_once)) == convert_paths(".")
    assert (tmp_path / "died").exists()


@needs_fork
def test_a_file_that_always_kills_its_worker_is_named():
    conversion = convert_paths(".", jobs=2, codemods=on_meeting("x3", lambda: os._exit(1)))
    assert [str(failure)[:32] for failure in conversion.failures] == ["m3.py: the process converting it"]
    assert sum(file.changed for file in conversion.files) == 8


def test_progress_only_moves_forward():
    shares = []
    convert_paths(".", jobs=2, progress=lambda done, total: shares.append(done / total))
    assert shares == sorted(shares) and shares[-1] == 1
