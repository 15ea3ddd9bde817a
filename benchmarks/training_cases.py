"""The training scripts that `training_scripts.py` runs, and small synthetic data in their real formats."""

import pickle
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image


@dataclass(frozen=True)
class Script:
    folder: str  # Within the checkout.
    write_data: Callable[[Path], None]
    command: str
    edits: tuple[tuple[str, str], ...] = ()  # Patterns and replacements for the curve, beyond the usual.
    curve: str = ""  # More arguments for the curve.
    resume: str = ""  # More arguments to go on from the checkpoint of that run.
    checkpoint: str = ""
    until: str = ""  # Output at which a script that would run for hours is stopped.
    then: tuple[str, str] = ("", "")  # A further unedited command, and its `until`.
    losses_per_step: int = 1


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _pixels(labels: np.ndarray, *shape: int) -> np.ndarray:
    """Noise around a pattern for each class, so that there is something to learn."""
    random = np.random.RandomState(0)
    return (
        random.randint(0, 192, (10, *shape))[labels] + random.randint(0, 64, (len(labels), *shape))
    ).astype(np.uint8)


def mnist(folder: Path) -> None:
    for prefix, count in (("train", 160), ("t10k", 16)):
        labels, raw = np.arange(count, dtype=np.uint8) % 10, folder.parent / "data/MNIST/raw"
        images = struct.pack(">4i", 2051, count, 28, 28) + _pixels(labels, 28, 28).tobytes()
        _write(raw / f"{prefix}-images-idx3-ubyte", images)
        _write(raw / f"{prefix}-labels-idx1-ubyte", struct.pack(">2i", 2049, count) + labels.tobytes())


def cifar(folder: Path) -> None:
    batches = folder / "data/cifar-10-batches-py"
    labels = np.arange(20) % 10
    images = _pixels(labels, 3072)
    parts = {f"data_batch_{n + 1}": slice(2 * n, 2 * n + 2) for n in range(5)} | {"test_batch": slice(10, 20)}
    for name, part in parts.items():
        _write(batches / name, pickle.dumps({"data": images[part], "labels": labels[part].tolist()}, 2))
    _write(batches / "batches.meta", pickle.dumps({"label_names": list("abcdefghij")}, 2))
    _write(folder / "stty", b"#!/bin/sh\necho 24 80\n")  # Its progress bar needs a terminal's size.
    (folder / "stty").chmod(0o755)


def image_folders(folder: Path) -> None:
    labels = np.arange(2)
    for label, pixels in zip(labels, _pixels(labels, 72, 72, 3), strict=True):
        for split in ("train", "val"):
            (folder / f"images/{split}/{label}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(folder / f"images/{split}/{label}/image.png")


def _tokens(count: int) -> np.ndarray:
    return np.cumsum(np.random.RandomState(0).randint(1, 4, count)) % 40


def words(folder: Path) -> None:
    for split, count in (("train", 700), ("valid", 100), ("test", 100)):
        lines = (" ".join(f"w{token}" for token in line) for line in _tokens(count).reshape(-1, 10))
        _write(folder / f"text/{split}.txt", "\n".join(lines).encode())


def characters(folder: Path) -> None:
    alphabet = dict(enumerate("\n abcdefghijklmnopqrstuvwxyz0123456789.,"))
    meta = {"vocab_size": 40, "itos": alphabet, "stoi": {letter: n for n, letter in alphabet.items()}}
    _write(folder / "data/letters/meta.pkl", pickle.dumps(meta))
    for split in ("train", "val"):
        _write(folder / f"data/letters/{split}.bin", _tokens(2000).astype(np.uint16).tobytes())
    _write(folder / "tiktoken.py", b"")  # Imported, but unused when the data has its own alphabet.


def _language_model(kind: str) -> Script:
    return Script(
        "word_language_model",
        words,
        f"main.py --data text --model {kind} --emsize 16 --nhid 16 --epochs 1 --batch_size 4 --bptt 8 --lr 2",
        curve="--dropout 0",
        edits=((r"^criterion = ", r"probe.pin(model)\n\g<0>"),),
    )


_NO_AUGMENTATION = (r"^ *transforms\.Random(Crop|HorizontalFlip).*\n", "")
# The gradients of large convolutions take minutes on MindSpore's CPU build, so two curves use small models.
_SMALL_MODEL = (
    "nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.BatchNorm2d(8), nn.ReLU(), nn.AdaptiveAvgPool2d(2), "
    "nn.Flatten(), nn.Linear(32, 10))"
)
SCRIPTS = {
    "mnist": Script("mnist", mnist, "main.py --batch-size 8 --epochs 1 --lr 0.05 --save-model"),
    "dcgan": Script(
        "dcgan",
        mnist,
        "main.py --dataset mnist --dataroot ../data --batchSize 8 --ngf 8 --ndf 8 --nz 16 --niter 1",
        losses_per_step=3,
    ),
    "vae": Script("vae", mnist, "main.py --batch-size 8 --epochs 1"),
    "lstm": _language_model("LSTM"),
    "transformer": _language_model("Transformer"),
    "imagenet": Script(
        "imagenet",
        image_folders,
        "main.py images --arch resnet18 --batch-size 2 --workers 0 --epochs 1 --lr 0.05 --print-freq 1",
        edits=(
            _NO_AUGMENTATION,
            (r"RandomResizedCrop\(224\)|Resize\(256\)", "Resize(64)"),
            (r"CenterCrop\(224\)", "CenterCrop(64)"),
            (r"models\.__dict__\[args\.arch\]\(\)", _SMALL_MODEL),
        ),
        curve="--epochs 20",
        resume="--epochs 40 --resume checkpoint.pth.tar",
        checkpoint="checkpoint.pth.tar",
        then=("main.py --dummy --batch-size 1 --workers 1 --print-freq 1", "Epoch: [0]["),
    ),
    "cifar": Script(
        ".",
        cifar,
        "main.py --lr 0.001",
        edits=(_NO_AUGMENTATION, (r"^net = SimpleDLA\(\)", "net = LeNet()")),
        curve="--lr 0.05",
        resume="--resume",
        checkpoint="checkpoint/ckpt.pth",
        until="Epoch: 1",
    ),
    "nanogpt": Script(
        ".",
        characters,
        "train.py --dataset=letters --device=cpu --n_layer=2 --n_head=2 --n_embd=32 --block_size=16 "
        "--batch_size=4 --gradient_accumulation_steps=2 --max_iters=20 --eval_interval=10 --eval_iters=2 "
        "--warmup_iters=5 --learning_rate=0.003",
        edits=((r"^model\.to\(device\)", "probe.pin(model)"),),
        curve="--compile=False",
        resume="--init_from=resume --max_iters=40",
        checkpoint="out/ckpt.pt",
        then=("sample.py --device=cpu --num_samples=1 --max_new_tokens=20", ""),
        losses_per_step=2,
    ),
}
