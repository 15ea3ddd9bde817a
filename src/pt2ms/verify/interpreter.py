"""A child interpreter that holds one framework and carries out one request after another."""

import contextlib
import os
import pickle
import re
import signal
import subprocess
import tempfile
import time
from concurrent import futures
from pathlib import Path
from typing import Any

from pt2ms.verify.child.project import user_lines
from pt2ms.verify.job import Job
from pt2ms.verify.results import Crash

_LAUNCHER = Path(__file__).parent / "child" / "launch.py"
_INSTALL_LINES = {"torch": "torch numpy", "mindspore": 'mindspore "numpy<2"'}
_OPTIONS = {"torch": "--original-python", "mindspore": "--converted-python"}
_GRACE_SECONDS = 2
_STACK_LINE = re.compile(r'^  File "(.+)", line (\d+) in ', re.MULTILINE)


class VerifyError(RuntimeError):
    """Nothing could be compared: a framework is missing, the original does not run, or time ran out."""


class Interpreter:
    def __init__(self, python: str, framework: str) -> None:
        self._python, self._framework = python, framework
        self._scratch = tempfile.TemporaryDirectory(prefix="pt2ms-verify-")
        self._log = Path(self._scratch.name, "output")
        self._reader = futures.ThreadPoolExecutor(1)
        environment = {
            "MS_OM_PATH": self._scratch.name,
            **os.environ,
        }  # MindSpore's dumps stay out of the tree.
        try:
            with self._log.open("ab") as log:
                self._process = subprocess.Popen(
                    [python, "-B", _LAUNCHER, framework],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=environment,
                    start_new_session=True,
                )
        except OSError as error:
            self._scratch.cleanup()
            raise VerifyError(f"The interpreter {python} cannot be started: {error.strerror}") from error

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, action: str, job: Job, deadline: float) -> Any:
        """The child's answer, which is a Crash if the user's code failed or ended the process."""
        assert self._process.stdin and self._process.stdout
        seconds = max(deadline - time.monotonic(), 0.001)
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(pickle.dumps((action, job, time.time() + seconds), protocol=4))
            self._process.stdin.flush()
        reading = self._reader.submit(pickle.load, self._process.stdout)
        with contextlib.suppress(EOFError, futures.TimeoutError):
            answer = reading.result(seconds + _GRACE_SECONDS)
            if isinstance(answer, ImportError):
                raise VerifyError(self._missing_framework(answer))
            return answer
        crash = self._last_words(job)
        if time.monotonic() >= deadline:
            reached = "".join(f" at {line.file}:{line.line} ({line.code})" for line in crash.lines[-1:])
            raise VerifyError(f"The time limit ran out{reached}. Raise it with --timeout.")
        return crash

    def close(self) -> None:
        self._kill()
        self._reader.shutdown()
        with contextlib.suppress(BrokenPipeError), self._process:  # Leaving the block closes its pipes.
            pass
        self._scratch.cleanup()

    def _kill(self) -> None:
        if self._process.returncode is None and hasattr(os, "killpg"):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)  # Also whatever the user's code has started.
        self._process.kill()
        self._process.wait()

    def _missing_framework(self, error: ImportError) -> str:
        return (
            f"{self._python} cannot import {self._framework}: {error}\n"
            f"Install it with: {self._python} -m pip install {_INSTALL_LINES[self._framework]}\n"
            f"or name an interpreter that has it with {_OPTIONS[self._framework]}."
        )

    def _last_words(self, job: Job) -> Crash:
        """From the stack that `faulthandler` writes when the process dies or its time is up."""
        self._kill()
        with self._log.open("rb") as log:
            log.seek(max(self._log.stat().st_size - 2**16, 0))
            output = log.read().decode(errors="replace")
        frames = [(file, int(line)) for file, line in reversed(_STACK_LINE.findall(output))]
        code = self._process.returncode
        ending = f"the signal {signal.strsignal(-code)!r}" if code < 0 else f"exit code {code}"
        tail = [] if frames else output.splitlines()[-5:]
        message = "\n".join([f"The process ended with {ending}.", *tail])
        return Crash("as it ran", message, user_lines(job.tree, frames))
