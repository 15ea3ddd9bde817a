"""Converts and runs the examples in the top-level `transforms/` pages.

Under a heading, `python before` blocks are files and `python after` blocks are what they become; a word after
`before` names the file, and `graph` in its place asks for graph mode. The last file sets `result`, on which
both frameworks must agree. With PT2MS_UPDATE=1 the `after` blocks are written instead of compared.
"""

import importlib
import os
import re
import sys
from pathlib import Path

import pytest
from harness import assert_close

import pt2ms

PAGES = Path(__file__).parents[2] / "transforms"
BLOCK = re.compile(r"```python (before|after) ?(\S*)\n(.*?)```\n", re.DOTALL)
EXAMPLES = [
    pytest.param(page, section, id=f"{page.stem}: {section.partition(chr(10))[0]}")
    for page in sorted(PAGES.glob("*.md"))
    for section in page.read_text().split("\n## ")
    if BLOCK.search(section)
]


def file_name(label):
    return label if label.endswith(".py") else "example.py"


def blocks(section, side):
    return {label: code for kind, label, code in BLOCK.findall(section) if kind == side}


def write(folder, files):
    folder.mkdir()
    for label, code in files.items():
        (folder / file_name(label)).write_text(code)
    return folder


def converted(folder, labels, **settings):
    mode = "graph" if "graph" in labels else "pynative"
    conversion = pt2ms.convert_paths(folder, mode=mode, **settings)
    assert not conversion.failures
    code = {result.path.name: result.code for result in conversion.files}
    support = {file.path.name: file.code for file in conversion.support_files}
    return {label: code[file_name(label)] for label in labels}, support


def result_of(folder, labels, monkeypatch):
    names = [file_name(label).removesuffix(".py") for label in labels]
    with monkeypatch.context() as patch:
        patch.syspath_prepend(folder)
        try:
            return importlib.import_module(names[-1]).result
        finally:
            for name in (*names, "ms_compat"):
                sys.modules.pop(name, None)


@pytest.mark.parametrize(("page", "section"), EXAMPLES)
def test_example(page, section, tmp_path, monkeypatch):
    before = blocks(section, "before")
    after, support = converted(write(tmp_path / "before", before), before)
    if os.environ.get("PT2MS_UPDATE"):
        kept = BLOCK.sub(lambda block: "" if block[1] == "after" else block[0], section).rstrip("\n")
        shown = "".join(
            f"\n\n```python {f'after {label}'.strip()}\n{code}```" for label, code in after.items()
        )
        page.write_text(page.read_text().replace(section, f"{kept}{shown}\n"))
    else:
        assert after == blocks(section, "after")
    assert converted(write(tmp_path / "after", after | support), after)[0] == after
    got = result_of(tmp_path / "after", after, monkeypatch)
    if any("import torch" in code or "from torch" in code for code in before.values()):
        assert_close(result_of(tmp_path / "before", before, monkeypatch), got)
    else:  # A port that was begun by hand fails as it stands, and checks its own result.
        assert got is True
        with pytest.raises((AttributeError, TypeError, ValueError)):
            result_of(tmp_path / "before", before, monkeypatch)


@pytest.mark.parametrize(("page", "section"), EXAMPLES)
def test_codemod_works_alone(page, section, tmp_path):
    before = blocks(section, "before")
    select = ["module-to-cell", "imports"] if page.stem == "imports" else [page.stem]
    once, _ = converted(write(tmp_path / "before", before), before, select=select)
    assert converted(write(tmp_path / "once", once), once, select=select)[0] == once


def test_each_codemod_has_a_page_with_an_example():
    assert {example.values[0].stem for example in EXAMPLES} == {codemod.name for codemod in pt2ms.CODEMODS}
