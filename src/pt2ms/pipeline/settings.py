"""The keyword arguments that the library's functions share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Literal, TypedDict

import libcst

from pt2ms.engine.codemod import Codemod
from pt2ms.engine.options import Mode, Options
from pt2ms.mappings.row import Row
from pt2ms.sources.config import UsageError
from pt2ms.transforms import CODEMODS


class Settings(TypedDict, total=False):
    select: Sequence[str]
    """The names of the codemods to run; all if empty."""
    ignore: Sequence[str]
    """The names of codemods to leave out."""
    mode: Literal["pynative", "graph"]
    codemods: Sequence[Codemod]
    """Your own, which run before the built-in ones."""
    rows: Mapping[str, Row]
    """Your own mappings, which take precedence over the built-in ones."""
    transformers: Sequence[Callable[[], libcst.CSTTransformer]]
    """Each makes a transformer for one file, which then sees the converted module."""


def make_options(settings: Settings) -> Options:
    if unknown := settings.keys() - Settings.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    mode = checked_mode(settings.get("mode", "pynative"))
    own = tuple(settings.get("codemods", ()))
    names = [codemod.name for codemod in (*own, *CODEMODS)]
    selected = checked_names(settings.get("select", ()), names) or set(names)
    ignored = checked_names(settings.get("ignore", ()), names)
    chosen = (*own, *(codemod for codemod in CODEMODS if codemod.name in selected))
    return Options(
        codemods=tuple(codemod for codemod in chosen if codemod.name not in ignored),
        rows=settings.get("rows", {}),
        mode=mode,
        transformers=tuple(settings.get("transformers", ())),
    )


def checked_mode(mode: Mode) -> Mode:
    if mode not in ("pynative", "graph"):
        raise UsageError(f"mode must be 'pynative' or 'graph', not {mode!r}")
    return mode


def checked_names(given: Iterable[str], known: list[str], what: str = "codemod") -> set[str]:
    names = {given} if isinstance(given, str) else set(given)
    for name in sorted(names - set(known)):
        guess = "".join(f" Did you mean {match!r}?" for match in get_close_matches(name, known, 1))
        raise UsageError(f"there is no {what} {name!r}.{guess} The {what}s are: {', '.join(known)}")
    return names
