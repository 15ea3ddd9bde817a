"""MNIST and CIFAR, in the folders where torchvision keeps them."""

from __future__ import annotations

import gzip
import os
import shutil
import struct
import tarfile
from typing import IO, Any, ClassVar

import numpy as np
from mindspore import Tensor
from PIL import Image

from pt2ms.runtime.checkpoints.allowed import _AllowList
from pt2ms.runtime.checkpoints.atomic import _replacing_file
from pt2ms.runtime.checkpoints.downloads import _download
from pt2ms.runtime.checkpoints.pickles import _PickleMachine
from pt2ms.runtime.checkpoints.reader import _opened_checkpoint
from pt2ms.runtime.vision.datasets import VisionDataset


class _PublishedDataset(VisionDataset):
    def __init__(
        self,
        root: Any,
        train: bool = True,
        transform: Any = None,
        target_transform: Any = None,
        download: bool = False,
    ) -> None:
        super().__init__(root, transform=transform, target_transform=target_transform)
        self.train = train
        if download:
            self.download()
        if missing := self._missing_files():
            raise RuntimeError(
                f"Dataset not found: there is no {missing[0]}. Pass download=True to fetch it."
            )
        self.data, self.targets = self._load_data()
        self.class_to_idx = {name: index for index, name in enumerate(self.classes)}

    def _missing_files(self) -> list[str]:
        return [path for path in self._files() if not os.path.isfile(path)]

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        pixels = self.data[int(index)]
        image = Image.fromarray(pixels.asnumpy() if isinstance(pixels, Tensor) else pixels)
        target = self.targets[int(index)]
        return self._transformed(image, int(target) if isinstance(pixels, Tensor) else target)

    def __len__(self) -> int:
        return len(self.data)


def _unpack_to(packed: IO[bytes] | gzip.GzipFile, path: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with _replacing_file(path) as stream:
        shutil.copyfileobj(packed, stream)


def _read_idx(path: str, rank: int) -> Any:
    content = np.fromfile(path, np.uint8)
    header = 4 + 4 * rank
    if len(content) >= header and content[:4].tolist() == [0, 0, 8, rank]:
        shape = struct.unpack(f">{rank}I", content[4:header].tobytes())
        if np.prod(shape) == len(content) - header:
            return content[header:].reshape(shape)
    raise RuntimeError(f"{path} is truncated, or not an IDX file of bytes with {rank} dimensions.")


class MNIST(_PublishedDataset):
    """MindSpore's `MnistDataset` cannot be indexed, takes no transform, and is refused by its DataLoader."""

    mirrors: ClassVar[list[str]] = ["https://ossci-datasets.s3.amazonaws.com/mnist/"]
    resources: ClassVar[list[tuple[str, str]]] = [
        ("train-images-idx3-ubyte.gz", "f68b3c2dcbeaaa9fbdd348bbdeb94873"),
        ("train-labels-idx1-ubyte.gz", "d53e105ee54ea40749a09fcbcd1e9432"),
        ("t10k-images-idx3-ubyte.gz", "9fb629c4189551a2d022fa330f9573f3"),
        ("t10k-labels-idx1-ubyte.gz", "ec29112dd5afa0611ce80d1b7f02629c"),
    ]
    classes: ClassVar[list[str]] = [
        f"{digit} - {name}"
        for digit, name in enumerate(
            ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
        )
    ]
    train_data = test_data = property(lambda self: self.data)
    train_labels = test_labels = property(lambda self: self.targets)

    @property
    def raw_folder(self) -> str:
        return os.path.join(self.root, type(self).__name__, "raw")

    def _files(self) -> list[str]:
        part = "train" if self.train else "t10k"
        return [
            os.path.join(self.raw_folder, f"{part}-{kind}-ubyte") for kind in ("images-idx3", "labels-idx1")
        ]

    def download(self) -> None:
        if not self._missing_files():
            return
        os.makedirs(self.raw_folder, exist_ok=True)
        for name, md5 in self.resources:
            archive = os.path.join(self.raw_folder, name)
            if not os.path.exists(archive):
                _download(self.mirrors[0] + name, archive, "md5", md5, announce=True)
            with gzip.open(archive) as packed:
                _unpack_to(packed, archive.removesuffix(".gz"))

    def _load_data(self) -> tuple[Any, Any]:
        images, labels = self._files()
        return Tensor(_read_idx(images, 3)), Tensor(_read_idx(labels, 1).astype(np.int64))


class FashionMNIST(MNIST):
    """MindSpore's `FashionMnistDataset` cannot be indexed, and is refused by its DataLoader."""

    mirrors: ClassVar[list[str]] = ["http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"]
    resources: ClassVar[list[tuple[str, str]]] = [
        ("train-images-idx3-ubyte.gz", "8d4fb7e6c68d591d4c3dfef9ec88bf0d"),
        ("train-labels-idx1-ubyte.gz", "25c81989df183df01b3e8a0aad5dffbe"),
        ("t10k-images-idx3-ubyte.gz", "bef4ecab320f06d8554ea6380940ec79"),
        ("t10k-labels-idx1-ubyte.gz", "bb300cfdad3c16e7a12a480ee83cd310"),
    ]
    classes: ClassVar[list[str]] = [
        *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
        *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    ]


class KMNIST(MNIST):
    """MindSpore's `KMnistDataset` cannot be indexed, takes no transform, and is refused by its DataLoader."""

    mirrors: ClassVar[list[str]] = ["http://codh.rois.ac.jp/kmnist/dataset/kmnist/"]
    resources: ClassVar[list[tuple[str, str]]] = [
        ("train-images-idx3-ubyte.gz", "bdb82020997e1d708af4cf47b453dcf7"),
        ("train-labels-idx1-ubyte.gz", "e144d726b3acfaa3e44228e80efcd344"),
        ("t10k-images-idx3-ubyte.gz", "5c965bf0a639b31b8f53240b1b52f4d7"),
        ("t10k-labels-idx1-ubyte.gz", "7320c461ea6c1c855c0b718fb2a4b134"),
    ]
    classes: ClassVar[list[str]] = ["o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"]


def _read_plain_pickle(path: str) -> Any:
    with _opened_checkpoint(path) as source:
        return _PickleMachine(_AllowList(source.allowance)).run(source)


class CIFAR10(_PublishedDataset):
    """MindSpore's `Cifar10Dataset` reads other files, cannot be indexed, and takes no transform."""

    base_folder = "cifar-10-batches-py"
    url = "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz"
    filename = "cifar-10-python.tar.gz"
    tgz_md5 = "c58f30108f718f92721af3b95e74349a"
    _train_files: tuple[str, ...] = tuple(f"data_batch_{number}" for number in range(1, 6))
    _test_file, _meta_file, _key_prefix = "test_batch", "batches.meta", ""

    def _files(self) -> list[str]:
        names = (self._meta_file, *(self._train_files if self.train else [self._test_file]))
        return [os.path.join(self.root, self.base_folder, name) for name in names]

    def download(self) -> None:
        if not self._missing_files():
            return
        os.makedirs(self.root, exist_ok=True)
        path = os.path.join(self.root, self.filename)
        if not os.path.exists(path):
            _download(self.url, path, "md5", self.tgz_md5, announce=True)
        # Only the expected members are unpacked, so that an archive cannot choose where it writes.
        wanted = {
            f"{self.base_folder}/{name}" for name in (self._meta_file, self._test_file, *self._train_files)
        }
        with tarfile.open(path) as archive:
            for member in archive:
                if member.name in wanted and (packed := archive.extractfile(member)):
                    _unpack_to(packed, os.path.join(self.root, member.name))

    def _load_data(self) -> tuple[Any, Any]:
        meta, *batches = map(_read_plain_pickle, self._files())
        self.classes = meta[f"{self._key_prefix}label_names"]
        images = np.vstack([batch["data"] for batch in batches]).reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        return images, [label for batch in batches for label in batch[f"{self._key_prefix}labels"]]


class CIFAR100(CIFAR10):
    """MindSpore's `Cifar100Dataset` reads other files, cannot be indexed, and takes no transform."""

    base_folder = "cifar-100-python"
    url = "https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz"
    filename = "cifar-100-python.tar.gz"
    tgz_md5 = "eb9058c3a382ffc7106e4002c42a8d85"
    _train_files = ("train",)
    _test_file, _meta_file, _key_prefix = "test", "meta", "fine_"
