"""Writes the text of `ms_compat.py`: the helpers that a project uses, and all that they use."""

import ast
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

from pt2ms.findings import SourceError
from pt2ms.support.catalogue import Definition, find_definition
from pt2ms.support.header import render_imports
from pt2ms.support.names import Import, bound_names, global_names, imports_in

Namespaces = Mapping[str, Mapping[str, str]]

_PREAMBLE = '''"""Helpers for code converted from PyTorch, where plain MindSpore behaves differently.

Written by pt2ms, and yours to edit: a later run only adds what is missing.
"""

from __future__ import annotations'''

_NAMESPACE_IMPORTS = (
    Import("math"),
    Import("mindspore"),
    Import("mindspore", "mint"),
    Import("mindspore", "nn"),
    Import("mindspore", "ops"),
    Import("types", "SimpleNamespace"),
)
_HELPER_REFERENCE = re.compile(r"\bms_compat\.(\w+)")


@dataclass(frozen=True)
class Bundle:
    code: str
    added: tuple[str, ...]
    """The requested helpers that the file did not have yet."""
    unknown: tuple[str, ...]
    """Requested names that neither pt2ms nor the existing file defines."""


def bundle(helpers: Iterable[str], namespaces: Namespaces | None = None, existing: str = "") -> Bundle:
    """Make an `ms_compat.py`, or add to the `existing` one without changing what it holds.

    `namespaces` are lookup tables for `getattr(nn, name)`: an expression for each key.
    """
    namespaces = namespaces or {}
    try:
        body, present = ast.parse(existing).body, bound_names(existing)
    except SyntaxError as error:
        raise SourceError(error.msg, error.lineno) from error

    tables = _namespace_statements(namespaces, body, present)
    wanted = {*helpers, *_HELPER_REFERENCE.findall("\n".join(tables))} - present - namespaces.keys()
    unknown = {name for name in wanted if find_definition(name) is None}
    definitions = _in_dependency_order(_with_dependencies(wanted, present))
    tables = [_HELPER_REFERENCE.sub(r"\1", table) for table in tables]

    imports = {item for definition in definitions for item in definition.imports}
    used_by_tables = global_names("\n".join(tables))
    imports.update(item for item in _NAMESPACE_IMPORTS if item.binds in used_by_tables)
    header = render_imports(imports - set(imports_in(body)))
    blocks = [definition.code for definition in definitions] + tables

    if not existing.strip():
        code = "\n\n\n".join([f"{_PREAMBLE}\n\n{header}".rstrip(), *blocks]) + "\n"
    else:
        code = _extend(existing, body, header, blocks) if blocks else existing
    return Bundle(code, tuple(sorted(wanted - unknown)), tuple(sorted(unknown)))


def _with_dependencies(names: Iterable[str], present: set[str]) -> dict[str, Definition]:
    found: dict[str, Definition] = {}
    queue = list(names)
    while queue:
        name = queue.pop()
        if name not in found and name not in present and (definition := find_definition(name)):
            found[name] = definition
            queue += definition.needs
    return found


def _in_dependency_order(definitions: dict[str, Definition]) -> list[Definition]:
    """Each module's definitions keep their order, after those of the modules that it imports."""
    imported: dict[Path, set[Path]] = {}
    for item in definitions.values():
        others = {definitions[name].module for name in item.needs if name in definitions}
        imported.setdefault(item.module, set()).update(others - {item.module})
    graph = {module: sorted(imported[module]) for module in sorted(imported)}
    rank = {module: place for place, module in enumerate(TopologicalSorter(graph).static_order())}
    return sorted(definitions.values(), key=lambda item: (rank[item.module], item.line))


def _namespace_statements(namespaces: Namespaces, body: list[ast.stmt], present: set[str]) -> list[str]:
    statements = []
    for name, entries in sorted(namespaces.items()):
        keys = sorted(entries.keys() - _existing_keys(name, body))
        if name not in present:
            arguments = "".join(f"    {key}={entries[key]},\n" for key in keys)
            statements.append(f"{name} = SimpleNamespace(\n{arguments})")
        elif keys:
            statements.append("\n".join(f"{name}.{key} = {entries[key]}" for key in keys))
    return statements


def _existing_keys(namespace: str, body: list[ast.stmt]) -> set[str | None]:
    keys: set[str | None] = set()
    for node in body:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(keywords=keywords)) if name == namespace:
                keys.update(keyword.arg for keyword in keywords)
            case ast.Assign([ast.Attribute(ast.Name(name), key)]) if name == namespace:
                keys.add(key)
    return keys


def _extend(existing: str, body: list[ast.stmt], header: str, blocks: list[str]) -> str:
    """Put the new imports after the leading ones, and the new definitions at the end."""
    newline = "\r\n" if "\r\n" in existing else "\n"
    lines = io.StringIO(existing if existing.endswith("\n") else existing + newline, newline="").readlines()
    docstring_end = imports_end = 0 if body else len(lines)
    for node in body:
        if node is body[0] and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            docstring_end = imports_end = node.end_lineno or 0
        elif isinstance(node, ast.Import | ast.ImportFrom):
            imports_end = node.end_lineno or 0
        else:
            break
    if header:
        lines.insert(imports_end, f"{header}\n".replace("\n", newline))
    if Import("__future__", "annotations") not in imports_in(body):  # The helpers' annotations need it.
        lines.insert(docstring_end, f"from __future__ import annotations{newline}")
    return "".join(lines) + "".join(f"\n\n{block}\n" for block in blocks).replace("\n", newline)
