"""The figures that the summary and every report share."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from pt2ms.findings import Finding
from pt2ms.output.diff import display_path
from pt2ms.pipeline.results import Conversion, FileResult
from pt2ms.support.catalogue import helper_reason


@dataclass(frozen=True)
class Tally:
    plain: int
    helped: int
    left: int

    @property
    def rewrites(self) -> int:
        return self.plain + self.helped

    @property
    def converted_share(self) -> str:
        """Rounded down, so that 100% means that nothing is left."""
        total = self.rewrites + self.left
        return f"{1000 * self.rewrites // total / 10:g}%" if total else "100%"


@dataclass(frozen=True)
class Place:
    file: FileResult
    finding: Finding

    def __str__(self) -> str:
        return self.label(self.file.path)

    def label(self, path: Path) -> str:
        cell, line = self.file.place(self.finding)
        return f"{display_path(path)}:{f'cell {cell}:' if cell else ''}{line}"


@dataclass(frozen=True)
class Leftover:
    """Every place where one name is left."""

    name: str
    places: list[Place]

    @property
    def remedies(self) -> list[str]:
        return [
            message for message, _ in Counter(place.finding.message for place in self.places).most_common()
        ]


def tally(*files: FileResult) -> Tally:
    return Tally(
        sum(file.plain for file in files),
        sum(file.helped for file in files),
        sum(len(file.findings) for file in files),
    )


def leftovers(conversion: Conversion) -> list[Leftover]:
    """The most frequent first."""
    places: dict[str, list[Place]] = defaultdict(list)
    for file in conversion.files:
        for finding in file.findings:
            places[finding.name].append(Place(file, finding))
    return [
        Leftover(name, places[name]) for name in sorted(places, key=lambda name: (-len(places[name]), name))
    ]


def rewrites_by_codemod(conversion: Conversion) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for file in conversion.files:
        counts.update(file.rewrites)
    return dict(sorted((+counts).items(), key=lambda item: (-item[1], item[0])))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class Helper:
    name: str
    reason: str
    files: int
    """How many converted files use it."""


def added_helpers(conversion: Conversion) -> list[Helper]:
    """The most used first."""
    uses = Counter(name for file in conversion.files for name in file.helpers)
    names = {name for file in conversion.support_files for name in file.added}
    return [
        Helper(name, helper_reason(name), uses[name]) for name in sorted(names, key=lambda n: (-uses[n], n))
    ]


def notable_files(conversion: Conversion) -> list[FileResult]:
    """The files that change or have something left, those with most left first."""
    files = (file for file in conversion.files if file.changed or file.findings)
    return sorted(files, key=lambda file: -len(file.findings))


def headline(conversion: Conversion) -> str:
    total = tally(*conversion.files)
    changed = sum(file.changed for file in conversion.files)
    failed = (
        f" {plural(len(conversion.failures), 'file')} could not be converted." if conversion.failures else ""
    )
    return (
        f"{changed:,} of {plural(len(conversion.files), 'file')} changed, "
        f"in {plural(total.rewrites, 'rewrite')}: {total.plain:,} to plain MindSpore "
        f"and {total.helped:,} through a helper. "
        f"{plural(total.left, 'place')} left to finish by hand.{failed}"
    )
