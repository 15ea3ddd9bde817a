"""The text of `docs/coverage.md`."""

from collections import Counter, defaultdict
from functools import cache

from pt2ms.mappings.table import BUILT_IN
from pt2ms.reports.mappings import Mapping, Outcome, describe
from pt2ms.reports.markdown import code, prose, table

_INTRODUCTION = """# Coverage

What each PyTorch name becomes. `pt2ms explain NAME` shows the exact conditions for one name. This page is
generated from the converter's own tables: `pt2ms explain --coverage > docs/coverage.md`.

| Outcome | Meaning |
| --- | --- |
| plain MindSpore | MindSpore's own spelling. A call that has no exact one is marked. |
| plain or helper | Plain MindSpore where that is exact, and a helper in `ms_compat.py` elsewhere. |
| helper | Always a helper. |
| dropped | It has no meaning on MindSpore and is removed. |
| not converted | It is left and marked `TODO(pt2ms)`, with advice. So is any name that is not on this page. |

`Tensor.*` and `Module.*` are methods and attributes. `nn.Module`, `forward`, `nn.ModuleList` and in-place
writes have [codemods](../transforms/) of their own."""


def coverage_page() -> str:
    groups: dict[str, dict[str, Mapping]] = defaultdict(dict)
    for name in sorted(BUILT_IN.rows, key=lambda name: (name.lower(), name)):
        groups[_section(name.rpartition(".")[0] or name)][name] = describe(BUILT_IN.rows[name])
    groups = dict(sorted(groups.items()))
    counts = [_counts(code(namespace), list(mappings.values())) for namespace, mappings in groups.items()]
    counts.append(_counts("All", [mapping for mappings in groups.values() for mapping in mappings.values()]))
    parts = [_INTRODUCTION, table(["Namespace", *(f"{outcome.value}:" for outcome in Outcome)], counts)]
    for namespace, mappings in groups.items():
        rows = [
            [code(name.removeprefix(f"{namespace}.")), *_targets(mapping), prose(mapping.why)]
            for name, mapping in mappings.items()
        ]
        parts += [f"## {namespace}", table(["Name", "Plain MindSpore", "Helper", "Why"], rows)]
    return "\n\n".join(parts) + "\n"


@cache
def _section(namespace: str) -> str:
    """The namespace, or the nearest above it that holds enough names for a section."""
    while "." in namespace and sum(other.startswith(f"{namespace}.") for other in BUILT_IN.rows) < 10:
        namespace = namespace.rpartition(".")[0]
    return namespace


def _counts(title: str, mappings: list[Mapping]) -> list[object]:
    counts = Counter(mapping.outcome for mapping in mappings)
    return [title, *(counts[outcome] for outcome in Outcome)]


def _targets(mapping: Mapping) -> tuple[str, str]:
    if mapping.outcome in (Outcome.DROPPED, Outcome.LEFT):
        return f"*{mapping.outcome.value}*", ""
    plain = ("unchanged" if spelling == "same" else code(spelling) for spelling in mapping.plain)
    return ", ".join(plain), ", ".join(map(code, mapping.helpers))
