"""The findings as text, JSON and SARIF. `docs/check.md` describes each."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pt2ms.checks.catalogue import RULES
from pt2ms.checks.run import CheckResult, Problem
from pt2ms.output.diff import display_path

VERSION = 1  # Of the JSON. Raised when a field is removed or changes its meaning, not when one is added.
_WIDEST_EXCERPT = 160


def as_text(result: CheckResult) -> str:
    blocks = ("\n".join(map(_printable, _lines(problem))) for problem in result.problems)
    return "".join(f"{block}\n\n" for block in blocks).removesuffix("\n")


def _lines(problem: Problem) -> Iterator[str]:
    cell = "" if problem.cell is None else f"cell {problem.cell}:"
    place = f"{display_path(problem.path)}:{cell}{problem.line}:{problem.column}"
    yield f"{place}: {problem.level}: {problem.message} [{problem.name}]"
    indent = len(problem.source) - len(problem.source.lstrip())
    first = max(indent, problem.column - _WIDEST_EXCERPT // 2 if len(problem.source) > _WIDEST_EXCERPT else 0)
    yield "    " + problem.source[first : first + _WIDEST_EXCERPT].rstrip()
    yield "    " + " " * (problem.column - 1 - first) + "^"
    yield f"    MindSpore: {problem.error}"
    yield f"    Remedy: {problem.remedy}"
    if problem.fixed_by:
        yield f"    `{problem.fix_command}` fixes this ({problem.fixed_by})."


def _printable(line: str) -> str:
    """A file's control characters must not reach the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)


def as_json(result: CheckResult) -> str:
    report = {
        "version": VERSION,
        "pt2ms": version("pt2ms"),
        "files": len(result.files),
        "findings": [{**asdict(item), "path": display_path(item.path)} for item in result.problems],
        "failures": [{**asdict(item), "path": display_path(item.path)} for item in result.failures],
    }
    return json.dumps(report, indent=2) + "\n"


def as_sarif(result: CheckResult) -> str:
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "help": {"text": f"MindSpore: {rule.error}\nRemedy: {rule.remedy}"},
            "defaultConfiguration": {"level": rule.level},
        }
        for rule in RULES
    ]
    failures = [
        {"level": "error", "message": {"text": item.message}, "locations": [_location(item.path, {})]}
        for item in result.failures
    ]
    run = {
        "tool": {"driver": {"name": "pt2ms", "version": version("pt2ms"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "results": [_sarif_result(problem) for problem in result.problems],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _sarif_result(problem: Problem) -> dict[str, Any]:
    region = {"startLine": problem.line, "startColumn": problem.column}
    # A notebook's lines count within a cell, which SARIF has no way to say.
    place = "" if problem.cell is None else f"Cell {problem.cell}, line {problem.line}: "
    fix = f" `{problem.fix_command}` fixes this." if problem.fixed_by else ""
    text = f"{place}{problem.message}. MindSpore: {problem.error}. Remedy: {problem.remedy}.{fix}"
    return {
        "ruleId": problem.name,
        "level": problem.level,
        "message": {"text": text.replace("[", r"\[").replace("]", r"\]")},  # Brackets would make links.
        "locations": [_location(problem.path, {} if place else {"region": region})],
        "properties": {"source": problem.source, "fixedBy": problem.fixed_by},
    }


def _location(path: Path, region: dict[str, Any]) -> dict[str, Any]:
    uri = quote(display_path(path), errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}


FORMATS: dict[str, Callable[[CheckResult], str]] = {"text": as_text, "json": as_json, "sarif": as_sarif}
