"""The bundler can only be right if the runtime keeps the rules in its `__init__.py`."""

import ast
import builtins
import re
import sys
from collections import Counter
from functools import cache

import pytest

from pt2ms.mappings.table import BUILT_IN
from pt2ms.reports.mappings import describe
from pt2ms.support.bundler import bundle
from pt2ms.support.catalogue import (
    RUNTIME,
    defined_name,
    find_definition,
    helper_reason,
    module_texts,
    read_module,
)
from pt2ms.support.names import bound_names, global_names

MODULES = [path for path in module_texts() if path.name != "__init__.py"]
NAMES = [name for path in MODULES for name in read_module(path)[0]]
IMPORTS = {item for path in MODULES for item in read_module(path)[1]}
ALLOWED_LIBRARIES = {"mindspore", "numpy", "PIL", "safetensors", "scipy", *sys.stdlib_module_names}
ALWAYS_DEFINED = {*dir(builtins), "__class__", "__file__", "__annotations__"}
CLASS_MEMBERS = {  # A class body may read these, and `global_names` cannot tell them from globals.
    defined_name(member)
    for text in module_texts().values()
    for node in ast.parse(text).body
    if isinstance(node, ast.ClassDef)
    for member in node.body
} - {*NAMES, *(item.binds for item in IMPORTS)}

each_module = pytest.mark.parametrize("path", MODULES, ids=lambda path: str(path.relative_to(RUNTIME)))


@cache
def names_in(block):
    """By block, as most bundles share most of theirs."""
    return global_names(block), bound_names(block)


def test_names_are_unique():
    assert [name for name, count in Counter(NAMES).items() if count > 1] == []


def test_names_hide_no_builtin_and_no_import():
    imported = {item.binds for item in IMPORTS if not item.module.startswith("pt2ms")}
    assert set(NAMES) & {*dir(builtins), *imported} == set()


def test_an_imported_name_means_the_same_everywhere():
    meanings = {
        (item.binds, item.module if item.name or item.alias else item.binds, item.name)
        for item in IMPORTS
        if not item.module.startswith("pt2ms")
    }
    counts = Counter(name for name, *_ in meanings)
    assert sorted(meaning for meaning in meanings if counts[meaning[0]] > 1) == []


@each_module
def test_top_level_holds_only_imports_and_definitions(path):
    tree = ast.parse(module_texts()[path], feature_version=(3, 9))
    body = tree.body[1:] if ast.get_docstring(tree) else tree.body
    strays = [
        node.lineno
        for node in body
        if not (defined_name(node) or isinstance(node, ast.Import | ast.ImportFrom))
    ]
    assert strays == []
    assert len([node for node in body if defined_name(node)]) == len(read_module(path)[0]), (
        "a name is redefined"
    )


@each_module
def test_imports_survive_bundling(path):
    tree = ast.parse(module_texts()[path])
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("pt2ms.runtime."):
            assert node in tree.body, f"line {node.lineno}: only the top level may import another module"
            assert all(alias.asname is None and find_definition(alias.name) for alias in node.names)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            modules = (
                [node.module or ""] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
            )
            assert {module.partition(".")[0] for module in modules} <= ALLOWED_LIBRARIES, (
                f"line {node.lineno}"
            )
            is_private = any(module.startswith("mindspore") and "._" in module for module in modules)
            assert path.name == "internals.py" or not is_private, f"line {node.lineno}"


@each_module
def test_each_public_helper_bundled_alone_has_no_undefined_name(path):
    for name in read_module(path)[0]:
        if not name.startswith("_"):
            code = bundle([name]).code.replace("from __future__ import annotations", "")  # Check those too.
            read, bound = zip(*map(names_in, re.split(r"\n\n\n(?=\S)", code)), strict=True)
            undefined = set().union(*read) - set().union(*bound) - ALWAYS_DEFINED
            assert undefined <= CLASS_MEMBERS, f"{name} lacks {undefined - CLASS_MEMBERS}"


def test_every_helper_in_a_table_exists_and_says_why():
    helpers = {helper for row in BUILT_IN.rows.values() for helper in describe(row).helpers}
    assert sorted(name for name in helpers if find_definition(name) is None) == []
    called = {row.helper for row in BUILT_IN.rows.values() if row.helper and row.helper[0] != "_"}
    assert sorted(name for name in called if not helper_reason(name)) == []


def test_everything_bundled_together_runs():
    namespace = type(sys)("ms_compat_of_everything")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, namespace.__name__, namespace)
        exec(compile(bundle(NAMES).code, "ms_compat.py", "exec"), vars(namespace))
    assert set(NAMES) <= set(vars(namespace))
