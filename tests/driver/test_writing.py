"""Whatever goes wrong, each file is wholly old or wholly new, and running again ends in the same tree."""

import errno
import os
import signal
import subprocess
import sys

import pytest

from pt2ms import WriteError, convert_paths
from pt2ms.output import writing

CHILD = "from base import Net\n\n\nclass Child(Net):\n    def forward(self, x):\n        return x.cuda()\n"


@pytest.fixture
def project(workspace, model):
    """Returns the tree before, and after an undisturbed run."""
    files = {
        "base.py": model + "\n\ntorch.fx.Graph(Net)\n",
        "child.py": CHILD,
        "more.py": CHILD,
        "notes.txt": "x",
    }
    workspace.add({f"{folder}/{name}": text for name, text in files.items() for folder in ("p", "../q")})
    assert workspace.run("convert", "../q", "--write").exit_code == 0
    assert "ms_compat.py" in workspace.contents("../q")
    return workspace.contents("p"), workspace.contents("../q")


def fail_on_call(monkeypatch, owner, name, number, action):
    real, calls = getattr(owner, name), iter(range(1, 1000))

    def failing(*arguments):
        if next(calls) == number:
            action()
        return real(*arguments)

    monkeypatch.setattr(owner, name, failing)


def raising(error):
    def action():
        raise error

    return action


def test_modes_are_kept(workspace, project):
    os.chmod("p/base.py", 0o751)
    workspace.run("convert", "p", "--output", "copy")
    workspace.run("convert", "p", "--write")
    assert os.stat("p/base.py").st_mode & 0o777 == os.stat("copy/base.py").st_mode & 0o777 == 0o751


def test_a_file_changed_since_it_was_read_is_not_overwritten(workspace, project):
    conversion = convert_paths("p")
    workspace.add({"p/child.py": "edited = True\n"})
    with pytest.raises(WriteError, match=r"child\.py: has changed since it was read"):
        conversion.write()
    assert workspace.contents("p") == project[0] | {"child.py": b"edited = True\n"}


@pytest.mark.parametrize(
    ("trouble", "exit_code", "message"),
    [
        (raising(OSError(errno.ENOSPC, "No space left on device")), 3, "No space left on device"),
        (lambda: signal.raise_signal(signal.SIGINT), 130, "Interrupted"),
        (lambda: signal.raise_signal(signal.SIGTERM), 130, "Interrupted"),
    ],
    ids=["full-disk", "interrupt", "terminate"],
)
def test_trouble_while_staging_changes_nothing(workspace, project, trouble, exit_code, message):
    with pytest.MonkeyPatch.context() as patch:
        fail_on_call(patch, os, "fsync", 2, trouble)
        result = workspace.run("convert", "p", "--write")
    assert (
        result.exit_code == exit_code and message in result.stderr and "Nothing was written" in result.stderr
    )
    assert workspace.contents("p") == project[0]
    workspace.run("convert", "p", "--write")
    assert workspace.contents("p") == project[1]


def test_a_read_only_file_stops_the_write(workspace, project):
    os.chmod("p/child.py", 0o444)
    result = workspace.run("convert", "p", "--write")
    assert result.exit_code == 3 and "p/child.py: is read-only" in result.stderr
    assert workspace.contents("p") == project[0]


def test_an_interrupt_among_the_renames_comes_too_late(workspace, project, monkeypatch):
    fail_on_call(monkeypatch, os, "replace", 3, lambda: signal.raise_signal(signal.SIGINT))
    assert workspace.run("convert", "p", "--write").exit_code == 0
    assert workspace.contents("p") == project[1]


def test_a_failed_rename_is_named_and_finished_by_the_next_run(workspace, project):
    with pytest.MonkeyPatch.context() as patch:
        fail_on_call(patch, os, "replace", 3, raising(OSError(errno.EBUSY, "Busy")))
        result = workspace.run("convert", "p", "--write")
    assert result.exit_code == 3 and "p/more.py: cannot be replaced: Busy" in result.stderr
    workspace.run("convert", "p", "--write")
    assert workspace.contents("p") == project[1]


KILLED = """
import os, sys
from pt2ms.cli import main
real, calls = getattr(os, sys.argv[1]), iter(range(1, 99))
setattr(os, sys.argv[1], lambda *a: os._exit(9) if next(calls) == int(sys.argv[2]) else real(*a))
main(["convert", "p", "--write"])
"""


@pytest.mark.parametrize("moment", ["fsync 2", "replace 1", "replace 4"])
def test_a_killed_run_is_finished_by_the_next(workspace, project, moment):
    assert subprocess.run([sys.executable, "-c", KILLED, *moment.split()]).returncode == 9
    before, after = project
    assert all(workspace.contents("p")[name] in (before[name], after[name]) for name in before)
    workspace.run("convert", "p", "--write")
    assert workspace.contents("p") == after


def test_an_edit_made_after_a_killed_run_is_kept(workspace, project):
    subprocess.run([sys.executable, "-c", KILLED, "replace", "3"])
    workspace.add({"p/base.py": "class Net: ...\n"})
    workspace.run("convert", "p", "--write")
    assert workspace.contents("p").keys() == project[1].keys()
    assert workspace.contents("p")["base.py"] == b"class Net: ...\n"


def test_a_damaged_journal_is_reported(workspace, project):
    workspace.add({f"p/{writing.JOURNAL}": "{"})
    result = workspace.run("convert", "p", "--write")
    assert result.exit_code == 3 and "delete this file" in result.stderr


def test_a_copy_equals_writing_in_place(workspace, project):
    workspace.add({"p/.git/HEAD": "", "p/env/pyvenv.cfg": ""})
    os.mkdir("p/empty")
    for _ in range(2):
        assert workspace.run("convert", "p", "--output", "p/out").exit_code == 0
    assert workspace.contents("p/out") == project[1]
    assert os.path.isdir("p/out/empty") and not os.path.exists("p/out/.git")
    assert workspace.contents("p")["base.py"] == project[0]["base.py"]


def test_a_copy_keeps_links_as_links(workspace, project):
    workspace.add({"data/x": "1"})
    os.symlink("../data", "p/data")
    os.symlink(workspace.root / "p/base.py", "p/alias.py")
    workspace.run("convert", "p", "--output", "deep/out")
    assert os.readlink("deep/out/alias.py") == "base.py"
    assert os.readlink("deep/out/data") == str(workspace.root / "data")


def test_a_copy_does_not_overwrite_other_files(workspace, project):
    workspace.add({"out/notes.txt": "mine", "out/other.txt": "mine"})
    result = workspace.run("convert", "p", "--output", "out")
    assert result.exit_code == 3 and "out/notes.txt: already exists with other content" in result.stderr
    assert workspace.contents("out") == {"notes.txt": b"mine", "other.txt": b"mine"}


def test_a_copy_is_not_written_through_a_link(workspace, model):
    workspace.add({"p/sub/net.py": model, "elsewhere/keep": "", "out/keep": ""})
    os.symlink("../elsewhere", "out/sub")
    assert workspace.run("convert", "p", "--output", "out").exit_code == 3
    assert workspace.contents("elsewhere") == {"keep": b""}
