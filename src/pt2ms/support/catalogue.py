"""The definitions in `pt2ms.runtime`, read as text: importing them would need MindSpore."""

import ast
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from pt2ms.support.names import Import, global_names, imports_in

RUNTIME = Path(__file__).parent.parent / "runtime"

_TOP_LEVEL_NAME = re.compile(r"\n(?:(?:def|class) (\w+)|(\w+)(?::| =))")


@dataclass(frozen=True)
class Definition:
    """A top-level function, class or assignment, with the comments above it."""

    name: str
    module: Path
    line: int
    code: str
    docstring: str

    @cached_property
    def _globals(self) -> set[str]:
        return global_names(self.code) - {self.name}

    @cached_property
    def needs(self) -> frozenset[str]:
        """The other definitions that this one uses."""
        definitions, imports = read_module(self.module)
        return frozenset(self._globals & {*definitions, *(i.name for i in imports if _is_internal(i))})

    @cached_property
    def imports(self) -> frozenset[Import]:
        _, imports = read_module(self.module)
        return frozenset(i for i in imports if i.binds in self._globals and not _is_internal(i))


def find_definition(name: str) -> Definition | None:
    for module in _modules_by_name().get(name, ()):
        if found := read_module(module)[0].get(name):
            return found
    return None


def helper_reason(name: str) -> str:
    """Why plain MindSpore will not do: the first paragraph of the helper's docstring.

    An assignment has its comment instead, or failing that the reason of the definition that it is made by.
    """
    if (definition := find_definition(name)) is None:
        return ""
    comments = [line[1:] for line in definition.code.split("\n") if line.startswith("#")]
    reason = " ".join((definition.docstring.partition("\n\n")[0] or " ".join(comments)).split())
    maker = re.match(r"\w+ = (\w+)", definition.code)
    return helper_reason(maker[1]) if not reason and maker and maker[1] in definition.needs else reason


@cache
def module_texts() -> dict[Path, str]:
    return {path: path.read_text(encoding="utf-8") for path in sorted(RUNTIME.rglob("*.py"))}


@cache
def read_module(module: Path) -> tuple[dict[str, Definition], tuple[Import, ...]]:
    text = module_texts()[module]
    lines = text.split("\n")
    body = ast.parse(text, str(module)).body
    definitions = {}
    previous_end = 0
    for node in body:
        start, previous_end = previous_end, node.end_lineno or node.lineno
        if name := defined_name(node):
            code = "\n".join(lines[start:previous_end]).strip("\n")
            docstring = ast.get_docstring(node) if isinstance(node, ast.FunctionDef | ast.ClassDef) else None
            definitions[name] = Definition(name, module, node.lineno, code, docstring or "")
    return definitions, tuple(imports_in(body))


def defined_name(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


@cache
def _modules_by_name() -> dict[str, list[Path]]:
    """Where a name may be defined. Parsing every module to find out would take longer than a conversion."""
    modules: dict[str, list[Path]] = {}
    for path, text in module_texts().items():
        for definition, assignment in _TOP_LEVEL_NAME.findall(text):
            modules.setdefault(definition or assignment, []).append(path)
    return modules


def _is_internal(item: Import) -> bool:
    return item.module.startswith("pt2ms.")
