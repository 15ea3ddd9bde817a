"""Does one job for each file, in worker processes where that pays. One file's failure spares the others."""

import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pt2ms.findings import SourceError

_Result = TypeVar("_Result")

_CHARACTERS_PER_WORKER = 100_000  # Less work than this does not pay for a process.

_job: Callable[[Path], Any]  # Set in each worker.


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 60)  # The most that a pool can have on Windows.


def run_each(
    job: Callable[[Path], _Result], sizes: Mapping[Path, int], jobs: int
) -> Iterator[tuple[Path, _Result | SourceError]]:
    """Yield each path in `sizes` with its result, in no particular order."""
    jobs = min(jobs, len(sizes), sum(sizes.values()) // _CHARACTERS_PER_WORKER)
    if jobs < 2 or not _reaches_workers(job):
        yield from ((path, attempt(job, path)) for path in sizes)
        return
    pending = dict.fromkeys(sorted(sizes, key=sizes.__getitem__, reverse=True))
    while pending:
        for path, result in _until_a_worker_dies(job, list(pending), jobs):
            del pending[path]
            yield path, result
        # Any of the files in hand may have killed it, or none. Each gets another try, alone.
        for path in list(pending)[:jobs]:
            del pending[path]
            crash = SourceError("the process converting it died, perhaps for lack of memory")
            yield from list(_until_a_worker_dies(job, [path], 1)) or [(path, crash)]


def attempt(job: Callable[[Path], _Result], path: Path) -> _Result | SourceError:
    try:
        return job(path)
    except SourceError as error:
        return SourceError(error.message, error.line)  # Without the traceback, which keeps the trees alive.
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(where.filename).name}:{where.lineno}"
        return SourceError(f"internal error at {place}: {type(error).__name__}: {error}")


def _reaches_workers(job: object) -> bool:
    """A forked worker inherits the job. Any other needs it pickled, which closures cannot be."""
    if hasattr(os, "fork"):
        return True
    import pickle

    try:
        pickle.dumps(job)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True


def _until_a_worker_dies(
    job: Callable[[Path], _Result], paths: list[Path], jobs: int
) -> Iterator[tuple[Path, _Result | SourceError]]:
    # Imported here because a small conversion should not wait for them.
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

    context = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")
    sys.stdout.flush()  # Or each forked worker would print what is buffered.
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (job,))
    try:
        futures = {pool.submit(_work, path): path for path in paths}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    except BrokenExecutor:
        return
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(job: Callable[[Path], Any]) -> None:
    global _job
    _job = job
    gc.freeze()  # Or the collector would touch, and so copy, all that the parent holds.
    gc.collect()  # Full collections are paced by what survived the last one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(path: Path) -> Any:
    return attempt(_job, path)
