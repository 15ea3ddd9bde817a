import difflib
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pt2ms import convert_paths
from pt2ms.output import diff
from pt2ms.output.diff import hunks, unified_diff

BODY = """\
import torch
from torch import nn

class Net(nn.Module):  # 模型
    def forward(self, x):
        return torch.fx.Graph(x)
"""
AWKWARD = {
    "crlf.py": BODY.replace("\n", "\r\n").encode(),
    "mixed.py": BODY.replace("\n", "\r\n", 2).encode(),
    "cr.py": BODY.replace("\n", "\r").encode(),
    "bom.py": BODY.encode("utf-8-sig"),
    "gbk.py": ("# coding: gbk\n" + BODY).encode("gbk"),
    "tabs.py": BODY.replace("    ", "\t").encode(),
    "feed.py": BODY.replace("\n\nclass", "\n\f\nclass").replace("模型", "a\u2028b").encode(),
    "unended.py": BODY.rstrip().encode(),
    "a folder/my net.py": BODY.encode(),
    "模型/网络.py": BODY.encode(),
    'odd"\t\\name.py': BODY.encode(),
}


@pytest.mark.parametrize("tool", [["git", "apply"], ["patch", "-p1", "-F0"]], ids=" ".join)
def test_applying_the_diff_gives_the_bytes_that_writing_gives(workspace, tool):
    if not shutil.which(tool[0]):
        pytest.skip(f"{tool[0]} is not installed")
    workspace.add({f"{folder}/{name}": data for name, data in AWKWARD.items() for folder in "ab"})
    workspace.run("convert", "b", "--write")
    patch = workspace.run("convert", "./a").stdout_bytes
    subprocess.run(tool, input=patch, check=True, capture_output=True)
    assert workspace.contents("a") == workspace.contents("b")
    assert all(b"construct" in workspace.contents("a")[name] for name in AWKWARD)


def test_encodings_and_line_ends_survive(workspace):
    workspace.add(AWKWARD)
    after = {file.path.name: file.after for file in convert_paths(".").files}
    plain = after["my net.py"].decode()
    assert after["crlf.py"] == plain.replace("\n", "\r\n").encode()
    assert after["bom.py"] == plain.encode("utf-8-sig")
    assert after["gbk.py"] == ("# coding: gbk\n" + plain).encode("gbk")
    assert after["tabs.py"] == plain.replace("    ", "\t").encode()
    assert after["unended.py"] == plain.rstrip().encode()


def test_the_format():
    assert unified_diff("a b.py", b"x\ny", b"x\nz\n") == (
        b"--- a/a b.py\t\n+++ b/a b.py\t\n@@ -1,2 +1,2 @@\n x\n-y\n\\ No newline at end of file\n+z\n"
    )
    assert unified_diff("new.py", None, b"x\n") == b"--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+x\n"
    assert unified_diff("same.py", b"x\n", b"x\n") == b""


lines = st.lists(st.integers(0, 30).map(lambda number: b"%d\n" % number), max_size=250)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(lines, lines)
def test_the_hunks_turn_old_into_new(old, new):
    rebuilt, position = [], 0
    for hunk in hunks(old, new):
        for tag, old_start, old_end, new_start, new_end in hunk:
            assert old_start >= position
            assert tag != "equal" or old[old_start:old_end] == new[new_start:new_end]
            rebuilt += old[position:old_start] + new[new_start:new_end]
            position = old_end
    assert rebuilt + old[position:] == new


@pytest.mark.parametrize("distinct", [20_000, 7])
def test_difflib_never_sees_a_long_stretch(monkeypatch, distinct):
    def bounded(junk, old, new):
        assert len(old) * len(new) <= 101**2
        return difflib.SequenceMatcher(junk, old, new)

    monkeypatch.setattr(diff, "SequenceMatcher", bounded)
    old = [b"line %d\n" % (number % distinct) for number in range(20_000)]
    new = [b"changed\n" if number % 2 else line for number, line in enumerate(old)]
    assert unified_diff("big.py", b"".join(old), b"".join(new)).count(b"\n+changed") == 10_000
