"""The report as one page that needs no other file, no network and no script."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import islice
from pathlib import Path
from string import Template

from pt2ms.output.diff import display_path
from pt2ms.pipeline.results import Conversion, FileResult
from pt2ms.reports import overview
from pt2ms.reports.overview import plural
from pt2ms.reports.side_by_side import diff_rows
from pt2ms.sources.requirements import MINDSPORE_REQUIREMENTS

# Beyond these a browser takes too long to open the page.
_MAX_DIFF_ROWS = 60_000
_MAX_PLACES = 100

_DIFF_COLUMNS = '<col class="number"><col>' * 2


def html_report(conversion: Conversion) -> str:
    files = overview.notable_files(conversion)
    anchors = {file.path: f"file-{number}" for number, file in enumerate(files)}
    sections = {
        "Could not be converted": _failures(conversion),
        "Left to do": _left(conversion, anchors),
        "Dependencies": _requirements(conversion),
        "Files": "".join(_files(files, anchors)),
        "Helpers": _helpers(conversion),
    }
    shown = [(title, title.split()[0].lower(), content) for title, content in sections.items() if content]
    total = overview.tally(*conversion.files)
    return Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8")).substitute(
        project=escape(conversion.top.name),
        share=total.converted_share,
        headline=escape(overview.headline(conversion)),
        bar=_bar(total),
        navigation="".join(f'<a href="#{key}">{title}</a>' for title, key, _ in shown),
        sections="\n".join(f'<h2 id="{key}">{title}</h2>\n{content}' for title, key, content in shown),
    )


def _failures(conversion: Conversion) -> str:
    rows = [[_code(display_path(f.path)), f.line or "", escape(f.message)] for f in conversion.failures]
    return _table(["File", "Line", "Cause"], rows)


def _left(conversion: Conversion, anchors: dict[Path, str]) -> str:
    rows = []
    for group in overview.leftovers(conversion):
        links = [
            f'<a href="#{anchors[p.file.path]}">{escape(str(p))}</a>' for p in group.places[:_MAX_PLACES]
        ]
        if len(group.places) > _MAX_PLACES:
            links.append(f"and {len(group.places) - _MAX_PLACES:,} more, listed under their files")
        where = f"<details><summary>Where</summary>{'<br>'.join(links)}</details>" if links[1:] else links[0]
        remedies = "<br>".join(map(_prose, group.remedies[:3]))
        rows.append(
            [_code(group.name), f"{len(group.places):,}", f'{remedies}<div class="where">{where}</div>']
        )
    return _table(["What", "Places", "Remedy"], rows)


def _requirements(conversion: Conversion) -> str:
    rows = [[_code(display_path(r.path)), r.line, _code(r.name)] for r in conversion.requirements]
    needed = " and ".join(map(_code, MINDSPORE_REQUIREMENTS))
    introduction = f"<p>These were not changed. The converted code needs {needed} in their place.</p>"
    return introduction + _table(["File", "Line", "Package"], rows) if rows else ""


def _helpers(conversion: Conversion) -> str:
    rows = [[_code(h.name), f"{h.files:,}", _prose(h.reason)] for h in overview.added_helpers(conversion)]
    homes = ", ".join(_code(display_path(file.path)) for file in conversion.support_files if file.added)
    introduction = f"<p>Added to {homes}, where plain MindSpore would behave differently.</p>"
    return introduction + _table(["Helper", "Files", "Why"], rows) if rows else ""


def _files(files: Sequence[FileResult], anchors: dict[Path, str]) -> Iterator[str]:
    if files:
        titles = "".join(
            f"<span>{title}</span>" for title in ("File", "", "Converted", "Plain", "Helper", "Left")
        )
        yield f'<div class="row titles">{titles}</div>\n'
    budget = _MAX_DIFF_ROWS
    for file in files:
        rows = list(islice(diff_rows(file), budget)) if budget else []
        budget -= len(rows)
        tally = overview.tally(file)
        figures = (tally.converted_share, f"{tally.plain:,}", f"{tally.helped:,}", f"{tally.left:,}")
        yield (
            f'<details class="file"><summary class="row">{_code(display_path(file.path))}{_bar(tally)}'
            f"{''.join(f'<span>{figure}</span>' for figure in figures)}</summary>"
            f'<div id="{anchors[file.path]}" class="content">{_findings(file)}'
        )
        if rows:
            yield f'<table class="diff">{_DIFF_COLUMNS}{"".join(rows)}</table>'
        if not budget:
            yield (
                f"<p>The page stops showing diffs after {plural(_MAX_DIFF_ROWS, 'line')}. "
                "A report on this file or its folder alone shows the rest.</p>"
            )
        yield "</div></details>\n"


def _findings(file: FileResult) -> str:
    items = []
    for finding in file.findings:
        cell, line = file.place(finding)
        place = f"Cell {cell}, line {line}" if cell else f"Line {line}"
        items.append(f"<li>{place}: {_code(finding.name)} {_prose(finding.message)}</li>")
    return f"<ul>{''.join(items)}</ul>" if items else ""


def _bar(tally: overview.Tally) -> str:
    parts = "".join(
        f'<i class="{kind}" style="flex:{count}"></i>' for kind, count in vars(tally).items() if count
    )
    return f'<span class="bar">{parts}</span>'


def _table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = "\n".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    titles = "".join(f"<th>{title}</th>" for title in heading)
    return f'<table class="list"><tr>{titles}</tr>\n{body}</table>' if body else ""


def _code(text: str) -> str:
    return f"<code>{escape(text)}</code>"


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
