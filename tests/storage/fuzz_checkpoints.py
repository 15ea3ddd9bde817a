"""Read mutated checkpoints under caps on memory and CPU time: fuzz_checkpoints.py ROUNDS FILE..."""

import io
import json
import os
import random
import resource
import signal
import sys
import zipfile
from pathlib import Path

MEMORY_CAP = 2**30
CPU_SECONDS_PER_FILE = 5
EXTREMES = [b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0" * 4, b"\xff" * 7 + b"\x7f", b"\0\0\0\0\x01\0\0\0"]


def mutated(content, draw):
    content = bytearray(content)
    for _ in range(draw.choice([1, 1, 2, 8])):
        place, elsewhere = draw.randrange(len(content) + 1), draw.randrange(len(content) + 1)
        piece = draw.choice(
            [draw.randbytes(1), draw.choice(EXTREMES), content[elsewhere : elsewhere + 12], b""]
        )
        content[place : place + draw.choice([len(piece), len(piece), 0, 3])] = piece
    return bytes(content)


def with_mutated_pickle(content, draw):
    """Mutating the archive alone would mostly exercise its checksums."""
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            new.writestr(name, mutated(old.read(name), draw) if name.endswith(".pkl") else old.read(name))
    return stream.getvalue()


def main(rounds, *paths):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from pt2ms.runtime.checkpoints.reader import _read_checkpoint
    from pt2ms.runtime.checkpoints.source import CheckpointError

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    samples = [Path(path).read_bytes() for path in paths]
    counts = {"read": 0, "refused": 0}
    for seed in range(int(rounds)):
        draw = random.Random(seed)
        sample = draw.choice(samples)
        mutate = with_mutated_pickle if sample.startswith(b"PK") and draw.random() < 0.7 else mutated
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_FILE)  # Its signal ends the process.
        try:
            _read_checkpoint(io.BytesIO(mutate(sample, draw)))
            counts["read"] += 1
        except CheckpointError:
            counts["refused"] += 1
        except MemoryError:
            sys.exit(f"round {seed} ran out of memory")
    print(json.dumps(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
