"""Writes a report in the format that its name asks for."""

import json
from pathlib import Path

from pt2ms.pipeline.results import Conversion
from pt2ms.reports.as_html import html_report
from pt2ms.reports.as_json import json_report
from pt2ms.reports.as_markdown import markdown_report


def render_report(conversion: Conversion, suffix: str) -> str:
    """`suffix` is `.json`, `.md` or `.html`."""
    match suffix.lower():
        case ".json":
            return json.dumps(json_report(conversion), indent=2, ensure_ascii=False) + "\n"
        case ".md":
            return markdown_report(conversion)
        case ".html":
            return html_report(conversion)
    raise ValueError(f"no report format is called {suffix!r}")


def write_report(conversion: Conversion, path: Path) -> None:
    text = render_report(conversion, path.suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(errors="backslashreplace"))  # File names need not be valid Unicode.
