"""Times pt2ms and PaConvert side by side, through their command lines.

    python benchmarks/speed.py FOLDER... [--paconvert PATH_TO_ITS_COMMAND] [--repeat N]

Each writes a converted copy. The time is the best wall time; memory is the peak of all of a tool's processes
together, with shared pages counted once.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil


def megabytes(process: psutil.Process) -> float:
    with contextlib.suppress(psutil.NoSuchProcess):
        return sum(p.memory_full_info().pss for p in (process, *process.children(recursive=True))) / 2**20
    return 0.0


def measure(command: list[str | Path]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        began, peak = time.perf_counter(), 0.0
        quiet = subprocess.DEVNULL
        process = psutil.Popen([*command, Path(scratch, "copy")], cwd=scratch, stdout=quiet, stderr=quiet)
        while True:
            with contextlib.suppress(psutil.TimeoutExpired):
                if process.wait(timeout=0.5):
                    sys.exit(f"{command[0]} failed")
                return time.perf_counter() - began, peak
            peak = max(peak, megabytes(process))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--paconvert", type=Path)
    parser.add_argument("--repeat", type=int, default=1)
    options = parser.parse_args()
    for folder in map(Path.resolve, options.folders):
        lines = sum(path.read_bytes().count(b"\n") for path in folder.rglob("*.py"))
        commands = {"pt2ms": [sys.executable, "-m", "pt2ms", "convert", folder, "--output"]}
        if options.paconvert:
            commands["PaConvert --no_format"] = [options.paconvert, "--no_format", "-i", folder, "-o"]
        for name, command in commands.items():
            seconds, memory = min(measure(command) for _ in range(options.repeat))
            rate = f"{lines / seconds:,.0f} lines/s"
            print(
                f"{folder.name}, {lines:,} lines, {name}: {seconds:.1f} s, {rate}, {memory:,.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
