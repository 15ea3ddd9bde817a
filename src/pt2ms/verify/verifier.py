"""The library call. It runs the user's code, in two child interpreters."""

import contextlib
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal

from pt2ms.sources.config import UsageError
from pt2ms.verify.arguments import read_inputs, read_tree
from pt2ms.verify.interpreter import Interpreter, VerifyError
from pt2ms.verify.job import Job, Tolerances, Tree
from pt2ms.verify.results import Crash, Divergence, Verification

StrPath = str | PathLike[str]

RTOL, ATOL, GRAD_RTOL = 1e-4, 1e-7, 1e-3
TIMEOUT_SECONDS = 600.0
# Rounding can put one activation on the other side of a ReLU, which moves gradients by this much at most.
_KINK_ERROR = 0.2
_ATTEMPTS = 3


class Verifier:
    """Keeps both interpreters running, so that the frameworks are imported once for many models."""

    def __init__(
        self, original_python: StrPath | None = None, converted_python: StrPath | None = None
    ) -> None:
        self._pythons = {"torch": original_python, "mindspore": converted_python}
        self._running: dict[str, Interpreter] = {}

    def __enter__(self) -> "Verifier":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].close()

    def verify(
        self,
        original: StrPath,
        converted: StrPath,
        model: str,
        inputs: Sequence[Any],
        *,
        converted_model: str | None = None,
        weights: StrPath | None = None,
        weights_key: str | None = None,
        mode: Literal["pynative", "graph"] = "pynative",
        train: bool = True,
        rtol: float = RTOL,
        atol: float = ATOL,
        grad_rtol: float = GRAD_RTOL,
        seed: int = 0,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Verification:
        """Build `model` from both trees, give them the same weights and inputs, and compare what they do."""
        if mode not in ("pynative", "graph"):
            raise UsageError(f"The mode is pynative or graph, not {mode!r}")
        if not (all(0 <= limit < 1e9 for limit in (rtol, atol, grad_rtol)) and 0 < timeout < 1e9):
            raise UsageError(
                "Tolerances must be finite and not negative, and the time limit must be positive"
            )
        deadline = time.monotonic() + timeout
        trees = read_tree(original, model), read_tree(converted, converted_model or model)
        with tempfile.TemporaryDirectory(prefix="pt2ms-verify-") as folder:
            job = Job(
                tree=trees[0],
                inputs=read_inputs(inputs, Path(folder)),
                weights=None if weights is None else _flat_weights(weights, weights_key, Path(folder)),
                graph_mode=mode == "graph",
                train=train,
                tolerances=Tolerances(rtol, atol, grad_rtol),
                seed=seed % 2**32,
                attempt=0,
                folder=folder,
            )
            try:
                return self._compare(job, trees[1], deadline)
            except BaseException:
                self.close()  # An interpreter may be in the middle of a request.
                raise

    def _compare(self, job: Job, converted: Tree, deadline: float) -> Verification:
        pytorch, mindspore = self._interpreter("torch"), self._interpreter("mindspore")
        for attempt in range(_ATTEMPTS):
            job = replace(job, attempt=attempt)
            if crash := pytorch.ask("record", job, deadline):
                raise VerifyError(f"The original code failed {crash.during}:\n{crash}")
            answer = mindspore.ask("compare", replace(job, tree=converted), deadline)
            result = Verification((), crash=answer) if isinstance(answer, Crash) else answer
            if not _may_be_a_kink(result):
                break
        if result.same and not any(check.error is not None for check in result.checks):
            raise VerifyError(f"Nothing could be compared: {result.checks[1].note}.")
        if not (result.same or result.divergence) and result.checks and mindspore.alive:
            with contextlib.suppress(VerifyError):  # Out of time: the verdict stands without its place.
                if not pytorch.ask("trace", job, deadline):
                    found = mindspore.ask("locate", replace(job, tree=converted), deadline)
                    result = replace(result, divergence=found if isinstance(found, Divergence) else None)
        return result

    def _interpreter(self, framework: str) -> Interpreter:
        if framework in self._running and not self._running[framework].alive:
            self._running.pop(framework).close()
        if framework not in self._running:
            self._running[framework] = Interpreter(
                fspath(self._pythons[framework] or sys.executable), framework
            )
        return self._running[framework]


def verify(
    original: StrPath,
    converted: StrPath,
    model: str,
    inputs: Sequence[Any],
    *,
    original_python: StrPath | None = None,
    converted_python: StrPath | None = None,
    **options: Any,
) -> Verification:
    """Verify one model; the options are those of `Verifier.verify`. This runs the code in both trees."""
    with Verifier(original_python, converted_python) as verifier:
        return verifier.verify(original, converted, model, inputs, **options)


def _may_be_a_kink(result: Verification) -> bool:
    """A real fault stays when the weights move a little, and this does not."""
    differing = [check for check in result.checks if check.status == "differs"]
    return [check.name for check in differing] == ["gradients"] and (differing[0].error or 1) < _KINK_ERROR


def _flat_weights(path: StrPath, key: str | None, folder: Path) -> str:
    """The chosen state dict as a file that needs no unpickling."""
    try:
        from pt2ms.weights import CheckpointError, convert_weights
    except ModuleNotFoundError as error:
        raise VerifyError('Reading weights needs NumPy. Install it with: pip install "numpy<2"') from error
    try:
        convert_weights(path, folder / "weights.safetensors", key=key)
    except (CheckpointError, OSError) as error:
        raise VerifyError(str(error)) from error
    return str(folder / "weights.safetensors")
