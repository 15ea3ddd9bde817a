"""The small `ms_compat.py` that lets scripts in another folder reach the project's real one."""

import ast
import os
import re
from pathlib import Path

_FIRST_LINE = '"""Forwards to the project\'s one ms_compat.py, so that scripts in this folder find it."""'

_TEMPLATE = f"""{_FIRST_LINE}

import importlib.util
import sys
from pathlib import Path

_NAME = "{{name}}"
_PATH = Path(__file__).resolve().parent / {{path!r}}

del sys.modules[__name__]
if _NAME not in sys.modules:
    _spec = importlib.util.spec_from_file_location(_NAME, _PATH.resolve())
    sys.modules[_NAME] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[_NAME])
sys.modules[__name__] = sys.modules[_NAME]
"""
_TARGET = re.compile(r"""^_PATH = .* / (['"].*['"])$""", re.MULTILINE)


def forwarder_code(folder: Path, target: Path, module_name: str) -> str:
    """Loads `target` under the name that the rest of the project imports it by, so there is one copy."""
    return _TEMPLATE.format(name=module_name, path=Path(os.path.relpath(target, folder)).as_posix())


def forwarding_target(path: Path) -> Path | None:
    """The file that `path` forwards to, or None if it is no forwarder."""
    try:
        text = path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None  # Whoever reads it as the real file reports the error.
    found = _FIRST_LINE in text and _TARGET.search(text)
    return Path(os.path.normpath(path.parent / ast.literal_eval(found[1]))) if found else None
