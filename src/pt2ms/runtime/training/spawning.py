"""Starting one process for each rank."""

from __future__ import annotations

import multiprocessing
import multiprocessing.connection
import traceback
from collections.abc import Callable
from typing import Any


def _run_rank(function: Callable[..., Any], rank: int, args: tuple[Any, ...], report: Any) -> None:
    try:
        function(rank, *args)
    except Exception:
        report.send(traceback.format_exc()[-8000:])  # It must fit the pipe, which is read only afterwards.
        raise SystemExit(1) from None


class _SpawnedProcesses:
    def __init__(self, processes: list[Any], reports: list[Any]) -> None:
        self.processes, self.reports = processes, reports

    def pids(self) -> list[int]:
        return [process.pid for process in self.processes]

    def join(self, timeout: float | None = None) -> bool:
        """Wait for a process to end, and say whether all have. If one failed, end the others and raise."""
        failed = any(process.exitcode for process in self.processes)
        running = {process.sentinel: process for process in self.processes if process.is_alive()}
        for sentinel in (
            multiprocessing.connection.wait(list(running), timeout) if running and not failed else ()
        ):
            running[sentinel].join()
        codes = [process.exitcode for process in self.processes]
        for rank, code in enumerate(codes):
            if code:
                for process in self.processes:
                    process.terminate()
                    process.join()
                receiver, _ = self.reports[rank]
                details = receiver.recv() if receiver.poll() else ""
                raise RuntimeError(f"process {rank} ended with exit code {code}\n{details}")
        return None not in codes


def spawn(
    fn: Callable[..., Any],
    args: tuple[Any, ...] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> _SpawnedProcesses | None:
    """MindSpore has no such function."""
    context = multiprocessing.get_context("spawn")  # MindSpore's threads do not survive a plain fork.
    reports = [context.Pipe(duplex=False) for _ in range(nprocs)]
    processes = [
        context.Process(target=_run_rank, args=(fn, rank, args, sender), daemon=daemon)
        for rank, (_, sender) in enumerate(reports)
    ]
    for process in processes:
        process.start()
    started = _SpawnedProcesses(processes, reports)
    while join and not started.join():
        pass
    return None if join else started
