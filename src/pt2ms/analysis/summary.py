"""What the rest of a project needs to know about one file. Small enough to send between processes."""

import ast
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pt2ms.analysis.libraries import SUPPORT, needs_torch, root_of
from pt2ms.analysis.scopes import bound_name
from pt2ms.analysis.tree import (
    Function,
    Position,
    dotted_parts,
    last_name,
    start,
    string_of,
    tree_of,
)
from pt2ms.analysis.usage import Usage, buffers, own_attributes, read_usage


class Import(NamedTuple):
    level: int
    module: str
    name: str = ""
    """What `from module import` takes, `*` included; empty for the module itself."""


class Alias(NamedTuple):
    """A top-level `name = other.name`."""

    parts: tuple[str, ...]


@dataclass
class ClassSummary:
    name: str
    line: int
    bases: list[tuple[str, ...]]
    methods: set[str]
    forward: Position | None
    attributes: set[str] = field(default_factory=set)
    """Names that its methods assign on `self`."""
    buffers: set[str] = field(default_factory=set)
    """The names of its buffers, with "" for any whose name is computed."""


@dataclass
class FileSummary:
    path: Path
    text: str
    imports: list[Import] = field(default_factory=list)
    symbols: dict[str, Import | Alias | None] = field(default_factory=dict)
    """Top-level names; None for those that the file defines itself."""
    exported: list[str] | None = None
    classes: list[ClassSummary] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    called: set[str] = field(default_factory=set)
    has_main_guard: bool = False

    @property
    def has_relative_imports(self) -> bool:
        return any(item.level for item in self.imports)

    @property
    def imports_torch(self) -> bool:
        return any(not item.level and needs_torch(f"{item.module}.{item.name}") for item in self.imports)

    @property
    def imports_mindspore(self) -> bool:
        return any(
            root_of(item.module) == "mindspore" or SUPPORT in (item.name, item.module.rpartition(".")[2])
            for item in self.imports
        )


def import_of(statement: ast.AST, alias: ast.alias) -> Import:
    """What the name that `alias` binds refers to."""
    if isinstance(statement, ast.ImportFrom):
        return Import(statement.level, statement.module or "", alias.name)
    return Import(0, alias.name if alias.asname else root_of(alias.name))


def summarize(path: Path, text: str) -> FileSummary:
    tree = tree_of(os.fspath(path), text)
    summary = FileSummary(path, text)
    for alias in tree.all(ast.alias):
        statement = tree.parent[alias]
        item = import_of(statement, alias)
        summary.imports.append(item if item.name else Import(0, alias.name))
        if alias.name != "*" and (
            tree.function_of(alias) is None or bound_name(alias) not in summary.symbols
        ):
            summary.symbols[bound_name(alias)] = item
    _read_top_level(tree.root.body, summary, certain=True)
    summary.called = set(map(last_name, tree.all(ast.Call)))
    classes = {node: _summarize_class(node) for node in tree.all(ast.ClassDef)}
    summary.classes = list(classes.values())
    summary.usage = read_usage(tree)
    for names, field_name in ((own_attributes(tree), "attributes"), (buffers(tree), "buffers")):
        for place, name in names:
            if owner := tree.enclosing(place, ast.ClassDef):
                getattr(classes[owner], field_name).add(name)
    return summary


def _read_top_level(block: list[ast.stmt], summary: FileSummary, certain: bool) -> None:
    """Under `if` or `try`, a definition is usually the fallback for an import, which then wins."""
    define = summary.symbols.__setitem__ if certain else summary.symbols.setdefault
    for statement in block:
        match statement:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                define(name, None)
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                for alias in (alias for alias in aliases if alias.name != "*"):
                    define(bound_name(alias), import_of(statement, alias))
            case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)):
                summary.exported = list(filter(None, map(string_of, items)))
            case ast.AugAssign(ast.Name("__all__")):
                summary.exported = None
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                parts = dotted_parts(value)
                define(name, Alias(parts) if parts and parts[0] != name else None)
            case ast.If(ast.Compare(ast.Name("__name__"))):
                summary.has_main_guard = True
            case ast.If(_, body, orelse) | ast.Try(body, _, orelse):
                handlers = [s for handler in getattr(statement, "handlers", ()) for s in handler.body]
                _read_top_level([*body, *orelse, *handlers], summary, certain=False)


def sets_mode(function: Function) -> bool:
    """Whether a method overrides `Module.train`, and is not a training loop of the same name."""
    if function.name != "train":
        return False
    calls_base = any(last_name(node) == "train" for node in ast.walk(function) if isinstance(node, ast.Call))
    parameters = [parameter.arg for parameter in function.args.args[1:]]
    only_base = any(last_name(node) == "super" for node in ast.walk(function))
    return parameters[:1] == ["mode"] or (calls_base and only_base and len(parameters) <= 1)


def _summarize_class(node: ast.ClassDef) -> ClassSummary:
    bases = [dotted_parts(base.value if isinstance(base, ast.Subscript) else base) for base in node.bases]
    methods = {s.name for s in node.body if isinstance(s, Function) and not sets_mode(s)}
    methods.update(last_name(s.targets[0]) for s in node.body if isinstance(s, ast.Assign))
    forward = next((start(s) for s in node.body if isinstance(s, Function) and s.name == "forward"), None)
    return ClassSummary(node.name, node.lineno, bases, methods, forward)
