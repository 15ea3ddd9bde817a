"""The project's class hierarchy, and which of its classes are modules."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from pt2ms.analysis.libraries import FRAMEWORK, SUPPORT, needs_torch, root_of
from pt2ms.analysis.modules import Modules, Symbol
from pt2ms.analysis.summary import ClassSummary
from pt2ms.mappings.table import BUILT_IN

_FOREIGN_MODULE_ENDINGS = ("Module", "Model", "ModelMixin", "Block", "Layer", "Head", "Passing", "Net")


class ClassRef(NamedTuple):
    path: str
    line: int


class Family(Enum):
    TORCH = "a torch.nn.Module"
    CELL = "already a mindspore.nn.Cell"
    MIXIN = "no module itself, but a base of one"
    OTHER = "no module"


def outside_family(name: str) -> Family:
    root, last = root_of(name), name.rpartition(".")[2]
    if root == SUPPORT:
        return Family.CELL if BUILT_IN.is_layer(name) else Family.OTHER
    if root == "mindspore":
        return Family.CELL if ".nn." in name and last[0].isupper() else Family.OTHER
    if root in FRAMEWORK:
        under_nn = name.startswith(("torch.nn.", "torchvision.models.")) and last.lstrip("_")[:1].isupper()
        is_module = BUILT_IN.is_layer(name) or (under_nn and BUILT_IN.get(name) is None)
    else:
        is_module = needs_torch(name) and last.endswith(_FOREIGN_MODULE_ENDINGS)
    return Family.TORCH if is_module else Family.OTHER


class Classes:
    def __init__(self, modules: Modules) -> None:
        self.summaries: dict[ClassRef, ClassSummary] = {}
        self._named: dict[Symbol, list[ClassRef]] = {}
        for path, file in modules.summaries.items():
            for summary in file.classes:
                self.summaries[ref := ClassRef(path, summary.line)] = summary
                self._named.setdefault(Symbol(path, summary.name), []).append(ref)
        self.bases = {
            ref: [self._base(modules, ref, parts) for parts in summary.bases]
            for ref, summary in self.summaries.items()
        }
        self._children: dict[ClassRef | str, list[ClassRef]] = {}
        for ref, bases in self.bases.items():
            for base in bases:
                self._children.setdefault(base, []).append(ref)
        self._families: dict[ClassRef, Family] = {}
        for family in (Family.CELL, Family.TORCH):
            roots = [b for b in self._children if isinstance(b, str) and outside_family(b) is family]
            self._families.update(dict.fromkeys(self._reach(roots, self._subclasses), family))
        for ref in self._reach(list(self._families), self._superclasses):
            self._families.setdefault(ref, Family.MIXIN)

    def _base(self, modules: Modules, ref: ClassRef, parts: tuple[str, ...]) -> ClassRef | str:
        if not parts:
            return ""
        earlier = [r for r in self._named.get(Symbol(ref.path, parts[0]), ()) if r.line < ref.line]
        if earlier and len(parts) == 1:
            return max(earlier)
        target = modules.resolve(ref.path, parts)
        # A class further down, or this very one as in `class Linear(Linear)`, hides an import only later.
        if target == Symbol(ref.path, parts[0]) and target in self._named:
            imports = [item for item in modules.summaries[ref.path].imports if item.name == parts[0]]
            target = modules.imported(ref.path, imports[-1]) if imports else None
        if target is None:
            starred = (".".join((star, *parts)) for star in modules.outside_stars(ref.path))
            return next((name for name in starred if BUILT_IN.get(name) or BUILT_IN.is_layer(name)), "")
        if isinstance(target, str):
            return BUILT_IN.canonical(target)
        return max(self._named.get(target, ()), default="")

    def _subclasses(self, ref: ClassRef | str) -> list[ClassRef]:
        return self._children.get(ref, [])

    def _superclasses(self, ref: ClassRef | str) -> list[ClassRef]:
        return [base for base in self.bases[ref] if not isinstance(base, str)]  # type: ignore[index]

    @staticmethod
    def _reach(
        origins: Sequence[ClassRef | str], step: Callable[[ClassRef | str], list[ClassRef]]
    ) -> Iterator[ClassRef]:
        """Depth first and left to right, which is the lookup order wherever there is no diamond."""
        pending = [ref for origin in reversed(origins) for ref in reversed(step(origin))]
        seen = set()
        while pending:
            if (ref := pending.pop()) not in seen:
                seen.add(ref)
                yield ref
                pending += reversed(step(ref))

    def named(self, symbol: Symbol) -> ClassRef | None:
        """The class of that name, if the file has just one."""
        refs = self._named.get(symbol, ())
        return refs[0] if len(refs) == 1 else None

    def family(self, ref: ClassRef) -> Family:
        return self._families.get(ref, Family.OTHER)

    def lineage(self, ref: ClassRef) -> Iterator[ClassRef]:
        """The class, then its bases in the project."""
        yield ref
        yield from self._reach([ref], self._superclasses)

    def descendants(self, ref: ClassRef) -> Iterator[ClassRef]:
        return self._reach([ref], self._subclasses)

    def outside_bases(self, ref: ClassRef) -> Iterator[str]:
        return (base for member in self.lineage(ref) for base in self.bases[member] if isinstance(base, str))

    def definer(self, ref: ClassRef, method: str) -> ClassRef | None:
        return next(
            (member for member in self.lineage(ref) if method in self.summaries[member].methods), None
        )
