"""The texts of `pt2ms explain`."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from pt2ms.checks import RULES, Rule
from pt2ms.findings import MARK
from pt2ms.mappings.row import Role, Row
from pt2ms.mappings.table import BUILT_IN, MODULE, MODULE_LIST
from pt2ms.reports.mappings import describe
from pt2ms.support.catalogue import find_definition, helper_reason
from pt2ms.transforms import CODEMODS

_PACKAGE = Path(__file__).parent.parent
_PAGE_FOLDERS = (_PACKAGE / "transforms" / "pages", _PACKAGE.parent.parent / "transforms")  # Wheel, checkout.

_CODEMOD_FOR = {
    MODULE: "module-to-cell",
    MODULE_LIST: "cell-list",
    "Module.forward": "forward-to-construct",
    "forward": "forward-to-construct",
}
_USUAL_ALIASES = (
    (r"F\.", "torch.nn.functional."),
    (r"(?=(?:nn|optim|linalg|fft)\.)", "torch."),
    (r"(?=init\.)", "torch.nn."),
    (r"(?=transforms\.)", "torchvision."),
    (r"torch\.(?=Tensor\.)|torch\.nn\.(?=Module\.)", ""),
)
_GLOSSARY = {
    "created": "a tensor that is made on the spot",
    "floating": "not seen to hold integers or booleans",
    "mask": "seen to be a boolean tensor",
    "numeric": "not seen to hold booleans",
    "nanfree": "the file never mentions NaN",
    "nonempty": "the first argument cannot be an empty selection",
    "real": "the file has no complex numbers",
    "unpacked": "the result is unpacked or indexed at once",
    "pynative": "not with --mode graph",
}


def index() -> str:
    """Everything that can be explained."""
    lines = ["Codemods, in the order they run:", *_listed({c.name: c.summary for c in CODEMODS}), ""]
    lines += ["Findings of pt2ms check:", *_listed({rule.name: rule.summary for rule in RULES}), ""]
    counts = Counter(".".join(name.split(".")[:-1][:2]) for name in BUILT_IN.rows)
    spaces = ", ".join(f"{name} ({count})" for name, count in counts.most_common() if count >= 10)
    lines += [f"{len(BUILT_IN.rows):,} PyTorch names, most of them in:", _wrapped(spaces), ""]
    lines.append(
        "Try: pt2ms explain cell-list | torch.nn.Conv2d | Tensor.view | torch.linalg | ms_compat.load"
    )
    return "\n".join(lines)


def explain(topic: str) -> str | None:
    name = _full_name(topic)
    if named := _named_topics().get(_CODEMOD_FOR.get(name, name)):
        return named()
    if row := BUILT_IN.get(name):
        return "\n".join(_mapping(name, row))
    if name in BUILT_IN.namespaces or name in ("Tensor", "Module"):
        members = {key: describe(row).outcome.value for key, row in sorted(BUILT_IN.members(name).items())}
        if members:
            return "\n".join([f"{name}:", *_listed(members)])
    if row := BUILT_IN.advice(name):
        return "\n".join(_mapping(name, row))
    definition = find_definition(name.removeprefix("ms_compat.")) if name.startswith("ms_compat.") else None
    return definition.code if definition else None


def suggestions(topic: str) -> list[str]:
    name = _full_name(topic)
    names = [*_named_topics(), *_CODEMOD_FOR, *BUILT_IN.rows]
    ending = f".{name.rpartition('.')[2].lower()}"
    same_ending = sorted((other for other in names if other.lower().endswith(ending)), key=len)
    by_ending = {other.rpartition(".")[2]: other for other in sorted(names, key=len, reverse=True)}
    close = get_close_matches(name, names) or [by_ending[n] for n in get_close_matches(name, by_ending)]
    return (same_ending or close)[:4]


def _named_topics() -> dict[str, Callable[[], str]]:
    pages = {codemod.name: partial(_codemod_page, codemod.name, codemod.summary) for codemod in CODEMODS}
    return {**pages, **{rule.name: partial(_finding_page, rule) for rule in RULES}}


def _finding_page(rule: Rule) -> str:
    needs = ", with --mode graph or under jit" if rule.scope == "graph" else ""
    parts = {"Found": rule.summary, "MindSpore": rule.error, "Remedy": rule.remedy}
    parts["To suppress one"] = f"# pt2ms: ignore[{rule.name}]"
    heading = f"{rule.name}: {'an' if rule.level == 'error' else 'a'} {rule.level} of pt2ms check{needs}"
    return "\n\n".join([heading, *(f"{title}:\n{_wrapped(text)}" for title, text in parts.items())])


def _full_name(topic: str) -> str:
    name = topic.removesuffix("()")
    for pattern, prefix in _USUAL_ALIASES:
        if found := re.match(pattern, name):
            name = prefix + name[found.end() :]
    return BUILT_IN.canonical(name)


def _codemod_page(name: str, summary: str) -> str:
    pages = (folder / f"{name}.md" for folder in _PAGE_FOLDERS)
    return next((page.read_text(encoding="utf-8").rstrip() for page in pages if page.is_file()), summary)


def _mapping(name: str, row: Row) -> Iterator[str]:
    mapping = describe(row)
    yield f"{name}: {mapping.outcome.value}"
    if row.role in (Role.DROPPED, Role.UNSUPPORTED):
        yield _wrapped(row.note)
    if row.role in (Role.CONSTANT, Role.ATTRIBUTE):
        yield f"  becomes {row.plain}" if row.plain != "same" else "  stays as it is"
    if row.store:
        yield f"  assigning `value` to it becomes {row.store}"
    if row.forms:
        yield "\nCalls that fit one of these forms, tried in order, become:"
        for form in row.forms:
            yield "  " + name.rpartition(".")[2] + re.sub(r"-> same\b", "-> unchanged", form)
        otherwise = f"uses ms_compat.{row.helper}" if row.helper else f"is left and marked {MARK}"
        yield f"Any other call {otherwise}."
        words = re.findall(r"\w+", " ".join(re.findall(r": [\w |]+| when .*", "\n".join(row.forms))))
        if terms := {word: _GLOSSARY[word] for word in words if word in _GLOSSARY}:
            yield from _listed(terms)
    for helper in mapping.helpers:
        yield f"\nms_compat.{helper}\n{_wrapped(helper_reason(helper))}".rstrip()


def _listed(items: dict[str, str]) -> list[str]:
    width = max(map(len, items))
    return [f"  {name:{width}}  {text}" for name, text in items.items()]


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
