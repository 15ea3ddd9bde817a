"""The closing summary of `pt2ms convert`, styled for a terminal."""

from collections.abc import Iterator, Sequence

from click import style

from pt2ms.findings import MARK
from pt2ms.output.diff import display_path
from pt2ms.pipeline.results import Conversion
from pt2ms.reports.overview import leftovers, plural, rewrites_by_codemod, tally
from pt2ms.sources.requirements import MINDSPORE_REQUIREMENTS

_MAX_NAMES = 30
_MAX_PLACES = 8


def summary(conversion: Conversion, is_written: bool) -> str:
    sections = (
        _left(conversion),
        _requirements(conversion),
        _links(conversion),
        _failures(conversion),
        _totals(conversion, is_written),
    )
    return "\n\n".join(text for section in sections if (text := "\n".join(section)))


def _left(conversion: Conversion) -> Iterator[str]:
    groups = leftovers(conversion)
    if groups:
        yield style(f"Left for you, marked {MARK} in the converted code:", bold=True)
    for group in groups[:_MAX_NAMES]:
        yield f"  {style(group.name, fg='yellow')} ({len(group.places)}): {group.remedies[0]}"
        labels = (place.label(conversion.destination(place.file)) for place in group.places)
        yield f"    {_some(list(dict.fromkeys(labels)))}"
    if len(groups) > _MAX_NAMES:
        yield f"  and {len(groups) - _MAX_NAMES} more names; --report FILE lists them all."
    for file in conversion.support_files:
        if file.unknown:
            yield f"Define these in {display_path(file.path)}, as pt2ms has none: {', '.join(file.unknown)}"


def _requirements(conversion: Conversion) -> Iterator[str]:
    if conversion.requirements:
        yield style("Dependencies on PyTorch, which were not changed:", bold=True)
        yield "  " + _some([f"{display_path(r.path)}:{r.line} ({r.name})" for r in conversion.requirements])
        yield f"  The converted code needs instead: {'  '.join(MINDSPORE_REQUIREMENTS)}"


def _links(conversion: Conversion) -> Iterator[str]:
    if conversion.links:
        yield f"Links out of the tree, not followed: {_some([*map(display_path, conversion.links)])}"


def _failures(conversion: Conversion) -> Iterator[str]:
    for failure in conversion.failures:
        yield f"{style('error:', fg='red', bold=True)} {failure}"


def _totals(conversion: Conversion, is_written: bool) -> Iterator[str]:
    total = tally(*conversion.files)
    changed = sum(file.changed for file in conversion.files)
    if not (conversion.files or conversion.failures):
        yield "No Python file or notebook was found, other than ignored and excluded ones."
        return
    if total.rewrites:
        counts = ", ".join(f"{name} {count:,}" for name, count in rewrites_by_codemod(conversion).items())
        yield f"{plural(total.rewrites, 'rewrite')}, {total.plain:,} of them to plain MindSpore ({counts})."
    if support := [file for file in conversion.support_files if file.added]:
        counts = _some(
            [f"{len(file.added)} in {display_path(conversion.destination(file))}" for file in support]
        )
        yield f"New helpers: {counts}."
    parts = [
        f"{plural(changed, 'file')} {'converted' if is_written else 'would change'}",
        f"{len(conversion.files) - changed:,} unchanged",
        *([f"{len(conversion.failures):,} could not be converted"] if conversion.failures else []),
    ]
    left = (
        f"{plural(total.left, 'place')} left to finish by hand"
        if total.left
        else "nothing left to do by hand"
    )
    yield style(f"{', '.join(parts)}{f'; {left}' if total.left or changed else ''}.", bold=True)


def _some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MAX_PLACES:,} more" if len(items) > _MAX_PLACES else ""
    return ", ".join(items[:_MAX_PLACES]) + more
