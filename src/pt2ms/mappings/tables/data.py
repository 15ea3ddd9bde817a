"""torch.utils.data."""

from pt2ms.mappings.row import call, constant, unsupported

_HELPERS = """
    Dataset IterableDataset TensorDataset StackDataset ConcatDataset ChainDataset Subset
    RandomSampler SubsetRandomSampler WeightedRandomSampler DistributedSampler DataLoader
"""
# MindSpore's own are exact.
_PLAIN = "Sampler SequentialSampler BatchSampler get_worker_info"

ROWS = {
    "torch.utils.tensorboard.*": unsupported(
        "tensorboardX has the same SummaryWriter; give it numbers and arrays"
    ),
    **{f"torch.utils.data.{name}": call(helper=name, returns="object") for name in _HELPERS.split()},
    **{
        f"torch.utils.data.{name}": constant(f"mindspore.dataset.dataloader.{name}")
        for name in _PLAIN.split()
    },
    **{
        f"torch.utils.data.{name} torch.utils.data._utils.collate.{name}": constant(
            f"mindspore.dataset.dataloader.{name}", returns="unknown"
        )
        for name in ("default_collate", "default_convert")
    },
    "torch.utils.data.random_split": call(helper="random_split", returns="list"),
    "torch.utils.data.IterDataPipe torch.utils.data.MapDataPipe torch.utils.data.datapipes.*": unsupported(
        "write the pipe as an IterableDataset or a Dataset"
    ),
}
