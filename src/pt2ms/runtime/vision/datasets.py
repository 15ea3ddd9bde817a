"""Image datasets over folders, and made-up images."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from pt2ms.runtime.data.datasets import Dataset
from pt2ms.runtime.vision.images import to_pil_image

IMG_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


class VisionDataset(Dataset[Any]):
    """MindSpore's image datasets cannot be indexed, take no transform, and are refused by its DataLoader."""

    def __init__(
        self, root: Any = None, transforms: Any = None, transform: Any = None, target_transform: Any = None
    ) -> None:
        separate = transform is not None or target_transform is not None
        if separate and transforms is not None:
            raise ValueError("Give either transforms, or transform and target_transform.")
        self.root = os.path.expanduser(root) if isinstance(root, str) else root
        self.transform = transform
        self.target_transform = target_transform
        self.transforms = self._transformed if separate else transforms

    def _transformed(self, image: Any, target: Any) -> tuple[Any, Any]:
        image = image if self.transform is None else self.transform(image)
        return image, target if self.target_transform is None else self.target_transform(target)

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__.")

    def __repr__(self) -> str:
        return (
            f"Dataset {type(self).__name__}: {len(self)} samples at {self.root}, transform {self.transform}"
        )


def has_file_allowed_extension(filename: str, extensions: Any) -> bool:
    """MindSpore has no such function."""
    return filename.lower().endswith(extensions if isinstance(extensions, str) else tuple(extensions))


def is_image_file(filename: str) -> bool:
    """MindSpore has no such function."""
    return has_file_allowed_extension(filename, IMG_EXTENSIONS)


def pil_loader(path: Any) -> Any:
    """MindSpore's `read_image` gives an array, and knows fewer formats."""
    with Image.open(path) as image:
        return image.convert("RGB")


class DatasetFolder(VisionDataset):
    """MindSpore has no dataset of any kind of file, with a folder for each class."""

    def __init__(
        self,
        root: Any,
        loader: Callable[[str], Any],
        extensions: Any = None,
        transform: Any = None,
        target_transform: Any = None,
        is_valid_file: Any = None,
        allow_empty: bool = False,
    ) -> None:
        super().__init__(root, transform=transform, target_transform=target_transform)
        self.loader = loader
        self.extensions = extensions
        self.classes, self.class_to_idx = self.find_classes(self.root)
        self.samples = self.make_dataset(
            self.root,
            class_to_idx=self.class_to_idx,
            extensions=extensions,
            is_valid_file=is_valid_file,
            allow_empty=allow_empty,
        )
        self.targets = [sample[1] for sample in self.samples]

    def find_classes(self, directory: Any) -> tuple[list[str], dict[str, int]]:
        classes = sorted(entry.name for entry in os.scandir(directory) if entry.is_dir())
        if not classes:
            raise FileNotFoundError(f"There is no folder of a class in {directory}.")
        return classes, {name: index for index, name in enumerate(classes)}

    @staticmethod
    def make_dataset(
        directory: Any,
        class_to_idx: dict[str, int],
        extensions: Any = None,
        is_valid_file: Any = None,
        allow_empty: bool = False,
    ) -> list[tuple[str, int]]:
        if (extensions is None) == (is_valid_file is None):
            raise ValueError("Give either extensions or is_valid_file.")
        is_valid = is_valid_file or (lambda path: has_file_allowed_extension(path, extensions))
        samples = []
        for name, index in sorted(class_to_idx.items()):
            folders = sorted(os.walk(os.path.join(os.path.expanduser(directory), name), followlinks=True))
            paths = [os.path.join(folder, file) for folder, _, files in folders for file in sorted(files)]
            found = [(path, index) for path in paths if is_valid(path)]
            if not (found or allow_empty):
                raise FileNotFoundError(f"The class {name} has no usable file in {directory}.")
            samples += found
        return samples

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        path, target = self.samples[index]
        return self._transformed(self.loader(path), target)

    def __len__(self) -> int:
        return len(self.samples)


class ImageFolder(DatasetFolder):
    """MindSpore's `ImageFolderDataset` cannot be indexed, and is refused by its DataLoader."""

    def __init__(
        self,
        root: Any,
        transform: Any = None,
        target_transform: Any = None,
        loader: Callable[[str], Any] = pil_loader,
        is_valid_file: Any = None,
        allow_empty: bool = False,
    ) -> None:
        extensions = IMG_EXTENSIONS if is_valid_file is None else None
        super().__init__(root, loader, extensions, transform, target_transform, is_valid_file, allow_empty)
        self.imgs = self.samples


class FakeData(VisionDataset):
    """MindSpore's `FakeImageDataset` cannot be indexed. An index always gives the same noise and label."""

    def __init__(
        self,
        size: int = 1000,
        image_size: Any = (3, 224, 224),
        num_classes: int = 10,
        transform: Any = None,
        target_transform: Any = None,
        random_offset: int = 0,
    ) -> None:
        super().__init__(transform=transform, target_transform=target_transform)
        self.size = size
        self.image_size = image_size
        self.num_classes = num_classes
        self.random_offset = random_offset

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        if index >= len(self):
            raise IndexError(f"Index {index} lies past {len(self)} samples.")
        stream = np.random.default_rng((int(index) + self.random_offset) % 2**64)
        planes = stream.integers(0, 256, self.image_size, np.uint8)
        image = to_pil_image(planes.transpose(1, 2, 0) if planes.ndim == 3 else planes)
        return self._transformed(image, int(stream.integers(self.num_classes)))

    def __len__(self) -> int:
        return self.size
