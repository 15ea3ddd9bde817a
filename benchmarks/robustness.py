"""Converts whole source trees in memory, and checks what must hold for any input.

    python benchmarks/robustness.py FOLDER... [--unchanged]

No file fails, every output compiles, no undefined name appears, no comment is lost, and a second run changes
nothing. With --unchanged, the first run must change nothing either.
"""

import argparse
import ast
import collections
import contextlib
import gc
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import tokenize
from pathlib import Path

import pt2ms


def comments(code: str) -> list[str]:
    tokens = tokenize.generate_tokens(io.StringIO(code, newline=None).readline)
    return [token.string.rstrip() for token in tokens if token.type == tokenize.COMMENT]


def undefined_names(folder: Path, rules: str = "F821") -> set[tuple[str, str]]:
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", rules]
    output = subprocess.run([*command, "--output-format", "json", folder], capture_output=True).stdout
    found = (item for item in json.loads(output) if item["code"] in rules)
    return {(os.path.relpath(item["filename"], folder), item["message"].split("`")[1]) for item in found}


def newly_undefined(folder: Path, copy: Path) -> list[tuple[str, str]]:
    """A star import hides names that were undefined all along; those that it did provide count."""
    new = undefined_names(copy) - undefined_names(folder)
    hidden = new & undefined_names(folder, "F405")
    return sorted(new - {(file, name) for file, name in hidden if name not in starred_names(folder / file)})


def starred_names(path: Path) -> dict[str, object]:
    names: dict[str, object] = {}
    for package in re.findall(r"from (torch(?:\.[\w.]+)?) import \*", path.read_text()):
        with contextlib.suppress(ImportError):
            exec(f"from {package} import *", names)
    return names


def lost_comments(result: pt2ms.FileResult) -> list[str]:
    kept = "\n".join(comments(result.code))
    return [
        text for text, n in collections.Counter(comments(result.original)).items() if kept.count(text) < n
    ]


def is_python(path: Path) -> bool:
    try:
        ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return False
    return True


def check(folder: Path, unchanged: bool) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, folder.name)
        gc.set_threshold(1_000_000, 2, 2)  # As the command line does.
        began = time.perf_counter()
        first = pt2ms.convert_paths(folder, output=copy, jobs=2)
        seconds = time.perf_counter() - began
        first.write()
        changed = [result for result in first.files if result.code != result.original]
        refused = [failure for failure in first.failures if not is_python(failure.path)]
        faults = [f"failed: {failure}" for failure in first.failures if failure not in refused]
        faults += [f"changed: {result.path}" for result in changed if unchanged]
        for result in changed:
            compile(result.code, result.path, "exec", dont_inherit=True)
            faults += [f"lost comment: {result.path}: {text}" for text in lost_comments(result)]
        faults += [f"undefined: {pair}" for pair in newly_undefined(folder, copy)]
        second = pt2ms.convert_paths(copy, jobs=2)
        faults += [f"second run: {r.diff.decode()[:900]}" for r in second.files if r.code != r.original]
    for fault in faults[:25]:
        print(fault)
    plain, helped = (sum(getattr(result, kind) for result in changed) for kind in ("plain", "helped"))
    print(
        f"{folder.name}: {sum(result.original.count(chr(10)) for result in first.files):,} lines in",
        f"{seconds:.1f} s, {len(changed)} files changed, {len(refused)} not valid Python,",
        f"{plain / max(plain + helped, 1):.1%} of {plain + helped:,} rewrites plain,",
        f"{sum(len(result.findings) for result in first.files):,} marks, {len(faults)} faults",
    )
    return len(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--unchanged", action="store_true")
    options = parser.parse_args()
    sys.exit(bool(sum(check(folder.resolve(), options.unchanged) for folder in options.folders)))
