"""Small images of a bar that is level, upright or slanted, with noise."""

import numpy as np
import torch
from torch.utils.data import DataLoader, TensorDataset

SIZE = 8


def bars(count, seed):
    random = np.random.RandomState(seed)
    labels = random.randint(3, size=count)
    images = random.normal(0, 0.2, (count, 1, SIZE, SIZE)).astype(np.float32)
    steps = np.arange(SIZE)
    for image, label, place in zip(images, labels, random.randint(SIZE, size=count), strict=True):
        rows, columns = [(place, steps), (steps, place), (steps, (steps + place) % SIZE)][label]
        image[0, rows, columns] += 1
    return TensorDataset(torch.from_numpy(images), torch.from_numpy(labels))


def loader(dataset, seed):
    """The order depends on the seed alone, so a resumed run sees what an unbroken one would."""
    return DataLoader(dataset, batch_size=16, shuffle=True, generator=torch.Generator().manual_seed(seed))
