"""Converts a real training script, runs it without PyTorch, and compares its loss curve with PyTorch's.

    python benchmarks/training_scripts.py CHECKOUT mnist dcgan vae lstm transformer imagenet  pytorch/examples
    python benchmarks/training_scripts.py CHECKOUT cifar                             kuangliu/pytorch-cifar
    python benchmarks/training_scripts.py CHECKOUT nanogpt                           karpathy/nanoGPT

First the script is converted and run as it is. For the curves it is then edited, before conversion, to take
the same weights, batches and noise on both sides. A curve passes within 1e-3 (relative, for a loss above 1),
or within PyTorch's own drift when its weights are nudged by 1e-6. The PyTorch side needs torchvision.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from training_cases import SCRIPTS, Script

STEPS, TOLERANCE, NUDGE, NUDGES = 20, 1e-3, 1e-6, 3
USUAL_EDITS = (
    (r"^import torch\n", "import torch\nimport probe\n"),
    (r"^( *)([\w.]+(?:\(\w+\))?)\.backward\(\)", r"\1probe.record(\2)\n\1\2.backward()"),
    (r"(optim\.\w+\()(\w+)\.parameters\(\)", r"\1probe.pinned_parameters(\2)"),
    (r"torch\.(randn|randn_like|randint)\(", r"probe.\1("),
    (r"shuffle=(True|\(train_sampler is None\))", "shuffle=False"),
)
# Synthetic CIFAR files cannot have the checksums that torchvision insists on.
ON_PYTORCH = "import torchvision; torchvision.datasets.cifar.check_integrity = lambda *given: True"
# On a busy machine, MindSpore's threads spend most of their time waiting for each other.
ON_MINDSPORE = "import mindspore; mindspore.runtime.launch_blocking()"
RUNNER = "; import runpy, sys; sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"


def run(folder: Path, command: str, converted: bool, until: str = "", **probe: object) -> None:
    variables = os.environ | {f"PROBE_{name.upper()}": str(value) for name, value in probe.items()}
    variables |= {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "PYTHONUNBUFFERED": "1"}
    if converted:
        for package in ("torch", "torchvision", "pt2ms"):
            (folder / f"{package}.py").write_text("raise ImportError('converted code must not need this')")
    launch = [sys.executable, "-c", (ON_MINDSPORE if converted else ON_PYTORCH) + RUNNER, *command.split()]
    with subprocess.Popen(
        launch, cwd=folder, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        lines = []
        for line in process.stdout:
            lines.append(line)
            if until and until in line:
                process.send_signal(2)  # An interrupt, so that it ends its data loading processes too.
                return
    if process.returncode or until:
        raise RuntimeError(f"{command} failed in {folder}:\n{''.join(lines[-25:])}")


def convert(original: Path, target: Path, script: Script, mode: str) -> Path:
    command = [sys.executable, "-m", "pt2ms", "convert", original, "--output", target, "--mode", mode]
    subprocess.run(command, check=True, capture_output=True)
    script.write_data(target)
    return target


def curve(folder: Path, script: Script, converted: bool, resumed: Path | None, nudge: int = 0) -> np.ndarray:
    if resumed:
        (folder / script.checkpoint).parent.mkdir(exist_ok=True)
        shutil.copy(resumed, folder / script.checkpoint)
    command = f"{script.command} {script.curve} {script.resume if resumed else ''}"
    count = STEPS * script.losses_per_step
    probe = {"weights": folder.parents[1], "losses": count, "resumed": resumed or ""}
    run(folder, command, converted, nudge=NUDGE * bool(nudge), nudge_seed=nudge, **probe)
    losses = np.array(json.loads((folder / "losses.json").read_text()))
    assert len(losses) == count, f"only {len(losses)} losses"
    return losses


def distance(want: np.ndarray, got: np.ndarray) -> float:
    return float((np.abs(want - got) / np.maximum(np.abs(want), 1)).max())


def compare(original: Path, converted: Path, script: Script, resumed: Path | None, keep: Path) -> bool:
    want = curve(original, script, False, resumed)
    if script.checkpoint and not resumed:
        shutil.copy(original / script.checkpoint, keep)
    error, drift = distance(want, curve(converted, script, True, resumed)), 0.0
    for nudge in range(1, NUDGES + 1):
        if error > max(TOLERANCE, drift):
            drift = max(drift, distance(want, curve(original, script, False, resumed, nudge)))
    passed = error <= max(TOLERANCE, drift)
    print(
        f"  {'resumed' if resumed else 'curve'}: loss {want[0]:.4f} to {want[-1]:.4f}, off by {error:.1e}"
        f"{f', PyTorch drifts {drift:.1e}' if drift else ''}{'' if passed else '  FAILED'}"
    )
    return passed


def measure(script: Script, checkout: Path, scratch: Path, mode: str) -> bool:
    original = scratch / "original/project"
    shutil.copytree(
        checkout / script.folder, original, ignore=shutil.ignore_patterns(".git", "data", "*.ipynb")
    )
    unedited = convert(original, scratch / "unedited/project", script, mode)
    run(unedited, script.command, True, script.until)
    if script.then[0]:
        run(unedited, script.then[0], True, script.then[1])
    print("  runs unedited")
    main = original / script.command.split()[0]
    for pattern, replacement in (*USUAL_EDITS, *script.edits):
        main.write_text(re.sub(pattern, replacement, main.read_text(), flags=re.MULTILINE))
    shutil.copy(Path(__file__).with_name("training_probe.py"), original / "probe.py")
    converted = convert(original, scratch / "converted/project", script, mode)
    if "value_and_grad" in (converted / main.name).read_text():
        print("  its step is compiled")
    script.write_data(original)
    checkpoint = scratch / "checkpoint"
    starts = [None, checkpoint] if script.resume else [None]
    outcomes = [compare(original, converted, script, start, checkpoint) for start in starts]
    return all(outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("scripts", nargs="+", choices=SCRIPTS)
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it there")
    parser.add_argument("--mode", choices=["pynative", "graph"], default="pynative")
    options = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.scripts:
            print(name, flush=True)
            try:
                failures += not measure(
                    SCRIPTS[name], options.checkout, Path(options.keep or scratch, name), options.mode
                )
            except RuntimeError as error:
                print(error)
                failures += 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
