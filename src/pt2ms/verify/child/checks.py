"""Judging a run of the converted model against the original's: the rows of the table."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from typing import Any, NamedTuple

from pt2ms.verify.child.measures import run_errors
from pt2ms.verify.child.records import Arrays, Expected, Run
from pt2ms.verify.job import Tolerances
from pt2ms.verify.results import Check

_DRIFT_MARGIN = 5
_MEANINGLESS_LIMIT = 0.5
ROW_NAMES = {
    False: {"outputs": "eval outputs"},
    True: {"outputs": "train outputs", "gradients": "gradients", "buffers": "running statistics"},
}


class Fault(NamedTuple):
    """A check that failed, with the names of the tensors at fault."""

    training: bool
    part: str
    names: list[str]
    error: float


def _mismatch(name: str, expected: Arrays, actual: Arrays, part: str) -> str:
    """Why two tensors cannot be subtracted."""
    if part == "outputs" and len(expected) != len(actual):
        return f"{len(actual)} outputs instead of {len(expected)}"
    ours: Any = actual.get(name)
    if ours is None and part == "outputs":
        ours = list(actual.values())[list(expected).index(name)]
    theirs = expected.get(name)
    if ours is not None and theirs is not None and ours.shape != theirs.shape:
        return f"{name} has the shape {ours.shape} instead of {theirs.shape}"
    if ours is not None and theirs is not None and ours.dtype.kind != theirs.dtype.kind:
        return f"{name} is {ours.dtype} instead of {theirs.dtype}"
    return f"{name} has NaN or infinity in other places"


def judge(
    expected: Expected, actual: Run, training: bool, limits: Tolerances
) -> list[tuple[Check, Fault | None]]:
    rows: list[tuple[Check, Fault | None]] = []
    errors_by_part = run_errors(expected.run, actual, limits)
    for part, title in ROW_NAMES[training].items():
        errors, drift = errors_by_part[part], expected.drift.get(part, {})
        if not errors:
            continue
        tolerance = limits.grad_rtol if part == "gradients" else limits.rtol
        usual_drift = statistics.median(drift.values() or [0.0])
        allowed = {
            name: max(tolerance, _DRIFT_MARGIN * max(drift.get(name, 0), usual_drift)) for name in errors
        }
        worst = max(errors, key=lambda name: errors[name] / (min(allowed[name], 1e30) or 1e-30))
        wrong = [name for name in errors if errors[name] > allowed[name]]
        if wrong:
            note = worst if len(errors) > 1 else ""
            if errors[worst] == math.inf:
                note = _mismatch(worst, getattr(expected.run, part), getattr(actual, part), part)
            note += f" and {len(wrong) - 1} more" if len(wrong) > 1 and errors[worst] < math.inf else ""
            check = Check(title, "differs", errors[worst], allowed[worst], note)
            rows.append((check, Fault(training, part, wrong, errors[worst])))
        elif _DRIFT_MARGIN * usual_drift > max(_MEANINGLESS_LIMIT, tolerance):
            note = "rounding alone changes the original's; try a larger batch or trained weights"
            rows.append((Check(title, "skipped", note=note), None))
        else:
            rows.append((Check(title, "same", errors[worst], allowed[worst]), None))
    return rows


def judge_dropout(expected: Run, actual: Run, training: bool) -> Check | None:
    """Dropout is switched off in both models, so its rates are compared instead."""
    theirs, ours = (Counter(dropout.rate for dropout in run.dropouts) for run in (expected, actual))
    title = "dropout rates" if training else "dropout in eval"
    if theirs == ours:
        return Check(title, "same", note=", ".join(map(str, sorted(ours)))) if ours else None
    added, lost = (", ".join(map(str, rates)) or "none" for rates in (ours - theirs, theirs - ours))
    return Check(title, "differs", note=f"{added} where the original has {lost}")
