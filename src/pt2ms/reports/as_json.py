"""The report for programs. `docs/reports.md` lists its fields."""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from pt2ms.output.diff import display_path, unified_diff
from pt2ms.pipeline.results import Change, Conversion, FileResult
from pt2ms.reports.overview import Place, added_helpers, leftovers, rewrites_by_codemod, tally
from pt2ms.sources.requirements import MINDSPORE_REQUIREMENTS

VERSION = 1  # Raised when a field is removed or changes its meaning, not when one is added.


def json_report(conversion: Conversion) -> dict[str, Any]:
    return {
        "version": VERSION,
        "pt2ms": version("pt2ms"),
        "totals": {
            "files": len(conversion.files),
            "changed": sum(file.changed for file in conversion.files),
            "failed": len(conversion.failures),
            **asdict(tally(*conversion.files)),
            "rewrites": rewrites_by_codemod(conversion),
        },
        "files": [_file(file) for file in conversion.files],
        "left": [
            {
                "name": group.name,
                "count": len(group.places),
                "remedies": group.remedies,
                "places": [_place(place) for place in group.places],
            }
            for group in leftovers(conversion)
        ],
        "helpers": [asdict(helper) for helper in added_helpers(conversion)],
        "support_files": [
            {
                "path": display_path(file.path),
                "changed": file.changed,
                "added": list(file.added),
                "unknown": list(file.unknown),
                "forwards_to": file.forwards_to and display_path(file.forwards_to),
            }
            for file in conversion.support_files
        ],
        "failures": [{**asdict(item), "path": display_path(item.path)} for item in conversion.failures],
        "requirements": [
            {**asdict(item), "path": display_path(item.path)} for item in conversion.requirements
        ],
        "mindspore_requirements": list(MINDSPORE_REQUIREMENTS),
        "links": [display_path(path) for path in conversion.links],
    }


def code_diff(change: Change) -> str:
    """A diff to read: in Unicode, and for a notebook of its code and not its JSON."""
    diff = unified_diff(display_path(change.path), change.original.encode(), change.code.encode())
    return diff.decode(errors="replace")


def _file(file: FileResult) -> dict[str, Any]:
    return {
        "path": display_path(file.path),
        "changed": file.changed,
        **asdict(tally(file)),
        "rewrites": dict(sorted(file.rewrites.items())),
        "helpers": sorted(file.helpers),
        "diff": code_diff(file),
    }


def _place(place: Place) -> dict[str, Any]:
    cell, line = place.file.place(place.finding)
    path = display_path(place.file.path)
    return {"path": path, "cell": cell, "line": line, "column": place.finding.column}
