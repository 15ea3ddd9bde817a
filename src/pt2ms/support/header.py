"""The import statements at the top of `ms_compat.py`, laid out as isort would."""

import sys
from collections.abc import Iterable
from itertools import groupby

from pt2ms.support.names import Import

_LINE_LENGTH = 110


def render_imports(imports: Iterable[Import]) -> str:
    sections = groupby(sorted(imports, key=_order), key=_is_third_party)
    return "\n\n".join("\n".join(_statements(section)) for _, section in sections)


def _is_third_party(item: Import) -> bool:
    return item.module.partition(".")[0] not in sys.stdlib_module_names


def _order(item: Import) -> tuple[object, ...]:
    is_constant = len(item.name) > 1 and item.name.isupper()
    place = (_is_third_party(item), bool(item.name), item.module.lower())
    return *place, not is_constant, not item.name[:1].isupper(), item.name.lower(), item


def _statements(imports: Iterable[Import]) -> Iterable[str]:
    for (module, is_from), group in groupby(imports, key=lambda item: (item.module, bool(item.name))):
        names = [(item.name or module) + (f" as {item.alias}" if item.alias else "") for item in group]
        if not is_from:
            yield from (f"import {name}" for name in names)
        elif len(line := f"from {module} import {', '.join(names)}") <= _LINE_LENGTH:
            yield line
        else:
            yield f"from {module} import (\n" + "".join(f"    {name},\n" for name in names) + ")"
