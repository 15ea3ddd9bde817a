"""torch.utils.data, converted and compared with PyTorch."""

import pytest
from harness import as_function, assert_differs, assert_same, load_converted, randn

PRELUDE = """
import collections
from torch.utils import data
seeded = lambda: torch.Generator().manual_seed(5)

class Squares(data.Dataset):
    def __len__(self): return 7
    def __getitem__(self, index): return torch.tensor([index, index**2]), index % 2

class Stream(data.IterableDataset):
    def __len__(self): return 7
    def __iter__(self):
        worker = data.get_worker_info()
        return iter(range(7) if worker is None else range(worker.id, 7, worker.num_workers))

def epochs(loader): return len(loader), list(loader), list(loader)
"""

SAME = [
    "epochs(data.DataLoader(Squares(), 3))",
    "epochs(data.DataLoader(Squares(), 3, drop_last=True))",
    "epochs(data.DataLoader(Squares(), batch_size=None))",
    "epochs(data.DataLoader(Squares(), 3, True, generator=seeded()))",
    "epochs(data.DataLoader(Squares(), 3, True, num_workers=2, generator=seeded()))",
    "epochs(data.DataLoader(Squares(), 3, True, num_workers=1, persistent_workers=True, generator=seeded()))",
    "epochs(data.DataLoader(Squares(), batch_sampler=[[0, 5], [2]], collate_fn=lambda b: [y for _, y in b]))",
    "epochs(data.DataLoader(Stream(), 2))",
    "epochs(data.DataLoader(Stream(), 2, num_workers=2))",
    "epochs(data.DataLoader(data.TensorDataset(x, x[:, 0]), 2))",
    "epochs(data.DataLoader(data.Subset(data.TensorDataset(x), np.array([3, 0, 1])), 2))",
    "epochs(data.DataLoader(data.Subset(Squares(), torch.tensor([3, 0, 1])), 2, collate_fn=len))",
    "data.DataLoader(Squares(), 2).collate_fn([1, 2]), data.DataLoader(Squares(), 2).generator",
    "both = Squares() + data.TensorDataset(x)\nlen(both), both[6], both[7], both[-1], both.cumulative_sizes",
    "chain = Stream() + Stream()\nlen(chain), list(chain), isinstance(chain, data.ChainDataset)",
    "data.StackDataset(a=Squares(), b=range(7))[2], data.StackDataset(range(3), 'abc')[1]",
    "isinstance(Stream(), data.Dataset), isinstance(Squares(), data.IterableDataset)",
    "[part.indices for part in data.random_split(range(11), [0.3, 0.3, 0.4], generator=seeded())]",
    "[list(part) for part in data.dataset.random_split(range(5), [2, 3], seeded())]",
    "epochs(data.RandomSampler(range(5), num_samples=12, generator=seeded()))",
    "epochs(data.RandomSampler(range(5), True, 40, seeded()))",
    "epochs(data.sampler.SubsetRandomSampler([4, 8, 15, 16], seeded()))",
    "epochs(data.BatchSampler(data.SequentialSampler(range(5)), 2, False))",
    "sorted(data.WeightedRandomSampler(torch.tensor([1, 0, 3.0]), 2, replacement=False))",
    "[epochs(data.DistributedSampler(range(n), 3, 1, drop_last=d)) for n in (1, 6, 8) for d in (0, 1)]",
    "part = data.distributed.DistributedSampler(range(9), 2, 1, seed=3)\npart.set_epoch(4)\nlist(part)",
    "data.default_collate([{'a': 0.5, 'b': (True, 'x', np.ones(2), np.float32(1))}] * 2)",
    "data.dataloader.default_collate([collections.namedtuple('P', 'x y')(1, [x, 2])] * 2)",
    "data.default_convert({'a': np.arange(2), 'b': ('s', 1.5)})",
    """
class Backwards(data.Sampler[int]):
    def __iter__(self): return iter([2, 1, 0])
    def __len__(self): return 3
class Replaced(data.DataLoader):
    def __init__(self, dataset):
        super().__init__(dataset, 2)
        self._DataLoader__initialized = False
        self.batch_sampler = data.BatchSampler(Backwards(), 2, True)
epochs(Replaced(Squares()))""",
    """
class Mixin:
    def __init__(self, size): self.size = size
class Sized(data.Dataset, Mixin):
    def __init__(self): super().__init__(3)
Sized().size""",
]


@pytest.mark.parametrize("code", SAME)
def test_same_as_pytorch(code):
    assert_same(PRELUDE + code, grad=False, x=randn(5, 2))


@pytest.mark.xfail(reason="MindSpore's collation goes through NumPy")
def test_a_gradient_passes_through_collation():
    assert_same("torch.utils.data.default_collate([x, x])", x=randn(2))


def converted(code):
    return load_converted(as_function(PRELUDE + code, {}))[0].run()


@pytest.mark.parametrize("workers", [0, 2])
def test_shuffling_and_augmentation_follow_the_seed(workers):
    first, again, other = converted(f"""
from torchvision import transforms
class Noisy(data.Dataset):
    def __len__(self): return 8
    def __getitem__(self, index): return index, transforms.RandomRotation.get_params([0, 90])
def drawn(seed):
    torch.manual_seed(seed)
    loader = data.DataLoader(Noisy(), 4, shuffle=True, num_workers={workers})
    return [[(int(i), float(a)) for batch in loader for i, a in zip(*batch)] for _ in range(2)]
drawn(0), drawn(0), drawn(1)""")
    assert first == again != other
    orders = [[index for index, _ in epoch] for epoch in first]
    assert orders[0] != orders[1] and sorted(orders[0]) == list(range(8))
    assert len({angle for epoch in first for _, angle in epoch}) == 16  # No worker or epoch repeats another.


def test_shuffling_leaves_numpys_stream_alone():
    assert_same(
        PRELUDE + "np.random.seed(1)\nlist(data.DataLoader(Squares(), shuffle=True))\nnp.random.rand()"
    )


def test_weighted_sampling_follows_the_weights():
    drawn = converted("list(data.WeightedRandomSampler([1, 0, 3], 4000, generator=seeded()))")
    assert drawn.count(1) == 0 and drawn.count(2) / 4000 == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(
    "code",
    [
        "data.random_split(range(5), [2, 2])",
        "data.DataLoader([], shuffle=True)",
        "data.DataLoader(Squares(), shuffle=True, sampler=[0])",
        "data.DataLoader(Stream(), shuffle=True)",
        "data.DistributedSampler(range(4), 2, 2)",
    ],
)
def test_bad_arguments_are_refused(code):
    with pytest.raises(ValueError):
        converted(code)


@pytest.mark.parametrize(
    "code",
    [
        "len(DATA.TensorDataset(x) + DATA.TensorDataset(x))",
        "DATA.TensorDataset(x)[np.int64(1)]",
        "SEED(0)\na = list(DATA.DataLoader(range(20), 20, True))\nSEED(0)\n"
        "a[0].tolist() == list(DATA.DataLoader(range(20), 20, True))[0].tolist()",
        "np.random.seed(0)\nlist(DATA.RandomSampler(range(3)))\nnp.random.rand()",
        "list(DATA.DistributedSampler(range(20), 2, 0))",
        *(
            f"DATA.{name}.__name__"
            for name in (
                *("Subset", "random_split", "ConcatDataset", "ChainDataset", "StackDataset"),
                *("SubsetRandomSampler", "WeightedRandomSampler"),
            )
        ),
    ],
)
def test_mindspores_own_would_not_do(code):
    assert_differs(
        code.replace("DATA", "torch.utils.data").replace("SEED", "torch.manual_seed"),
        code.replace("DATA", "mindspore.dataset.dataloader").replace("SEED", "mindspore.set_seed"),
        x=randn(3, 2),
    )
