"""Where, in the whole project, a function or a class is named."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.index import ProjectIndex
from pt2ms.analysis.inference import Inference
from pt2ms.analysis.modules import Symbol
from pt2ms.analysis.tree import Function

Mention = tuple[Inference, ast.expr]


@lru_cache(maxsize=1)
def _importers(index: ProjectIndex) -> dict[str, list[str]]:
    """The files that import each path, and each name."""
    found: dict[str, list[str]] = {}
    for path, summary in index.modules.summaries.items():
        for key in (*index.modules.edges[path], *{item.name for item in summary.imports}):
            found.setdefault(key, []).append(path)
    return found


def _files_with(file: Inference, pattern: str, paths: list[str]) -> Iterator[Inference]:
    summaries, search = file.index.modules.summaries, re.compile(pattern).search
    return (file.in_file(path) for path in dict.fromkeys(paths) if search(summaries[path].text))


def relatives(file: Inference, ref: ClassRef) -> list[ClassRef]:
    """The classes whose methods may see an instance of this one as `self`."""
    classes = file.index.classes
    heirs = (ref, *classes.descendants(ref))
    return list(dict.fromkeys(member for heir in heirs for member in classes.lineage(heir)))


def mentions_of(file: Inference, definition: Function | ast.ClassDef) -> Iterator[Mention]:
    """Those in its own file come first, so that a search can often stop before it parses another."""
    name, scope = definition.name, file.scopes.scope_of(definition)
    if isinstance(scope, ast.ClassDef):
        yield from member_mentions(file, ClassRef(file.path, scope.lineno), name)
        return
    if variable := file.scopes.variables(name).get(scope):
        yield from ((file, load) for load in variable.loads)
    if scope is file.tree.root:
        importers = _importers(file.index)
        for other in _files_with(
            file, rf"{name}\b", [*importers.get(file.path, ()), *importers.get(name, ())]
        ):
            for node in (*other.tree.names.get(name, ()), *other.tree.attributes.get(name, ())):
                if other.names.target(node) == Symbol(file.path, name):
                    yield other, node


def member_mentions(file: Inference, ref: ClassRef, name: str) -> Iterator[tuple[Inference, ast.Attribute]]:
    """Each `x.name` where `x` is known to be of the class, or of a relative."""
    family = relatives(file, ref)
    own = dict.fromkeys([ref.path, *(member.path for member in family)])
    users = [path for path in _importers(file.index).get(ref.path, ()) if path not in own]
    # Outside the family, `self.name` is another class's.
    for other in chain(
        _files_with(file, rf"\.{name}\b", [*own]), _files_with(file, rf"\.{name}\b(?<!\bself\.{name})", users)
    ):
        for node in other.tree.attributes.get(name, ()):
            if other.kind(node.value).target in family:
                yield other, node
