"""The report for a pull request."""

from collections.abc import Iterator, Sequence

from pt2ms.output.diff import display_path
from pt2ms.pipeline.results import Conversion
from pt2ms.reports import overview
from pt2ms.reports.as_json import code_diff
from pt2ms.reports.markdown import code, fenced, prose, table
from pt2ms.sources.requirements import MINDSPORE_REQUIREMENTS

_MAX_CHARACTERS = 65_000  # GitHub's limit for a description or a comment.
_MAX_ROWS = 60
_MAX_PLACES = 3


def markdown_report(conversion: Conversion) -> str:
    text = "\n\n".join(_sections(conversion))
    diffs = [
        f"{code(display_path(file.path))}\n\n{fenced(code_diff(file), 'diff')}"
        for file in conversion.files
        if file.changed
    ]
    if diffs and len(text) + sum(map(len, diffs)) < _MAX_CHARACTERS - 1000:
        text += "\n\n## Changes\n\n" + _folded("Diffs", "\n\n".join(diffs))
    elif diffs:
        text += "\n\nThe diffs are too long for a pull request's description; the HTML report has them."
    return text + "\n"


def _sections(conversion: Conversion) -> Iterator[str]:
    yield "# Migration from PyTorch to MindSpore"
    share = overview.tally(*conversion.files).converted_share
    yield f"**{share} converted.** {overview.headline(conversion)}"
    if conversion.failures:
        yield "## Could not be converted"
        yield _capped(
            ["File", "Line:", "Cause"],
            [[code(display_path(f.path)), f.line or "", prose(f.message)] for f in conversion.failures],
        )
    if groups := overview.leftovers(conversion):
        yield "## Left to do"
        yield _capped(
            ["What", "Places:", "Remedy", "Where"],
            [[code(g.name), len(g.places), prose(g.remedies[0]), _first_places(g)] for g in groups],
        )
    if conversion.requirements:
        yield "## Dependencies"
        yield f"The converted code needs {' and '.join(map(code, MINDSPORE_REQUIREMENTS))} in place of these."
        yield _capped(
            ["Where", "Package"],
            [[code(f"{display_path(r.path)}:{r.line}"), r.name] for r in conversion.requirements],
        )
    if tallies := [(file, overview.tally(file)) for file in overview.notable_files(conversion)]:
        yield "## Files"
        yield _capped(
            ["File", "Converted:", "Plain:", "Helper:", "Left:"],
            [[code(display_path(f.path)), t.converted_share, t.plain, t.helped, t.left] for f, t in tallies],
        )
    if helpers := overview.added_helpers(conversion):
        yield "## Helpers added to `ms_compat.py`"
        rows = [[code(helper.name), helper.files, prose(helper.reason)] for helper in helpers]
        yield _folded(overview.plural(len(rows), "helper"), _capped(["Helper", "Files:", "Why"], rows))


def _first_places(group: overview.Leftover) -> str:
    places = list(dict.fromkeys(map(str, group.places)))
    return ", ".join(map(code, places[:_MAX_PLACES])) + (", ..." if len(places) > _MAX_PLACES else "")


def _capped(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    more = (
        f"\n\nAnd {len(rows) - _MAX_ROWS:,} more, in the HTML and JSON reports."
        if len(rows) > _MAX_ROWS
        else ""
    )
    return table(heading, rows[:_MAX_ROWS]) + more


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{content}\n\n</details>"
