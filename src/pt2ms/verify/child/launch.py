"""The script that a child interpreter starts with: `launch.py torch` or `launch.py mindspore`."""

from __future__ import annotations

import faulthandler
import importlib
import os
import pickle
import sys
import time
import types
from pathlib import Path
from typing import Any


def _expose_packages() -> None:
    """Make our modules importable from here, without pt2ms or its dependencies being installed."""
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    for name, folder in (("pt2ms", here.parent.parent), ("pt2ms.verify", here.parent)):
        package = sys.modules[name] = types.ModuleType(name)
        package.__path__ = [str(folder)]


def _side(framework: str) -> Any:
    try:
        for name in (framework, "numpy"):
            importlib.import_module(name)
    except Exception as error:
        return ImportError(str(error))
    return importlib.import_module(
        f"pt2ms.verify.child.{'original' if framework == 'torch' else 'converted'}"
    )


def _serve(framework: str) -> None:
    # The pipes carry requests and answers only. The user's code prints to the log and reads nothing.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    _expose_packages()
    from pt2ms.verify.child.project import Project

    side = _side(framework)
    faulthandler.enable(all_threads=False)
    while requests.peek(1):
        action, job, deadline = pickle.load(requests)
        faulthandler.dump_traceback_later(max(deadline - time.time(), 0.001), exit=True)
        answer = side
        if not isinstance(side, ImportError):
            with Project(job.tree) as project:
                try:
                    answer = getattr(side, action)(job, project)
                except (Exception, SystemExit) as error:
                    answer = project.crash(error)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers, protocol=4)
        answers.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])
